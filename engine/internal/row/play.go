package row

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/internal/report"
)

// PlayOptions change how a row runs. The zero value runs it as it is written.
type PlayOptions struct {
	// Interceptor, if set, sees every call of the product in [[steps]]. The box is then never kept.
	Interceptor Interceptor
	// MaxWait, if set, bounds every timeout and every retry.
	MaxWait time.Duration
	// OnUnrestored, if set, is called when cleanup did not put back what an effect with restored reads.
	OnUnrestored func()

	disturbed string // see tracing
}

// Play runs one row, in a fresh fork or in its box that is up, and returns its report.
func Play(ctx context.Context, deps Deps, row *plan.Row, o PlayOptions) *report.Row {
	began := time.Now()
	deps.inRow = true
	out := NewReport(deps, row)
	isQuarantined := row.Journey.QuarantineUntil != ""
	if isQuarantined {
		deps.Goldens = deps.ReadOnlyGoldens
	}
	e, err := openRow(ctx, deps, row, o, out)
	if err != nil {
		SetError(out, err, deps.Project.Secrets.Mask)
		out.DurationS = Seconds(time.Since(began))
		return out
	}
	e.axes, e.journeyAllow = row.Params, row.Journey.Allow
	out.BoxID, out.BoxRoot = e.box.Paths().ID, e.box.Paths().Tree

	// A row that is declared to fail, or is quarantined, would otherwise make its failure the expected text.
	e.updatesTexts = deps.TextUpdates != nil && o.Interceptor == nil && row.Support() != "partial" && !isQuarantined
	if o.Interceptor == nil {
		e.recorder = deps.Recorder
	}
	v := &verdict{}
	asserted := e.runJourney(ctx, row.Journey, v)
	if e.unrestored && o.OnUnrestored != nil {
		o.OnUnrestored()
	}
	if watcher, ok := o.Interceptor.(Watcher); ok && ctx.Err() == nil && !e.box.Lost() {
		v.addBackground(nil, nil, watcher.AfterSteps(ctx, e.Worker()))
	}
	traced := e.finishTrace(ctx)
	// A box that is up and an interceptor both remember the first try, so those rows cannot start again.
	// A row that records would pay its upstream twice.
	if traced.Disturbed != "" && row.Box == nil && o.Interceptor == nil && !e.recordsCassette() && !e.unrestored && ctx.Err() == nil {
		return e.playUntraced(ctx, row, traced.Disturbed, o)
	}
	if traced.Disturbed != "" {
		v.notices = append(v.notices, "tracing may have changed the result, because "+traced.Disturbed)
	}
	dirs := e.box.Paths()
	e.collectModels(deps.Abort, v)
	out.Record = e.recordedVariables(ctx, row.Journey)
	v.compareWithDeclared(row.Declared)
	if v.knownFailure {
		e.warnOfExcused(row.Journey, asserted)
		warnOfNotStarted(e.finished)
		e.warnOfMiswritten(asserted)
	}
	e.warnOfHiddenCrashes(ctx, e.finished)
	e.reportWarnings(out, v)

	failsOnLeak := row.Journey.Leaks == "fail"
	closing := CloseOptions{Recycle: v.status == Passed}
	if row.Box == nil && o.Interceptor == nil {
		closing.Keep = deps.recordIfKept(ctx, row.ID, v.status >= Failed)
		closing.keepOnFailure = deps.recordIfKept(ctx, row.ID, true)
		if failsOnLeak {
			closing.keepOnLeak = closing.keepOnFailure
		}
	}
	closed, err := e.Close(ctx, closing)
	if failsOnLeak && len(closed.Leaks) > 0 {
		v.add(Failed, "a process outlived the cleanup: "+closed.Leaks[0].Command)
	}
	v.addBackground(closed.Failures, nil, err)
	e.reportWarnings(out, v)
	e.settleGoldens(v)

	if deps.TextUpdates != nil && o.Interceptor == nil {
		deps.TextUpdates.add(e.finished, v.status == Passed)
		if isQuarantined && v.status >= Failed {
			v.notices = append(v.notices, "--update leaves a quarantined journey as it is: remove quarantine_until if its output is right")
		}
	}

	e.saveCassettes(v)

	out.Conversations = e.reportConversations()
	out.Leaks = closed.Leaks
	out.Kept = closed.Kept || row.Box != nil
	out.Evidence = e.evidence
	out.Trace = e.reportTrace(traced, dirs)
	out.Steps = e.ReportSteps()
	out.Assertions = e.reportAssertions(asserted)
	out.DurationS = Seconds(time.Since(e.began))
	v.write(out, e.maskForReport)
	return out
}

