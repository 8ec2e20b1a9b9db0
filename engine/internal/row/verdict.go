package row

import (
	"fmt"
	"slices"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/internal/report"
)

// This file is the only place that sets a row's verdict and outcome.

// verdict collects everything that went wrong in a row. The worst status decides, and the first reason is shown first.
type verdict struct {
	status  Status
	reasons []string
	notices []string
	refused bool // a step was refused as it should be

	// failures has every failure, also those whose reason is not shown.
	failures []failure
	// knownFailure is true if the row failed where [[declared]] says that it does.
	knownFailure bool
	// agrees says whether the row did what [[declared]] says. It is nil if that says nothing.
	agrees *bool
}

// failure is one thing that went wrong.
type failure struct {
	reason string
	// path is the step to blame: its id, and those of the flow steps inside it. [[declared]] can excuse
	// only a failure that has one.
	path []string
	// follows is true for an assertion on a step that failed or never ran, which proves nothing by itself.
	follows bool
}

// add records a status that no step is to blame for.
func (v *verdict) add(s Status, reason string) { v.record(s, failure{reason: reason}) }

// addStep records a step that failed. In a flow, each step that failed counts.
func (v *verdict) addStep(run *StepRun) {
	for _, path := range failurePaths(run) {
		v.record(max(Failed, run.Status), failure{reason: run.reason(), path: path})
	}
}

// failurePaths returns, for each innermost step that failed in run, the ids that lead to it.
func failurePaths(run *StepRun) (paths [][]string) {
	for _, child := range run.children {
		if !child.failed() {
			continue
		}
		for _, path := range failurePaths(child) {
			paths = append(paths, append([]string{run.Step.ID}, path...))
		}
	}
	if len(paths) == 0 {
		return [][]string{{run.Step.ID}}
	}
	return paths
}

// record is the one way in which a status enters the verdict.
func (v *verdict) record(s Status, f failure) {
	if s >= Failed {
		v.failures = append(v.failures, f)
	}
	reasonIsNoFailure := v.status == Skipped || v.knownFailure && v.status == Passed
	if reasonIsNoFailure {
		v.reasons = nil
	}
	// After a step has failed, each assertion that then fails would only repeat that.
	if (s > v.status || s > Failed) && !slices.Contains(v.reasons, f.reason) {
		v.reasons = append(v.reasons, f.reason)
	}
	v.status = max(v.status, s)
}

// addBackground adds the results of Execution.CheckBackground. They are listed
// even after a step has failed, since they are often the cause.
func (v *verdict) addBackground(failures, notices []string, err error) {
	for _, failure := range failures {
		if v.status >= Failed {
			v.reasons = append(v.reasons, failure)
		}
		v.add(Failed, failure)
	}
	v.notices = append(v.notices, notices...)
	if err != nil {
		v.add(Errored, err.Error())
	}
}

// interrupt replaces everything so far, which the interrupt may have caused.
func (v *verdict) interrupt(cause error) {
	*v = verdict{status: Errored, reasons: []string{cause.Error()}}
}

// compareWithDeclared checks what happened against the row's [[declared]] table, if it has one.
// A row with partial support passes only if it fails at the declared step, and nowhere else.
func (v *verdict) compareWithDeclared(declared *catalogue.Declared) {
	if declared == nil || v.status != Passed && v.status != Failed {
		return
	}
	v.agrees = new(v.status == Passed)
	if declared.Support != "partial" {
		return
	}
	claim := fmt.Sprintf("it is declared to fail at step %q", declared.FailsAt)
	isDeclared := func(f failure) bool { return slices.Contains(f.path, declared.FailsAt) }
	failsThere := slices.ContainsFunc(v.failures, isDeclared)
	elsewhere := slices.IndexFunc(v.failures, func(f failure) bool { return !isDeclared(f) && !f.follows })
	switch {
	case v.status == Passed:
		v.add(Failed, claim+", but it passed: update [[declared]] at "+declared.Pos.String())
		v.agrees = new(false)
	case failsThere && elsewhere < 0:
		v.status = Passed
		v.knownFailure = true
		v.agrees = new(true)
		v.reasons = []string{joinReasons(fmt.Sprintf("it fails at step %q, as declared", declared.FailsAt), declared.Reason)}
	case failsThere && v.failures[elsewhere].path == nil:
		v.reasons[0] = claim + ", but something else failed too: " + v.failures[elsewhere].reason
	case elsewhere > 0 && failsThere:
		path := v.failures[elsewhere].path
		v.reasons[0] = fmt.Sprintf("%s, but fails at step %q too", claim, path[len(path)-1])
	default:
		v.reasons[0] = claim + ", but failed elsewhere: " + v.reasons[0]
	}
}

// write puts the verdict into a row's report.
func (v *verdict) write(out *report.Row, mask func(string) string) {
	out.Verdict, out.Outcome = v.outcome()
	switch {
	case v.agrees == nil || v.status > Failed:
		out.Agrees = nil
	case v.status == Failed:
		out.Agrees = new(false)
	default:
		out.Agrees = v.agrees
	}
	for i, reason := range v.reasons {
		if i == 0 {
			out.Reason = mask(reason)
		} else {
			out.Errors = append(out.Errors, mask(reason))
		}
	}
	for _, notice := range v.notices {
		out.Notices = append(out.Notices, mask(notice))
	}
}

func (v *verdict) outcome() (report.Verdict, string) {
	switch {
	case v.status == Unavailable:
		return report.Error, report.OutcomeUnavailable
	case v.status == Errored:
		return report.Error, report.OutcomeError
	case v.status == Failed:
		return report.Fail, report.OutcomeFail
	case v.status == Skipped:
		return report.Skip, report.OutcomeSkipped
	case v.knownFailure:
		return report.Pass, report.OutcomeKnownFailure
	case v.refused:
		return report.Pass, report.OutcomeRefusal
	}
	return report.Pass, report.OutcomePass
}

// VerdictOf returns the verdict of something that is not a row, such as a scenario, from the error that it ended with.
func VerdictOf(err error) report.Verdict {
	v := verdict{status: StatusOf(err)}
	result, _ := v.outcome()
	return result
}

// SetError makes out the report of a row that could not start.
func SetError(out *report.Row, err error, mask func(string) string) {
	v := &verdict{}
	v.add(max(Errored, StatusOf(err)), err.Error())
	v.write(out, mask)
}

// SetFailed marks out as failed, for a command that judges a row by a rule of its own.
func SetFailed(out *report.Row) { out.Verdict, out.Outcome = report.Fail, report.OutcomeFail }

// SetSkipped makes out the report of a row that does not run.
func SetSkipped(out *report.Row, skip plan.Skip, mask func(string) string) {
	out.Verdict, out.Outcome = report.Skip, skip.Outcome
	out.Reason = mask(skip.Reason)
	if out.Declared == "none" {
		out.Agrees = new(true)
	}
}

// RefuseSkip turns a row that skipped itself while it ran into an error, for --no-skips.
func RefuseSkip(out *report.Row) {
	if out.Verdict == report.Skip {
		out.Verdict, out.Outcome = report.Error, report.OutcomeError
		out.Reason += ", which --no-skips refuses"
	}
}

// AfterRerun returns the report of a row whose first try was red, and that then ran again.
func AfterRerun(first, second *report.Row) *report.Row {
	if second.Verdict == report.Skip {
		return first
	}
	second.FirstTry = first
	if second.Verdict == report.Pass {
		second.Outcome = report.OutcomeFlaky
		for first.FirstTry != nil {
			first = first.FirstTry
		}
		second.Reason = "it passed only on the rerun; the first try: " + first.Reason
	}
	return second
}
