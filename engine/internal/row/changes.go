package row

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/internal/base/gitcmd"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/steps"
)

// comparison finds the files that a running step changes. A flow's steps may reach other boxes than its own.
type comparison struct {
	run   *StepRun
	marks []boxMark

	own, inLabs []box.Change
	err         error
}

// boxMark is the state of a box, or of its copy of the working tree, when the step first reached it.
type boxMark struct {
	box    *openBox
	ofRepo bool
	id     int
}

// runAndCompare runs a step, and notes which files it changed if a check needs that.
func (f *callFrame) runAndCompare(ctx context.Context, run *StepRun, call stepCall) error {
	e, step := f.exec, run.Step
	needsChanges := step.Compared || step.Refusal != "" && len(step.Effects) == 0
	c := &comparison{run: run}
	if needsChanges {
		e.comparisons = append(e.comparisons, c)
		defer func() { e.comparisons = e.comparisons[:len(e.comparisons)-1] }()
	}
	if err := e.markBox(ctx, run.box); err != nil {
		return AsError(err)
	}
	stepErr := f.runWithRetry(ctx, run, call)
	if !needsChanges || run.Result == nil {
		return stepErr
	}
	for len(c.marks) > 0 {
		c.finishBox(ctx, c.marks[0].box)
	}
	run.changes, run.labChanges, run.compared = c.own, c.inLabs, c.err == nil
	usedOwnBox := anyLeaf([]*StepRun{run}, func(leaf *StepRun) bool {
		_, managesLab := leaf.Step.Kind.(steps.LabStarter)
		return leaf.box == run.box && !managesLab
	})
	if !usedOwnBox { // so only the labs can be meant
		run.changes, run.labChanges = slices.Concat(c.own, c.inLabs), nil
	}
	return cmp.Or(stepErr, AsError(c.err))
}

// anyLeaf reports whether test is true of a step that ran, with the steps of a flow in place of the flow.
func anyLeaf(runs []*StepRun, test func(*StepRun) bool) bool {
	return slices.ContainsFunc(runs, func(run *StepRun) bool {
		if len(run.children) > 0 {
			return anyLeaf(run.children, test)
		}
		return run.Result != nil && test(run)
	})
}

// markBox adds a box that a step is about to use to the comparisons that are under way.
func (e *Execution) markBox(ctx context.Context, b *openBox) error {
	for _, c := range e.comparisons {
		_, isFlow := c.run.Step.Kind.(steps.FlowCaller)
		isAttached := b.spec.GuestHome != "" // The product may remove such a guest.
		if b != c.run.box && (!isFlow || isAttached) {
			continue
		}
		if err := c.mark(ctx, b, false); err != nil {
			return err
		}
		if c.run.Step.Refusal != "" && b.repoSynced && b.Remote() {
			if err := c.mark(ctx, b, true); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *comparison) mark(ctx context.Context, b *openBox, ofRepo bool) (err error) {
	if slices.ContainsFunc(c.marks, func(m boxMark) bool { return m.box == b && m.ofRepo == ofRepo }) {
		return nil
	}
	m := boxMark{box: b, ofRepo: ofRepo}
	if ofRepo {
		m.id, err = b.lease.Worker.MarkRepo(ctx)
	} else {
		m.id, err = b.Mark(ctx)
	}
	if err == nil {
		c.marks = append(c.marks, m)
	}
	return err
}

// finishComparisons takes the changes of a box that is about to stop or go.
func (e *Execution) finishComparisons(ctx context.Context, b *openBox) {
	for _, c := range e.comparisons {
		c.finishBox(ctx, b)
	}
}

func (c *comparison) finishBox(ctx context.Context, b *openBox) {
	for _, m := range c.marks {
		if m.box != b {
			continue
		}
		changes, err := b.Changes(ctx, m.id)
		c.err = errors.Join(c.err, err)
		if m.ofRepo {
			changes = withoutIgnored(ctx, b.hostRepo, changes)
		}
		if b == c.run.box {
			c.own = append(c.own, changes...)
		} else {
			c.inLabs = append(c.inLabs, changes...)
		}
	}
	c.marks = slices.DeleteFunc(c.marks, func(m boxMark) bool { return m.box == b })
}

// withoutIgnored returns the changes to a copy of the working tree, under the name {repo_root}.
// It leaves out what git ignores and Python's caches, which a product that runs from there makes as it starts.
func withoutIgnored(ctx context.Context, repo string, changes []box.Change) (kept []box.Change) {
	if len(changes) == 0 {
		return nil
	}
	names := make([]string, len(changes))
	for i, change := range changes {
		_, rel, _ := strings.Cut(change.Path, "/")
		changes[i].Path = path.Join("{repo_root}", rel)
		names[i] = "./" + rel
		if change.Dir {
			names[i] += "/"
		}
	}
	ignored := gitcmd.Ignored(ctx, repo, names)
	for i, change := range changes {
		if !ignored[names[i]] && !strings.Contains(names[i], "/__pycache__/") {
			kept = append(kept, change)
		}
	}
	return kept
}

// warnOfLabChanges warns if an assertion on a flow's changes holds only without those that it made in labs.
func (s *subject) warnOfLabChanges(kind assertions.Kind) {
	run, err := s.frame.find(s.assertion.Step)
	if _, readsChanges := kind.(assertions.ChangeReader); !readsChanges || err != nil || len(run.labChanges) == 0 {
		return
	}
	whole := *s
	whole.withLabs = true
	if err := kind.Check(warning.Muted(s.ctx), &whole); err != nil {
		warning.Raise(s.ctx, warning.MisplacedAssertion, "this compares only the flow's own box, and in a lab %v: add that to ignore, or check a step with on", err)
	}
}
