package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/internal/report"
)

func seconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }

// runRow runs one row in a fresh fork, or in its box that is up, and gives its report.
func (s *Session) runRow(ctx context.Context, row *Row) *report.Row {
	out := s.blankRow(row)
	v := &verdict{}
	began := time.Now()
	t, err := s.startRow(ctx, row, out)
	if errors.Is(err, checkpoints.ErrDamaged) { // the cache has dropped it, and now builds it again
		t, err = s.startRow(ctx, row, out)
	}
	if err != nil {
		v.add(max(errored, statusOf(err)), err.Error())
		v.write(out, s.Mask)
		out.DurationS = seconds(time.Since(began))
		return out
	}
	asserted := t.play(ctx, row, v)
	t.noteVariables(ctx, row.journey, out)
	v.declare(row.declared)

	c := closing{recycle: v.status == passed}
	if row.up == nil && row.liar == nil {
		c.record = s.keeping(ctx, row.ID, v.status >= failed)
		if row.journey.Leaks == "fail" {
			c.onLeak = s.keeping(ctx, row.ID, true)
		}
	}
	end, err := t.finish(ctx, c)
	if len(end.leaks) > 0 && row.journey.Leaks == "fail" {
		v.add(failed, "a process outlived the cleanup: "+end.leaks[0].Command)
	}
	if err != nil {
		v.add(errored, err.Error())
	}
	out.Leaks, out.Kept, out.Evidence = end.leaks, end.kept || row.up != nil, t.evidence
	out.Steps, out.Assertions = t.publishSteps(t.done), t.publishAssertions(asserted)
	out.DurationS = seconds(time.Since(t.began))
	v.write(out, t.mask)
	return out
}

// startRow brings a row as far as its open box.
func (s *Session) startRow(ctx context.Context, row *Row, out *report.Row) (*trial, error) {
	j := row.journey
	if err := s.missingSecret(j); err != nil {
		return nil, fmt.Errorf("setup: %w", err)
	}
	vars, err := s.rowScope(j, row.params)
	if err != nil {
		return nil, err
	}
	o := opening{up: row.up, env: j.Env}
	if row.up != nil {
		out.CaptureMetadata.Source, out.CheckpointCacheHit = row.up.Source, row.up.Checkpoint != ""
	} else if row.checkpoint != nil {
		o.from, err = s.checkpoint(ctx, s.opts.Driver, row.checkpoint.Name)
		if failure, ok := errors.AsType[*buildError](err); ok {
			if out.Steps = failure.steps; failure.kept != nil {
				out.BoxID, out.BoxRoot, out.Kept = failure.kept.ID, failure.kept.Root, true
			}
		}
		if err != nil {
			return nil, err
		}
		out.CaptureMetadata.Source, out.CheckpointCacheHit = o.from.Source, o.from.Hit
	}
	t := s.newTrial(row.ID, vars, j.Names)
	t.liar, t.limit = row.liar, row.limit
	if err := t.start(ctx, o); err != nil {
		return nil, err
	}
	out.BoxID, out.BoxRoot = t.box.worker.Box.ID, t.box.worker.Box.Root
	return t, nil
}

// play runs a journey's four lists.
func (t *trial) play(ctx context.Context, row *Row, v *verdict) (asserted []*assertionRun) {
	j := row.journey
	if j.Timeout > 0 {
		t.deadline = time.Now().Add(time.Duration(j.Timeout))
	}
	if broken := t.runList(ctx, phaseSetup, j.Setup); broken != nil {
		v.add(max(errored, broken.status), "setup "+t.reason(broken))
	} else {
		asserted = t.test(ctx, j, v)
	}
	if v.status != skipped && ctx.Err() == nil && !t.box.worker.Lost() {
		t.checkBackground(ctx, v)
	}
	interrupted := ctx.Err() != nil
	if interrupted {
		*v = verdict{status: errored, reasons: []string{context.Cause(ctx).Error()}}
	}

	// Cleanup runs after an interrupt too, and only a second one stops it.
	t.deadline = time.Time{}
	if len(j.Cleanup) > 0 && t.box.worker.Lost() {
		v.add(errored, "the cleanup steps did not run, since the worker was lost")
	} else if len(j.Cleanup) > 0 {
		if broken := t.runList(t.s.opts.Abort, phaseCleanup, j.Cleanup); broken != nil {
			v.add(max(errored, broken.status), "cleanup "+t.reason(broken))
		}
	}
	if !interrupted {
		if broken := t.readRestored(t.s.opts.Abort); broken != nil {
			v.add(max(failed, broken.status), t.reason(broken))
			v.blame(broken.step.ID)
		}
	}
	v.refused, v.notices = t.refusals > 0, append(v.notices, t.notices...)
	return asserted
}

