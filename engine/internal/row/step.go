package row

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/internal/report"
)

// StepRun is a step that was attempted. Nothing in it is masked.
type StepRun struct {
	Step   *catalogue.Step
	Status Status
	Result *result.Result // nil if the step did not start

	report   report.Step
	box      *openBox
	changes  []box.Change
	compared bool       // the box was compared around the step, so changes is known
	children []*StepRun // the steps of a flow
	cutShort bool       // it is a flow that stopped before its last step
	effects  []*effectRun
	warnings *warningSite
	kept     map[*catalogue.Assertion]*keptFile
	anyCode  bool // it is the read of an effect, and its return code is part of what it reads
	redacted bool // its message could reveal a sensitive result

	labChanges []box.Change // what a flow changed in other boxes, if it ran steps in its own too

	miswritten bool // it failed by a mistake in an expression

	allTries result.Result // with retry, the time that all its tries took and their peak memory

	rowCodes    *catalogue.Returncodes // what a placeholder in expect_returncode stands for
	texts       []wantedText           // what its expected texts must be for it to pass
	textDiffers bool                   // one of those is not what the file has
}

// Sensitive reports whether the step's output must stay out of reports.
func (r *StepRun) Sensitive() bool { return r.report.Sensitive }

// Message returns why the step did not pass, or a stand-in if that could reveal a sensitive result.
func (r *StepRun) Message() string { return shownMessage(r.report.Check, r.redacted) }

// Fail changes a step that passed into one that failed with err.
func (r *StepRun) Fail(err error) { r.Status = recordCheck(&r.report.Check, err) }

func (r *StepRun) reason() string { return fmt.Sprintf("step %q: %s", r.Step.ID, r.Message()) }

func (r *StepRun) failed() bool { return r.Status >= Failed }

func shownMessage(check report.Check, redacted bool) string {
	if !redacted {
		return check.Message
	}
	return cmp.Or(check.Hint, redactedMessage)
}

// runStep takes one step through the loop that all kinds share, and records in run how it went.
func (f *callFrame) runStep(ctx context.Context, index int, run *StepRun) {
	step := run.Step
	run.report = report.Step{Index: index, StepID: step.ID, Type: step.Type, Phase: string(f.phase), Sensitive: step.Sensitive || f.sensitive}
	run.report.Pos = step.Pos
	run.redacted = run.Sensitive() || f.stepReadsSensitive(step)
	run.warnings = f.newWarningSite(step.Pos, step.Allow, run.redacted)

	err := f.performStep(warning.WithReceiver(ctx, run.warnings.add), run)
	if unset, ok := errors.AsType[*variables.UnsetError](err); ok && f.phase == PhaseCleanup {
		err = Skip("it needs " + unset.Name + ", which was never saved")
		f.exec.notices = append(f.exec.notices, fmt.Sprintf("%s: the cleanup step %q was skipped: %v", step.Pos, step.ID, err))
	}
	run.miswritten = expression.IsMistake(err)
	run.Status = f.finishCheck(ctx, &run.report.Check, err, step.Hint, run.box, run.Result)
	if run.failed() && run.report.Hint == "" && !run.redacted {
		run.report.Hint = unsplitArgvHint(run)
	}

	if run.Result != nil {
		f.keepFiles(ctx, run)
	}
	if run.failed() {
		explainFailure(run, err)
	}
	if run.failed() && run.box != nil && f.phase != phaseRead && len(run.children) == 0 {
		added, _ := run.box.Failed(ctx) // the failure stands without its evidence
		run.report.Evidence = append(run.report.Evidence, added...)
	}
	if run.Sensitive() {
		f.exec.sensitiveEvidence = append(f.exec.sensitiveEvidence, run.report.Evidence...)
		run.report.Evidence = nil
	}
}

