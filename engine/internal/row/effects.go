package row

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/internal/report"
)

// An effect is a read of some state, such as `cat notes.txt`, that runs before and after a step.
// The two reads must differ, or be the same, or satisfy the effect's `before` and `after`.

// effectPollInterval is the pause between two reads of an effect that has `within`.
const effectPollInterval = 50 * time.Millisecond

// effectRun is the reads of one effect. Nothing in it is masked.
type effectRun struct {
	effect *catalogue.Effect
	index  int
	frame  *callFrame
	step   *StepRun // the step that should have the effect

	check                   report.Check
	before, after, restored *StepRun
	initial                 fingerprint       // of the first read
	operands                map[string]string // the variables of the first read, with their values
	afterNeedsSave          bool              // `after` could not be evaluated before the step
	changedEarly            error             // set if it did not stay the same while an earlier effect waited
}

// fingerprint is equal for two reads with the same output and return code.
type fingerprint struct {
	code int
	sum  [sha256.Size]byte
}

func fingerprintOf(res *result.Result) (fingerprint, error) {
	hash := sha256.New()
	fmt.Fprintln(hash, res.Stdout.Size)
	err := res.Stdout.Copy(hash)
	if res.Stderr.Uncollected == "" {
		err = errors.Join(err, res.Stderr.Copy(hash))
	}
	return fingerprint{code: res.Returncode, sum: [sha256.Size]byte(hash.Sum(nil))}, err
}

func (f *callFrame) readEffectsBefore(ctx context.Context, run *StepRun) error {
	for index, effect := range run.Step.Effects {
		e := &effectRun{effect: effect, index: index, frame: f, step: run, operands: map[string]string{}}
		e.check = report.Check{OK: true, Skipped: true, Message: "it was not read after the step", Pos: effect.Pos}
		run.effects = append(run.effects, e)
		if err := e.readBefore(ctx); err != nil {
			return e.finish(err)
		}
	}
	return nil
}

// readEffectsAfter reads every effect, so that the report shows them all, and returns the first failure.
func (f *callFrame) readEffectsAfter(ctx context.Context, run *StepRun) error {
	var first error
	ended := time.Now()
	for i, e := range run.effects {
		e.check.Message = ""
		// While one effect waits, those after it that must stay the same for a time are watched too.
		watchLater := func() {
			for _, later := range run.effects[i+1:] {
				if later.mustStaySame() && later.changedEarly == nil && time.Since(ended) < time.Duration(later.effect.Within) {
					later.changedEarly = later.checkAfter(ctx)
				}
			}
		}
		first = cmp.Or(first, e.finish(e.readAfter(ctx, watchLater)))
	}
	return first
}

// finish records how the effect's check ended, and returns err with the effect's number.
func (e *effectRun) finish(err error) error {
	recordCheck(&e.check, err)
	if err != nil {
		return fmt.Errorf("effect %d: %w", e.index+1, err)
	}
	return nil
}

func (e *effectRun) mustStaySame() bool { return e.effect.Unchanged || e.step.Step.Refusal != "" }

// read runs the effect's read in its step's box. With anyCode the read may fail, as `cat` does before its file exists.
func (e *effectRun) read(ctx context.Context, anyCode bool) (*StepRun, fingerprint, error) {
	f := e.frame
	inner := &callFrame{exec: f.exec, parent: f, names: f.names, params: f.params, phase: phaseRead, defaultBox: e.step.report.On, sensitive: e.step.Sensitive(), allow: e.step.warnings.allow}
	step := *e.effect.Read
	step.Timeout = cmp.Or(step.Timeout, e.step.Step.Timeout)
	run := &StepRun{Step: &step, anyCode: anyCode}
	e.warnIfReadChanged(ctx)
	inner.runStep(ctx, 0, run)
	e.step.redacted = e.step.redacted || run.redacted // a flow's steps are known only once it has run

	if run.Status == Passed && lacksProgram(run.Result) {
		run.Status, run.report.Message = Failed, "a program is missing"
	}
	if run.Status == Passed {
		now, err := fingerprintOf(run.Result)
		return run, now, err
	}
	message := run.report.Message
	if run.Result != nil && !run.redacted && len(run.Result.Stderr.Data) > 0 {
		message += ": " + firstLine(f.exec.mask(string(run.Result.Stderr.Data)))
	}
	err := errors.New("its read did not work: " + joinReasons(message, run.report.Hint))
	return run, fingerprint{}, WithStatus(max(run.Status, Failed), err)
}