// reportWarnings puts the warnings so far in a row's report. In a strict project, each new one fails the row.
func (e *Execution) reportWarnings(out *report.Row, v *verdict) {
	known := out.Warnings
	out.Warnings = warning.Sorted(e.warnings(e.journeyAllow), unaccepted(e.forkWarnings, e.cat.Project.Allow))
	for _, w := range out.Warnings {
		if e.cat.Project.Strict && !slices.Contains(known, w) {
			v.add(Failed, strictReason(w))
		}
	}
}

// openRow opens a row's box, and notes in out where that came from.
func openRow(ctx context.Context, deps Deps, row *plan.Row, o PlayOptions, out *report.Row) (*Execution, error) {
	j := row.Journey
	if err := deps.Project.CheckSecrets(j); err != nil {
		return nil, fmt.Errorf("setup: %w", err)
	}
	vars, err := deps.Project.ForRow(j, row.Params)
	if err != nil {
		return nil, err
	}
	open := OpenOptions{Label: row.ID, Scope: vars, Names: j.Names, Env: j.Env, Network: j.Network, Interceptor: o.Interceptor, MaxWait: o.MaxWait}
	cat := deps.Project.Catalogue
	open.tracing = tracing{forChecks: countsUnstubbedCalls(cat, j), forStubs: mustSeeEveryCall(cat, j), forReport: deps.Trace, disturbed: o.disturbed}
	if row.Box != nil {
		open.Existing = row.Box
		out.CaptureMetadata.Source = row.Box.Source
		out.CheckpointCacheHit = row.Box.Checkpoint != ""
	} else if row.Checkpoint != nil {
		open.Checkpoint = row.Checkpoint.Name
		open.onCheckpoint = func(built *checkpoints.Built) {
			out.CaptureMetadata.Source = built.Source
			out.CheckpointCacheHit = built.Hit
		}
	}
	e, err := Open(ctx, deps, open)
	if failure, ok := errors.AsType[*BuildError](err); ok {
		out.Steps = failure.Steps
		if failure.Kept != nil {
			out.BoxID, out.BoxRoot, out.Kept = failure.Kept.ID, failure.Kept.Root, true
		}
	}
	return e, err
}

// runJourney runs a journey's setup, steps, assertions and cleanup, and adds what went wrong to v.
func (e *Execution) runJourney(ctx context.Context, j *catalogue.Journey, v *verdict) (asserted []*assertionRun) {
	if j.Timeout > 0 {
		e.deadline = time.Now().Add(time.Duration(j.Timeout))
	}
	if failed := e.Run(ctx, PhaseSetup, j.Setup).Failed; failed != nil {
		v.add(max(Errored, failed.Status), "setup "+failed.reason())
	} else {
		asserted = e.runTest(ctx, j, v)
	}
	if ctx.Err() == nil && !e.box.Lost() {
		v.addBackground(e.CheckBackground(ctx))
	}
	interrupted := ctx.Err() != nil
	if interrupted {
		v.interrupt(context.Cause(ctx))
	}

	// Cleanup runs after an interrupt too, and only a second interrupt stops it.
	e.deadline = time.Time{}
	if len(j.Cleanup) > 0 && e.box.Lost() {
		v.add(Errored, "the cleanup steps did not run, since the worker was lost")
	} else if failed := e.Run(e.deps.Abort, PhaseCleanup, j.Cleanup).Failed; failed != nil {
		v.add(max(Errored, failed.Status), "cleanup "+failed.reason())
	}
	if !interrupted {
		for _, failed := range e.checkRestored(e.deps.Abort) {
			v.addStep(failed)
		}
	}
	if len(j.Cleanup) > 0 && ctx.Err() == nil && !e.box.Lost() {
		v.addBackground(e.CheckBackground(ctx))
	}
	v.refused = e.refusals > 0
	v.notices = append(v.notices, e.notices...)
	return asserted
}