// performStep returns nil if the step passed.
func (f *callFrame) performStep(ctx context.Context, run *StepRun) error {
	step := run.Step
	b, boxName, boxErr := f.boxFor(ctx, step.On)
	if step.If != "" {
		// The lab that the step names may be absent for the very reason that the condition is false.
		if err := f.checkCondition(f.env(ctx, cmp.Or(b, f.exec.box), nil), step.If); err != nil {
			return err
		}
	}
	run.box, run.report.On = b, boxName
	if boxErr != nil {
		return result.OwnError{Err: boxErr}
	}
	call, err := f.prepareCall(ctx, run)
	if is[*variables.UnsetError](err) || is[*variables.UndefinedError](err) {
		return result.OwnError{Err: err}
	}
	if err != nil {
		return err
	}
	if err := f.readEffectsBefore(ctx, run); err != nil {
		return err
	}
	if err := f.runAndCompare(ctx, run, call); err != nil {
		return err
	}
	if err := f.readEffectsAfter(ctx, run); err != nil {
		return err
	}
	if step.Refusal == "" {
		return nil
	}
	if err := checkNothingChanged(run); err != nil {
		return err
	}
	if f.phase == PhaseSteps {
		f.exec.refusals++
	}
	return nil
}

// runWithRetry runs and checks a step once, or with a `retry` key until it passes.
func (f *callFrame) runWithRetry(ctx context.Context, run *StepRun, call stepCall) error {
	try := func() error {
		run.textDiffers = false
		if err := f.attempt(ctx, run, call); err != nil {
			return err
		}
		return f.checkResult(ctx, run, call, run.Step.Retry == nil)
	}
	retry := run.Step.Retry
	if retry == nil {
		return try()
	}
	var err error
	began, sawForbidden := time.Now(), false
	sites, raised := len(f.exec.warningSites), len(run.warnings.raised)
	f.exec.poll(ctx, retry.Within.Or(defaultRetryWithin), retry.Every.Or(defaultRetryEvery), func() bool {
		// Only the last try's warnings count.
		f.exec.warningSites, run.warnings.raised = f.exec.warningSites[:sites], run.warnings.raised[:raised]
		run.report.Attempts++
		err = try()
		if run.Result != nil {
			run.allTries.Duration, run.allTries.MaxRSS = time.Since(began), max(run.allTries.MaxRSS, run.Result.MaxRSS)
			sawForbidden = sawForbidden || run.Result.SawForbidden
		}
		return StatusOf(err) != Failed
	})
	if err == nil && sawForbidden {
		warning.Raise(ctx, warning.LastTry, "never holds only of the last try, and matched in an earlier one: wait in a step of its own, or check the answer with expect")
	}
	if StatusOf(err) == Failed && run.textDiffers && ctx.Err() == nil && f.mayUpdateTexts(run) {
		return f.checkResult(ctx, run, call, true)
	}
	return err
}

// checkResult checks a result against the step's keys, and then saves the variables that it asks for.
// Only the last try of a step may update its expected texts.
func (f *callFrame) checkResult(ctx context.Context, run *StepRun, call stepCall, lastTry bool) error {
	if err := checkExit(run, call.refusal); err != nil {
		return err
	}
	warnOfListedCode(ctx, run)
	warnOfMissingProgram(ctx, run)
	warnOfCrashedRefusal(ctx, run)
	warnOfUnshownRefusal(ctx, run, call.refusal)
	warnOfEarlyFailure(ctx, run)
	if err := f.checkTexts(ctx, run, lastTry && f.mayUpdateTexts(run)); err != nil {
		return err
	}
	if len(run.Step.Expect)+len(run.Step.Save) == 0 {
		return nil
	}
	env := f.env(ctx, run.box, run.Result)
	if run.Step.Cwd != "" {
		env.Cwd = run.Result.Cwd
	}
	env.Timeout = f.exec.expressionTimeout(run.Step.Timeout.Or(DefaultTimeout))
	if err := f.expectAll(env, run.Step.Expect); err != nil {
		return err
	}
	for _, source := range run.Step.Expect {
		f.warnOfUnfinishedIn(ctx, run.Result, source)
		f.warnOfOldOutputIn(ctx, run.box, run.Result, source)
	}
	// All are evaluated before any is saved, so that their order cannot matter.
	saved := make(map[string]any, len(run.Step.Save))
	for _, name := range slices.Sorted(maps.Keys(run.Step.Save)) {
		source := run.Step.Save[name]
		value, err := f.evaluate(env, source)
		if err == nil && value == nil {
			err = errors.New("it has no value")
		}
		if err != nil {
			return fmt.Errorf("save %s = %s: %w", name, source, err)
		}
		saved[name] = value
	}
	for name, value := range saved {
		f.exec.vars.Save(name, value)
		f.exec.noteSaver(name, run)
		delete(f.params, name) // a saved value overrides a flow's parameter too
		if run.redacted {
			f.exec.vars.AddSecret(name, value)
		}
	}
	return nil
}