// warnIfReadChanged warns if a variable of the read has another value than at the first read.
// A built-in one may, since pid.ID names the same service after a restart.
func (e *effectRun) warnIfReadChanged(ctx context.Context) {
	f, read := e.frame, e.effect.Read
	fields := slices.Collect(variables.Fields(read.Kind))
	for _, text := range slices.AppendSeq([]string{read.Cwd}, maps.Values(read.Env)) {
		fields = append(fields, variables.Field{Text: text})
	}
	placeholders := f.resolver(ctx, e.step.box).Placeholders()
	for _, field := range fields {
		for _, name := range slices.DeleteFunc(f.names.Used(field), variables.Reserved) {
			value, _ := placeholders.Text("{" + name + "}") // the read itself reports one that is unset
			if first, known := e.operands[name]; !known {
				e.operands[name] = value
			} else if first != value {
				e.step.warnings.add(warning.New(warning.ChangedRead, "effect %d reads something else than at first, since {%s} has changed: save under another name", e.index+1, name))
			}
		}
	}
}

// lacksProgram reports whether a shell could not find a program. A pipeline hides
// that return code, and would then read the same for ever.
func lacksProgram(res *result.Result) bool {
	return res.Stdout.Size == 0 && len(res.Argv) > 0 && bytes.HasSuffix(res.Stderr.Data, []byte(": not found\n"))
}

func firstLine(text string) string {
	const maxLength = 300
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.ToValidUTF8(line[:min(len(line), maxLength)], "")
}

// usesReturncode reports whether an expression looks at how the read ended, which is then not held against the read.
func (e *effectRun) usesReturncode(source string) bool {
	return e.uses(source, "returncode") || e.uses(source, "status")
}

// uses reports whether an expression, which may be empty, reads a name.
func (e *effectRun) uses(source, name string) bool {
	if source == "" {
		return false
	}
	program, err := e.frame.compile(source)
	return err == nil && slices.Contains(program.Names(), name)
}

func (e *effectRun) readBefore(ctx context.Context) error {
	f := e.frame
	// Two equal failures would pass for no change, so a read that must stay the same has to work.
	anyCode := !e.mustStaySame() || e.usesReturncode(e.effect.Before)
	var err error
	if e.before, e.initial, err = e.read(ctx, anyCode); err != nil {
		return err
	}
	if e.effect.Restored {
		f.exec.restores = append(f.exec.restores, e)
	}
	if e.effect.Before != "" {
		if err := f.expect(f.env(ctx, e.before.box, e.before.Result), e.effect.Before); err != nil {
			return fmt.Errorf("before the step: %w", err)
		}
	}
	if e.mustStaySame() {
		return nil
	}
	if e.effect.After != "" {
		if err := e.checkNotYetTrue(ctx); err != nil {
			return err
		}
	}
	return e.warnIfChangesByItself(ctx)
}

// warnIfChangesByItself reads once more before the step, and warns if the two reads already show the effect.
// A read can have effects of its own, so only a strict project, which does not accept the warning, gets this one.
func (e *effectRun) warnIfChangesByItself(ctx context.Context) error {
	exec := e.frame.exec
	accepted := slices.Concat(exec.cat.Project.Allow, exec.journeyAllow, e.step.warnings.allow)
	comparesReads := e.effect.After == "" || e.uses(e.effect.After, "before")
	if !exec.cat.Project.Strict || !comparesReads || slices.Contains(accepted, string(warning.AlwaysTrue)) {
		return nil
	}
	again, now, err := e.read(ctx, true)
	if err != nil {
		return err
	}
	shows := now != e.initial
	if shows && e.effect.After != "" {
		value, _ := e.frame.evaluate(e.frame.env(ctx, again.box, again.Result).With("before", e.before.Result), e.effect.After)
		shows = value == true
	}
	if shows {
		e.step.warnings.add(warning.New(warning.AlwaysTrue, "effect %d shows between two reads with no step between them: read only what the step changes, or say in after what it must become", e.index+1))
	}
	return nil
}