// runTest runs the steps, and then the assertions, while services are still up.
func (e *Execution) runTest(ctx context.Context, j *catalogue.Journey, v *verdict) []*assertionRun {
	outcome := e.Run(ctx, PhaseSteps, j.Steps)
	for _, run := range outcome.Steps {
		if run.failed() {
			v.addStep(run)
		}
	}
	if outcome.Failed == nil && !e.RanSteps() {
		v.add(Skipped, "no step ran")
		return nil
	}
	if ctx.Err() != nil || e.box.Lost() {
		return nil
	}

	asserted := e.runAssertions(ctx, j.Assertions)
	stepFailed := outcome.Failed != nil
	for _, run := range outcome.Steps {
		if err := checkSkippedReturncode(run, asserted); err != nil {
			run.Fail(err)
			stepFailed = true
			v.addStep(run)
		}
	}
	assertionFailed := false
	for _, a := range asserted {
		if a.status < Failed {
			continue
		}
		assertionFailed = true
		f := failure{reason: a.reason(), follows: e.followsFailure(a)}
		if !f.follows && !a.unchecked {
			f.path = []string{e.stepOf(a)}
		}
		v.record(a.status, f)
	}
	if assertionFailed && !stepFailed { // a failed step has asked for evidence already
		_, _ = e.box.Failed(ctx) // the failure stands without it
	}
	return asserted
}

// followsFailure reports whether an assertion is about a step that failed, or has no result.
func (e *Execution) followsFailure(a *assertionRun) bool {
	run, err := e.top.find(e.stepOf(a))
	return err != nil || run.failed()
}

// stepOf returns the step that an assertion is about: its own, unless it names none and its expression reads only one steps.ID.
func (e *Execution) stepOf(a *assertionRun) string {
	if !a.assertion.StepIsDefault {
		return a.report.Step
	}
	for field := range variables.Fields(a.assertion.Check) {
		if field.Key != "expr" {
			continue
		}
		program, err := e.top.compile(field.Text)
		if err != nil || program.UsesWhole("steps") || program.ReadsFiles() || program.Calls("requests") {
			continue
		}
		if ids := program.Steps(); len(ids) == 1 && len(program.Names()) == 1 {
			return ids[0]
		}
	}
	return a.report.Step
}

// warnOfExcused warns of each assertion that failed beside a declared failure, although every step ran.
func (e *Execution) warnOfExcused(j *catalogue.Journey, asserted []*assertionRun) {
	runs := slices.DeleteFunc(slices.Clone(e.finished), func(run *StepRun) bool { return run.report.Phase != string(PhaseSteps) })
	if !reachedEnd(j.Steps, runs) {
		return
	}
	for _, a := range asserted {
		if a.status >= Failed && e.followsFailure(a) {
			site := e.top.newWarningSite(a.assertion.Pos, a.assertion.Allow, false)
			site.add(warning.New(warning.ExcusedAssertion, "this assertion fails beside the declared failure, and does not count: give it an `if` that leaves this row out, or allow it"))
		}
	}
}

// warnOfNotStarted warns of each declared failure that comes from a program which never started.
func warnOfNotStarted(runs []*StepRun) {
	for _, run := range runs {
		switch res := run.Result; {
		case !run.failed():
		case len(run.children) > 0:
			warnOfNotStarted(run.children)
		case res == nil || res.NotFound || res.Returncode == result.NotFoundCode || res.FailedEarly != "":
			run.warnings.add(warning.New(warning.NeverStarted, "this step fails as declared, but only because it or its program could not start: correct the step, or declare support = \"none\""))
		case run.miswritten:
			run.warnings.add(miswrittenWarning())
		}
	}
}

// warnOfMiswritten warns of each assertion that gives the declared failure by a mistake in its expression.
func (e *Execution) warnOfMiswritten(asserted []*assertionRun) {
	for _, a := range asserted {
		if a.miswritten && !e.followsFailure(a) {
			e.top.newWarningSite(a.assertion.Pos, a.assertion.Allow, false).add(miswrittenWarning())
		}
	}
}

func miswrittenWarning() warning.Warning {
	return warning.New(warning.NeverStarted, "this fails as declared, but only because its expression cannot be evaluated: correct that, so that it can be true or false")
}

// settleGoldens lets --update rewrite the row's golden files, unless anything in the row failed.
func (e *Execution) settleGoldens(v *verdict) {
	if len(e.goldenUpdates) > 0 && (v.status != Passed || v.knownFailure) {
		v.notices = append(v.notices, "--update left this row's golden files as they were, since something else in it failed")
		return
	}
	for _, update := range e.goldenUpdates {
		update()
	}
}

// recordedVariables returns the masked values of the variables in a journey's `record` key, or nil if none has one.
func (e *Execution) recordedVariables(ctx context.Context, j *catalogue.Journey) map[string]any {
	var recorded map[string]any
	for _, name := range j.Record {
		value, err := e.Resolver(ctx).Placeholders().Data("{" + name + "}")
		if err != nil {
			continue
		}
		if recorded == nil {
			recorded = map[string]any{}
		}
		recorded[name] = e.deps.Project.Secrets.MaskValue(value)
	}
	return recorded
}