// test runs the steps, and then the assertions while services still run.
func (t *trial) test(ctx context.Context, j *catalogue.Journey, v *verdict) []*assertionRun {
	first := len(t.done)
	broken := t.runList(ctx, phaseSteps, j.Steps)
	for _, run := range t.done[first:] {
		if run.status >= failed {
			v.add(run.status, t.reason(run))
			v.blame(failurePath(run)...)
		}
	}
	if broken == nil && t.ran == 0 {
		v.add(skipped, "no step ran")
		return nil
	}
	if ctx.Err() != nil || t.box.worker.Lost() {
		return nil
	}
	asserted := t.assert(ctx, j.Assertions)
	for _, run := range t.done[first:] {
		if err := unweighed(run, j.Assertions, asserted); err != nil {
			run.status, broken = describe(&run.report.Check, err), run
			v.add(failed, t.reason(run))
			v.blame(run.step.ID)
		}
	}
	var firstFailure *assertionRun
	for _, a := range asserted {
		if a.status < failed {
			continue
		}
		if firstFailure == nil {
			firstFailure = a
		}
		v.add(a.status, fmt.Sprintf("assertion %d (%s): %s", a.report.Index, a.report.Kind, shownMessage(a.report.Check, a.redact)))
		if run, err := t.top.find(a.report.Step); err == nil && run.status < failed {
			v.blame(a.report.Step)
		}
	}
	if broken == nil && firstFailure != nil {
		_, _ = t.box.worker.Failed(ctx) // evidence is a help, and the failure stands without it
	}
	return asserted
}

// checkBackground adds what no step has seen, such as a service that died. It is often why a step failed.
func (t *trial) checkBackground(ctx context.Context, v *verdict) {
	faults, notices, err := t.checkBoxes(ctx)
	for _, text := range faults {
		if v.status >= failed {
			v.reasons = append(v.reasons, text)
		}
		v.add(failed, text)
	}
	if v.notices = notices; err != nil {
		v.add(errored, err.Error())
	}
}

// failurePath gives the ids of a failing step and of the flow steps inside it that failed first.
func failurePath(run *stepRun) []string {
	for _, child := range run.children {
		if child.status >= failed {
			return append([]string{run.step.ID}, failurePath(child)...)
		}
	}
	return []string{run.step.ID}
}

// checkBoxes asks what went wrong in the background, in the trial's box and its labs.
func (t *trial) checkBoxes(ctx context.Context) (faults, notices []string, err error) {
	for _, b := range append([]*openBox{t.box}, t.otherBoxes()...) {
		f, n, failure := b.worker.Check(ctx)
		faults, notices, err = append(faults, f...), append(notices, n...), errors.Join(err, failure)
	}
	return faults, notices, err
}

// reason says in one line why a step did not pass.
func (t *trial) reason(run *stepRun) string {
	return fmt.Sprintf("step %q: %s", run.step.ID, shownMessage(run.report.Check, run.redact))
}

func shownMessage(check report.Check, redact bool) string {
	switch {
	case !redact:
		return check.Message
	case check.Hint != "":
		return check.Hint
	}
	return withheldText
}

// noteVariables reads the variables that a journey records, while its box can still answer.
func (t *trial) noteVariables(ctx context.Context, j *catalogue.Journey, out *report.Row) {
	for _, name := range j.Record {
		scope := t.top.view(ctx, t.box).placeholders()
		if value, err := scope.Data("{" + name + "}"); err == nil {
			if out.Record == nil {
				out.Record = map[string]any{}
			}
			out.Record[name] = t.s.secrets.MaskValue(value)
		}
	}
}

// keeping gives the record for a box of this run that is to stay, or nil for one that is not.
func (s *Session) keeping(ctx context.Context, row string, failing bool) *Box {
	wanted := s.opts.Keep == "always" || s.opts.Keep == "failed" && failing
	if !wanted || s.run == nil || ctx.Err() != nil {
		return nil
	}
	return &Box{Run: s.run.name, Row: s.Mask(row)}
}
