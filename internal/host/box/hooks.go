package box

import (
	"context"
	"path/filepath"
	"slices"
	"time"
)

// OnClose registers a hook for Finish, which runs after the cleanup steps.
// The hooks run in reverse order, before leaked processes are listed.
func (b *Box) OnClose(hook func(context.Context)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.onClose = append(b.onClose, hook)
}

// OnCloseLast registers a hook that runs after those of OnClose, for a server that a stopping program may still ask.
func (b *Box) OnCloseLast(hook func(context.Context)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.onClose = slices.Insert(b.onClose, 0, hook)
}

// FailOnClose fails the row from an OnClose hook, for what shows only as something ends.
func (b *Box) FailOnClose(fault string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lateFaults = append(b.lateFaults, fault)
}

// OnCheck registers a hook that runs after the assertions. A fault that it returns fails the row, and a notice is only shown.
func (b *Box) OnCheck(hook func() (faults, notices []string)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.onCheck = append(b.onCheck, hook)
}

// OnFailure registers a hook that writes evidence when a step or an assertion fails.
func (b *Box) OnFailure(hook func(context.Context)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.onFailure = append(b.onFailure, hook)
}

// OnStep registers a hook that runs just before each later step. For a step that did
// not run in this box the hook is called afterwards, with how long ago the step began.
func (b *Box) OnStep(hook func(id string, ago time.Duration)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.onStep = append(b.onStep, hook)
}

// HasHooks reports whether any OnCheck, OnWarn or OnFailure hook is registered.
func (b *Box) HasHooks() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.onCheck)+len(b.onWarn)+len(b.onFailure) > 0
}

// Check runs the OnCheck hooks, and returns all that they report.
func (b *Box) Check() (faults, notices []string) {
	b.mu.Lock()
	hooks := b.onCheck
	b.mu.Unlock()
	for _, hook := range hooks {
		moreFaults, moreNotices := hook()
		faults = append(faults, moreFaults...)
		notices = append(notices, moreNotices...)
	}
	return faults, notices
}

// RunFailureHooks runs the OnFailure hooks, and returns the names of the evidence files that they added.
func (b *Box) RunFailureHooks(ctx context.Context) (added []string) {
	b.mu.Lock()
	hooks := b.onFailure
	b.mu.Unlock()
	before := b.evidenceFiles()
	for _, hook := range hooks {
		hook(ctx)
	}
	for _, path := range b.evidenceFiles() {
		if !slices.Contains(before, path) {
			added = append(added, filepath.Base(path))
		}
	}
	return added
}

// Begin records that the step id began ago before now, and runs the OnStep hooks.
func (b *Box) Begin(id string, ago time.Duration) {
	b.mu.Lock()
	b.begunSteps = append(b.begunSteps, id)
	hooks := b.onStep
	b.mu.Unlock()
	for _, hook := range hooks {
		hook(id, ago)
	}
}

// HasBegun reports whether a step of that id has started.
func (b *Box) HasBegun(id string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Contains(b.begunSteps, id)
}
