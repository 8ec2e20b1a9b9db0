// Package box is a box as its worker sees it: its folders, its environment, and
// what its steps keep for the rest of the row.
package box

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/host/process"
)

// The entries of a box's root.
const (
	homeName    = "home"
	projectName = "project"
	tmpName     = "tmp"
	runtimeName = "run"
	markerName  = ".journey-box"
	repoName    = ".journey-repo"
)

// Ours says whether an entry of a box's root is ours, and so is never in a snapshot.
func Ours(name string) bool { return name == runtimeName || name == markerName || name == repoName }

// NewID gives a random id for a box.
func NewID() string { return strings.ToLower(rand.Text()[:8]) }

// Paths are a box's folders.
type Paths struct {
	ID, Root, Project, Home, Tmp string
	Runtime                      string // XDG_RUNTIME_DIR
	Stage, RepoRoot              string
}

// Spec is a box to open.
type Spec struct {
	ID       string
	Stage    string
	RepoRoot string            // none gives the box a folder of its own, for sync to fill
	Product  []string          `cbor:",omitempty"` // the argv that a cli step appends to
	Program  string            `cbor:",omitempty"` // the file that Product[0] must run, where that is known
	Env      map[string]string `cbor:",omitempty"` // over the built-in environment
	// Reuse is the digest of the snapshot that will be forked, so that a box of it can be recycled.
	Reuse string `cbor:",omitempty"`
	// Existing is the root of a box that is up, to open in place of a new one.
	Existing string `cbor:",omitempty"`
	// GuestHome makes the user's own home the box's home and project, for a guest that is not ours.
	GuestHome string `cbor:",omitempty"`
}

// Paths gives the folders that the box has, or will have, under the folder of boxes.
func (s *Spec) Paths(boxes string) Paths {
	root := s.Existing
	if root == "" {
		root = boxes + "/" + s.ID
	}
	p := Paths{
		ID: s.ID, Root: root, Stage: s.Stage, RepoRoot: s.RepoRoot,
		Project: root + "/" + projectName, Home: root + "/" + homeName, Tmp: root + "/" + tmpName, Runtime: root + "/" + runtimeName,
	}
	if p.RepoRoot == "" {
		p.RepoRoot = root + "/" + repoName
	}
	if s.GuestHome != "" {
		p.Home, p.Project = s.GuestHome, s.GuestHome
	}
	return p
}

// Path puts a relative path under the project.
func (p Paths) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.Project, path)
}

// Box is an open box.
type Box struct {
	Paths
	Product []string
	Program string
	Self    string // this binary
	// Baseline is what the last fork into this tree knows of it. It outlives the row when the box is recycled.
	Baseline any

	spec  Spec
	ports *Ports
	shape shape

	mu        sync.Mutex
	env       map[string]string
	environ   []string // env, sorted; nil when stale
	state     map[string]any
	begun     []string
	records   map[[2]string]func() ([]map[string]any, error)
	onClose   []func(context.Context)
	onCheck   []func() (faults, notices []string)
	onFailure []func(context.Context)
	onStep    []func(id string, ago time.Duration)
	secrets   *secrets.Set
	spills    []*os.File
	private   bool // something of ours is in Runtime
	scans     scans
}

// Holds says whether a path is the box's to write. In a guest every one is: that is what the guest is for.
func (b *Box) Holds(path string) bool {
	return b.spec.RepoRoot == "" || strings.HasPrefix(filepath.Clean(path), b.Root+"/")
}

// Port gives the row's free port of that name.
func (b *Box) Port(name string) (int, error) { return b.ports.Get(name) }

// Private gives a folder for our own sockets and logs. It goes when the box is closed.
func (b *Box) Private(name string) (string, error) {
	b.mu.Lock()
	b.private = true
	b.mu.Unlock()
	dir := filepath.Join(b.privateRoot(), name)
	return dir, os.MkdirAll(dir, 0o700)
}

// privateRoot is apart for each worker in a box that is up, where two runs can meet.
func (b *Box) privateRoot() string {
	if b.spec.Existing != "" {
		return b.Runtime + "/" + pidName("j")
	}
	return b.Runtime + "/j"
}

// isPrivate says whether a path below a box's root is the privateRoot of some worker.
func isPrivate(rel string) bool { return strings.TrimRight(rel, "0123456789") == runtimeName+"/j" }

// Finding is what is known of a box once its processes have ended.
type Finding struct {
	Leaks    []Leak   `cbor:",omitempty"`
	Evidence []string `cbor:",omitempty"` // paths in the box
	Stuck    []string `cbor:",omitempty"` // processes that would not die
}

// Leak is a process that outlived the row's cleanup.
type Leak struct {
	PID     int
	Command string
}

// leakGrace lets a process that was already on its way out go, before it is called a leak.
const leakGrace = 250 * time.Millisecond

// Finish runs what steps asked to be run at the end, and ends every process that is left.
func (b *Box) Finish(ctx context.Context) (f Finding) {
	b.mu.Lock()
	hooks := b.onClose
	b.onClose, b.onCheck, b.onFailure, b.onStep = nil, nil, nil, nil
	b.mu.Unlock()
	for _, hook := range slices.Backward(hooks) {
		hook(ctx)
	}
	b.mu.Lock()
	b.state = nil // a stopped lab is used again
	b.mu.Unlock()
	left := process.Descendants()
	for began := time.Now(); len(left) > 0 && time.Since(began) < leakGrace; left = process.Descendants() {
		time.Sleep(5 * time.Millisecond)
	}
	for _, p := range left {
		f.Leaks = append(f.Leaks, Leak{p.PID, p.Command})
	}
	for _, p := range process.EndAll() {
		f.Stuck = append(f.Stuck, p.Command)
	}
	f.Evidence = b.evidenceFiles()
	return f
}
