package engine

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/report"
)

// readEvery is the pause between two reads of a polled effect.
const readEvery = 50 * time.Millisecond

// effectRun is the reads of one effect. Nothing in it is masked yet.
type effectRun struct {
	effect                  *catalogue.Effect
	check                   report.Check
	before, after, restored *stepRun
	first                   reading
	redact                  bool // its check has read a sensitive result
	unjudged                bool // `after` could not be evaluated before the step
}

// restore is an effect to read again after cleanup.
type restore struct {
	frame  *frame
	step   *stepRun
	effect *effectRun
}

// reading is what makes two reads equal.
type reading struct {
	code int
	sum  [sha256.Size]byte
}

func readingOf(res *result.Result) (r reading, err error) {
	hash := sha256.New()
	fmt.Fprintln(hash, res.Stdout.Size)
	err = errors.Join(res.Stdout.Copy(hash), res.Stderr.Copy(hash))
	r.code = res.Returncode
	hash.Sum(r.sum[:0])
	return r, err
}

// read runs an effect's read where its step runs. A lenient one may fail, as `cat` does before its file exists.
func (f *frame) read(ctx context.Context, of *stepRun, e *effectRun, lenient bool) (*stepRun, reading, error) {
	inner := &frame{t: f.t, parent: f, names: f.names, params: f.params, phase: phaseRead, on: of.report.On, sensitive: of.report.Sensitive}
	step := *e.effect.Read
	step.Timeout = cmp.Or(step.Timeout, of.step.Timeout)
	run, tainted := &stepRun{step: &step, lenient: lenient}, f.t.tainted
	inner.run(ctx, 0, run)
	f.t.tainted = tainted || run.redact
	// A pipeline hides the code of a program that is missing, and would then read the same for ever.
	if run.status == passed && run.result.Stdout.Size == 0 && len(run.result.Argv) > 0 && bytes.HasSuffix(run.result.Stderr.Data, []byte(": not found\n")) {
		run.status, run.report.Message = failed, "a program is missing"
	}
	if run.status == passed {
		r, err := readingOf(run.result)
		return run, r, err
	}
	message := run.report.Message
	if run.result != nil && !run.redact && len(run.result.Stderr.Data) > 0 {
		message += ": " + firstLine(f.t.s.Mask(string(run.result.Stderr.Data)))
	}
	return run, reading{}, withStatus(max(run.status, failed), errors.New("its read did not work: "+joinReasons(message, run.report.Hint)))
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.ToValidUTF8(line[:min(len(line), 300)], "")
}

// withStatus marks err so that statusOf gives s again.
func withStatus(s status, err error) error {
	switch s {
	case errored:
		return fault{err}
	case unavailable:
		return result.Unavailable(err)
	}
	return err
}

func (e *effectRun) end(t *trial, index int, err error) error {
	e.redact = e.redact || t.tainted
	if describe(&e.check, err); err != nil {
		return fmt.Errorf("effect %d: %w", index+1, err)
	}
	return nil
}

func staysSame(step *catalogue.Step, e *catalogue.Effect) bool {
	return e.Unchanged || step.Refusal != ""
}

func (f *frame) readBefore(ctx context.Context, run *stepRun) error {
	for index, effect := range run.step.Effects {
		e := &effectRun{effect: effect, check: report.Check{OK: true, Skipped: true, Message: "it was not read after the step", Pos: effect.Pos}}
		run.effects = append(run.effects, e)
		if err := f.firstRead(ctx, run, e); err != nil {
			return e.end(f.t, index, err)
		}
	}
	return nil
}