// checkNotYetTrue refuses an `after` that the first read already satisfies.
func (e *effectRun) checkNotYetTrue(ctx context.Context) error {
	env := e.frame.env(ctx, e.before.box, e.before.Result).With("before", e.before.Result)
	value, err := e.frame.evaluate(env, e.effect.After)
	e.afterNeedsSave = err != nil
	if value != true {
		return nil
	}
	return &result.Mismatch{
		Message:  "its `after` already held before the step, so it proves nothing",
		Expected: "not yet: " + e.effect.After,
	}
}

// readAfter reads the effect until it is decided, and calls meanwhile between two reads.
func (e *effectRun) readAfter(ctx context.Context, meanwhile func()) error {
	if e.changedEarly != nil {
		return e.changedEarly
	}
	if e.afterNeedsSave && len(e.step.Step.Save) > 0 {
		if err := e.checkNotYetTrue(ctx); err != nil {
			return err
		}
	}
	var err error
	e.frame.exec.poll(ctx, time.Duration(e.effect.Within), effectPollInterval, func() bool {
		if e.after != nil {
			meanwhile()
		}
		err = e.checkAfter(ctx)
		if e.mustStaySame() {
			return err != nil // no change must hold for all of `within`
		}
		return StatusOf(err) != Failed
	})
	return err
}

// checkAfter reads the effect once after its step, and compares that with the first read.
func (e *effectRun) checkAfter(ctx context.Context) error {
	anyCode := e.mustStaySame() || e.usesReturncode(e.effect.After)
	after, now, err := e.read(ctx, anyCode)
	e.after = after
	switch {
	case StatusOf(err) == Failed && !anyCode && after.Result != nil && !after.Result.TimedOut:
		return fmt.Errorf("%w; if that is the effect, write after = 'returncode != 0'", err)
	case err != nil:
		return err
	case e.mustStaySame():
		e.warnOfUncompared(after.Result)
		if now != e.initial || after.Result.DetailCounts && e.detailDiffers(after.Result) {
			return &result.Mismatch{Message: "what it reads has changed", Expected: "no change"}
		}
	case e.effect.After != "":
		env := e.frame.env(ctx, after.box, after.Result).With("before", e.before.Result)
		if err := e.frame.expect(env, e.effect.After); err != nil {
			return fmt.Errorf("after the step: %w", err)
		}
	case now == e.initial:
		return &result.Mismatch{Message: "what it reads has not changed", Expected: "a change"}
	}
	return nil
}

func (e *effectRun) detailDiffers(now *result.Result) bool {
	return !bytes.Equal(now.Detail, e.before.Result.Detail)
}

// warnOfUncompared warns if two reads with the same output may yet differ.
func (e *effectRun) warnOfUncompared(now *result.Result) {
	if omits := cmp.Or(now.Omits, e.before.Result.Omits); omits != "" {
		e.step.warnings.add(warning.New(warning.CouldNotLook, "effect %d: %s", e.index+1, omits))
	}
	if now.DetailCounts || !e.detailDiffers(now) {
		return
	}
	if same, _ := fingerprintOf(now); same == e.initial {
		e.step.warnings.add(warning.New(warning.CouldNotLook, "effect %d compares only stdout, and the json of its read has changed: "+
			"check what must stay in a step of its own, or allow this if only the text is meant", e.index+1))
	}
}

// checkRestored reads the effects with restored = true once more after cleanup,
// and returns the steps that have one which is not as it was.
func (e *Execution) checkRestored(ctx context.Context) (failed []*StepRun) {
	for _, effect := range e.restores {
		err := effect.readRestored(ctx)
		e.unrestored = e.unrestored || err != nil && effect.restored.Status == Passed
		if err == nil || !effect.check.OK {
			continue
		}
		err = effect.finish(err)
		if !effect.step.failed() {
			effect.step.Fail(err)
		}
		failed = append(failed, effect.step)
	}
	return failed
}

func (e *effectRun) readRestored(ctx context.Context) error {
	var err error
	e.frame.exec.poll(ctx, time.Duration(e.effect.Within), effectPollInterval, func() bool {
		var now fingerprint
		e.restored, now, err = e.read(ctx, true)
		if err != nil {
			return StatusOf(err) != Failed
		}
		differs := e.detailDiffers(e.restored.Result)
		if now != e.initial || differs && e.restored.Result.DetailCounts {
			err = &result.Mismatch{Message: "after cleanup it does not read as it did at first", Expected: "restored by cleanup"}
		}
		return err == nil && !differs
	})
	if err == nil {
		e.warnOfUncompared(e.restored.Result)
	}
	return err
}
