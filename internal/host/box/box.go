package box

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/host/trace"
)

// Box is an open box.
type Box struct {
	Paths
	Product []string // see Spec
	Program string   // see Spec
	Self    string   // the path of this executable
	// Baseline is what the last fork recorded about this tree. It stays with a recycled
	// tree, so that the next fork has to restore only what changed.
	Baseline io.Closer
	// Tracer observes the box's processes. It is nil unless Host.Trace was called.
	Tracer *trace.Tracer

	spec   Spec
	ports  *Ports
	layout layout

	scanner     *Scanner // nil until the first Mark
	repoScanner *Scanner // nil until the first MarkRepo
	marks       []mark

	mu          sync.Mutex // guards the fields below
	env         map[string]string
	environ     []string // env as a sorted list, or nil when that must be made again
	secrets     *secrets.Set
	state       map[string]any
	begunSteps  []string
	records     map[recordKey]func() ([]map[string]any, error)
	onClose     []func(context.Context)
	onCheck     []func() (faults, notices []string)
	onWarn      []warnHook
	onFailure   []func(context.Context)
	onStep      []func(id string, ago time.Duration)
	lateFaults  []string
	spillFiles  []*os.File // output that was too long for memory
	usedPrivate bool       // PrivateDir was called, so there may be evidence
}

// dropBaseline frees what the baseline holds, for a tree that will not be recycled.
func (b *Box) dropBaseline() {
	if b.Baseline != nil {
		b.Baseline.Close()
		b.Baseline = nil
	}
}

// Port returns the port that is reserved for this row under name.
func (b *Box) Port(name string) (int, error) { return b.ports.Get(name) }

// PrivateDir makes and returns a folder for journey's own sockets and logs. It is removed when the box is released.
func (b *Box) PrivateDir(name string) (string, error) {
	b.mu.Lock()
	b.usedPrivate = true
	b.mu.Unlock()
	dir := filepath.Join(b.privateRoot(), name)
	return dir, os.MkdirAll(dir, 0o700)
}

// privateName is the folder in Runtime that holds the private folders. It is short because socket paths must be.
const privateName = "j"

// privateRoot returns the parent of the private folders. Several workers
// can have the same kept box open, so there the name ends in the worker's pid.
func (b *Box) privateRoot() string {
	root := b.Runtime + "/" + privateName
	if b.spec.Existing != "" {
		return root + strconv.Itoa(os.Getpid())
	}
	return root
}

// isPrivate reports whether a path below a box's root is the privateRoot of some worker.
func isPrivate(rel string) bool {
	return strings.TrimRight(rel, "0123456789") == runtimeName+"/"+privateName
}

// FinishResult is what Finish found in a box.
type FinishResult struct {
	Faults   []string `cbor:",omitempty"` // what the OnClose hooks passed to FailOnClose
	Leaks    []Leak   `cbor:",omitempty"`
	Evidence []string `cbor:",omitempty"` // the paths of the evidence files
	Stuck    []string `cbor:",omitempty"` // the commands of processes that survived SIGKILL

	Warnings []LateWarning `cbor:",omitempty"` // see OnWarnUntilClosed
}

// Leak is a process that outlived the row's cleanup.
type Leak struct {
	PID     int
	Command string
}

// leakGrace is how long a process that is already exiting may take before it counts as a leak.
const leakGrace = 250 * time.Millisecond

// Finish runs the OnClose hooks, and then ends and reports every process that is left.
func (b *Box) Finish(ctx context.Context) FinishResult {
	b.mu.Lock()
	hooks := b.onClose
	b.onClose, b.onCheck, b.onFailure, b.onStep = nil, nil, nil, nil
	b.mu.Unlock()
	for _, hook := range slices.Backward(hooks) {
		hook(ctx)
	}
	b.mu.Lock()
	b.state = nil // the box of a stopped lab is used again, and must start afresh
	faults := b.lateFaults
	b.lateFaults = nil
	b.mu.Unlock()

	found := FinishResult{Faults: faults, Warnings: b.warnings(true), Leaks: findLeaks()}
	for _, p := range process.EndAll() {
		found.Stuck = append(found.Stuck, p.Command)
	}
	found.Evidence = b.evidenceFiles()
	return found
}

// findLeaks returns the processes that still run after leakGrace.
func findLeaks() (leaks []Leak) {
	left := process.Descendants()
	deadline := time.Now().Add(leakGrace)
	for len(left) > 0 && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
		left = process.Descendants()
	}
	for _, p := range left {
		leaks = append(leaks, Leak{PID: p.PID, Command: p.Command})
	}
	return leaks
}