func (f *frame) firstRead(ctx context.Context, run *stepRun, e *effectRun) (err error) {
	same := staysSame(run.step, e.effect)
	// Two equal failures of a read would pass for no change, so that one must work.
	if e.before, e.first, err = f.read(ctx, run, e, !same || f.asksCode(e.effect.Before)); err != nil {
		return err
	}
	if e.effect.Restored {
		f.t.restores = append(f.t.restores, restore{f, run, e})
	}
	if e.effect.Before != "" {
		if err := f.check(f.env(ctx, e.before.box, e.before.result), e.effect.Before); err != nil {
			return fmt.Errorf("before the step: %w", err)
		}
	}
	if same || e.effect.After == "" {
		return nil
	}
	return f.notYet(ctx, e)
}

// notYet refuses an `after` that the first read satisfies.
func (f *frame) notYet(ctx context.Context, e *effectRun) error {
	program, err := f.t.s.cat.Expressions.Compile(e.effect.After)
	if err != nil {
		return err
	}
	value, err := program.Value(f.env(ctx, e.before.box, e.before.result).With("before", e.before.result))
	if e.unjudged = err != nil; value != true {
		return nil
	}
	return &result.Mismatch{
		Message:  "its `after` already held before the step, so it proves nothing",
		Expected: "not yet: " + e.effect.After,
	}
}

// asksCode says whether an expression looks at how its read ended, which is then not held against the read.
func (f *frame) asksCode(source string) bool {
	if source == "" {
		return false
	}
	program, err := f.t.s.cat.Expressions.Compile(source)
	return err == nil && slices.ContainsFunc(program.Names(), func(name string) bool { return name == "returncode" || name == "status" })
}

// readAfter reads every effect, so that the report shows them all, and gives the first failure.
func (f *frame) readAfter(ctx context.Context, run *stepRun) (first error) {
	for index, e := range run.effects {
		e.check.Message = ""
		if err := e.end(f.t, index, f.secondRead(ctx, run, e)); first == nil {
			first = err
		}
	}
	return first
}

func (f *frame) secondRead(ctx context.Context, run *stepRun, e *effectRun) (err error) {
	same, within := staysSame(run.step, e.effect), time.Duration(e.effect.Within)
	if e.unjudged && len(run.step.Save) > 0 { // it may have lacked what the step has now saved
		if err := f.notYet(ctx, e); err != nil {
			return err
		}
	}
	f.t.poll(ctx, within, readEvery, func() bool {
		var now reading
		lenient := same || f.asksCode(e.effect.After)
		switch e.after, now, err = f.read(ctx, run, e, lenient); {
		case statusOf(err) == failed && !lenient && e.after.result != nil && !e.after.result.TimedOut:
			err = fmt.Errorf("%w; if that is the effect, write after = 'returncode != 0'", err)
		case err != nil:
		case same && now != e.first:
			err = &result.Mismatch{Message: "what it reads has changed", Expected: "no change"}
		case same:
			return false // no change must hold for all of `within`
		case e.effect.After != "":
			if err = f.check(f.env(ctx, e.after.box, e.after.result).With("before", e.before.result), e.effect.After); err != nil {
				err = fmt.Errorf("after the step: %w", err)
			}
		case now == e.first:
			err = &result.Mismatch{Message: "what it reads has not changed", Expected: "a change"}
		}
		return same || statusOf(err) != failed
	})
	return err
}

// readRestored reads the effects again that must be as they were, and gives the first step where one is not.
func (t *trial) readRestored(ctx context.Context) (broken *stepRun) {
	for _, r := range t.restores {
		var err error
		e := r.effect
		t.tainted = false
		t.poll(ctx, time.Duration(e.effect.Within), readEvery, func() bool {
			var now reading
			if e.restored, now, err = r.frame.read(ctx, r.step, e, true); err == nil && now != e.first {
				err = &result.Mismatch{Message: "after cleanup it does not read as it did at first", Expected: "restored by cleanup"}
			}
			return statusOf(err) != failed
		})
		if err == nil || !e.check.OK {
			continue
		}
		err = e.end(t, slices.Index(r.step.effects, e), err)
		if r.step.status < failed {
			r.step.status = describe(&r.step.report.Check, err)
		}
		if broken == nil {
			broken = r.step
		}
	}
	return broken
}
