package box

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

const evidenceName = "evidence"

func pidName(prefix string) string { return prefix + strconv.Itoa(os.Getpid()) }

// State gives the value that the row keeps under key, making it on first use.
func State[T any](b *Box, key string, create func() T) T {
	b.mu.Lock()
	value, found := b.state[key]
	b.mu.Unlock()
	if found {
		return value.(T)
	}
	made := create() // it may well call OnClose, so the lock is not held
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.state == nil {
		b.state = map[string]any{}
	}
	b.state[key] = made
	return made
}

// OnClose asks for hook to run after the cleanup steps, last first, before leaks are listed.
func (b *Box) OnClose(hook func(context.Context)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.onClose = append(b.onClose, hook)
}

// OnCheck asks for hook to run after the assertions. A fault fails the row.
func (b *Box) OnCheck(hook func() (faults, notices []string)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.onCheck = append(b.onCheck, hook)
}

// OnFailure asks for hook to run when a step or an assertion fails, to write evidence.
func (b *Box) OnFailure(hook func(context.Context)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.onFailure = append(b.onFailure, hook)
}

// Watched says whether Check or Failed has anything to do.
func (b *Box) Watched() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.onCheck)+len(b.onFailure) > 0
}

// Check runs the OnCheck hooks.
func (b *Box) Check() (faults, notices []string) {
	b.mu.Lock()
	hooks := b.onCheck
	b.mu.Unlock()
	for _, hook := range hooks {
		f, n := hook()
		faults, notices = append(faults, f...), append(notices, n...)
	}
	return faults, notices
}

// Failed runs the OnFailure hooks, and names the evidence that they added.
func (b *Box) Failed(ctx context.Context) (added []string) {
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

// Evidence opens a file of the row's evidence, to append. The runner masks and collects it.
func (b *Box) Evidence(name string) (*os.File, error) {
	dir, err := b.Private(evidenceName)
	if err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(dir, EvidenceName(name)), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// EvidenceName makes any text, such as a step's id, safe as one file name.
func EvidenceName(name string) string {
	safe := []byte(name[max(0, len(name)-120):])
	for i, c := range safe {
		if c == '/' || c < ' ' || c == '.' && i == 0 {
			safe[i] = '_'
		}
	}
	return string(safe)
}

func (b *Box) evidenceFiles() (paths []string) {
	b.mu.Lock()
	private := b.private
	b.mu.Unlock()
	if !private {
		return nil
	}
	dir := filepath.Join(b.privateRoot(), evidenceName)
	entries, _ := os.ReadDir(dir) // most rows leave none
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// Record offers what a stub ("calls") or a mock ("requests") has seen to the assertions.
func (b *Box) Record(kind, name string, read func() ([]map[string]any, error)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.records == nil {
		b.records = map[[2]string]func() ([]map[string]any, error){}
	}
	b.records[[2]string{kind, name}] = read
}

// Records reads what Record offers.
func (b *Box) Records(kind, name string) ([]map[string]any, error) {
	b.mu.Lock()
	read := b.records[[2]string{kind, name}]
	b.mu.Unlock()
	if read == nil {
		return nil, fmt.Errorf("no step that ran records the %s of %q", kind, name)
	}
	return read()
}

// OnStep asks for hook to run just before each later step does. It hears of a
// step that ran elsewhere only afterwards, with how long ago that began.
func (b *Box) OnStep(hook func(id string, ago time.Duration)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.onStep = append(b.onStep, hook)
}

// Begin notes that a step began that long ago.
func (b *Box) Begin(id string, ago time.Duration) {
	b.mu.Lock()
	b.begun = append(b.begun, id)
	hooks := b.onStep
	b.mu.Unlock()
	for _, hook := range hooks {
		hook(id, ago)
	}
}

// HasBegun says whether a step of that id has started.
func (b *Box) HasBegun(id string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Contains(b.begun, id)
}
