package engine

import (
	"fmt"
	"slices"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/report"
)

// verdict gathers all that went wrong in a row. The worst decides, and the first is the reason.
type verdict struct {
	status  status
	reasons []string
	notices []string
	refused bool

	failures [][]string // each step that is to blame, with the flow steps inside it
	known    bool       // it failed as declared
	agrees   *bool
}

func (v *verdict) add(s status, reason string) {
	if v.status == skipped || v.known && v.status == passed {
		v.reasons = nil
	}
	// After a step has failed, each assertion that then fails would only say so again.
	if s > v.status || s > failed {
		v.reasons = append(v.reasons, reason)
	}
	v.status = max(v.status, s)
}

func (v *verdict) blame(path ...string) { v.failures = append(v.failures, path) }

// declare holds what happened against what the journey claims.
func (v *verdict) declare(claim *catalogue.Declared) {
	if claim == nil || v.status != passed && v.status != failed {
		return
	}
	v.agrees = new(v.status == passed)
	if claim.Support != "partial" {
		return
	}
	declared := fmt.Sprintf("it is declared to fail at step %q", claim.FailsAt)
	elsewhere := slices.IndexFunc(v.failures, func(path []string) bool { return !slices.Contains(path, claim.FailsAt) })
	switch {
	case v.status == passed:
		v.add(failed, declared+", but it passed: update [[declared]] at "+claim.Pos.String())
		v.agrees = new(false)
	case len(v.failures) > 0 && elsewhere < 0:
		v.status, v.known, v.agrees = passed, true, new(true)
		v.reasons = []string{joinReasons(fmt.Sprintf("it fails at step %q, as declared", claim.FailsAt), claim.Reason)}
	case elsewhere > 0:
		v.reasons[0] = fmt.Sprintf("%s, but fails at step %q too", declared, v.failures[elsewhere][0])
	default:
		v.reasons[0] = declared + ", but failed elsewhere: " + v.reasons[0]
	}
}

func (v *verdict) write(out *report.Row, mask func(string) string) {
	switch v.status {
	case passed:
		out.Verdict, out.Outcome = report.Pass, report.OutcomePass
		if v.known {
			out.Outcome = report.OutcomeKnownFailure
		} else if v.refused {
			out.Outcome = report.OutcomeRefusal
		}
	case skipped:
		out.Verdict, out.Outcome = report.Skip, report.OutcomeSkipped
	case failed:
		if out.Verdict, out.Outcome = report.Fail, report.OutcomeFail; v.agrees != nil {
			v.agrees = new(false)
		}
	case errored:
		out.Verdict, out.Outcome, v.agrees = report.Error, report.OutcomeError, nil
	case unavailable:
		out.Verdict, out.Outcome, v.agrees = report.Error, report.OutcomeUnavailable, nil
	}
	out.Agrees = v.agrees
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

// blankRow gives a row's report before it has run.
func (s *Session) blankRow(row *Row) *report.Row {
	out := &report.Row{
		Journey: row.journey.Name, BaseCheckpoint: row.base, Params: row.params, ID: row.label(), Order: row.order,
		File: row.journey.Path, Description: row.journey.Description, Repeat: row.repeat, Changed: row.changed,
	}
	if row.declared != nil {
		out.Declared = row.declared.Support
	}
	if s.run != nil {
		out.Dir = s.run.dir
	}
	return out
}

// skippedRow gives the report of a row that does not run.
func (s *Session) skippedRow(row *Row, reason, outcome string) *report.Row {
	out := s.blankRow(row)
	out.Verdict, out.Outcome, out.Reason = report.Skip, outcome, s.Mask(reason)
	if out.Declared == "none" {
		out.Agrees = new(true)
	}
	return out
}
