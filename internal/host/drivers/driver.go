// Package drivers starts workers: on this machine, in a sandbox, in a container, over SSH or in a
// Lima machine. The place where a worker runs is called a guest. A driver knows guests,
// never boxes or steps, and runs the user's own docker, ssh or limactl with the user's
// own configuration.
//
// To add a driver, implement Driver in one file and add a row to table.go.
package drivers

import (
	"context"
	"errors"
	"os/exec"

	"github.com/journey/journey/internal/host/sandbox"
	"github.com/journey/journey/internal/host/worker"
)

// Driver makes guests and starts workers in them. It is safe for concurrent use.
type Driver interface {
	// Platform returns a text that identifies guests of that image, for cache keys.
	// An empty image means the configured one.
	Platform(ctx context.Context, image string) (string, error)
	// Create makes a guest and starts it. When it fails it leaves nothing, or names what it left.
	Create(ctx context.Context, spec Spec) (Guest, error)
	// Attach returns a Foreign guest: an existing one, which journey did not make.
	Attach(ctx context.Context, target, user string) (Guest, error)
	// Worker starts a worker in a running guest, and uploads it first where the guest lacks it.
	Worker(ctx context.Context, guest Guest) (*worker.Client, error)
	// Command returns a command that runs the guest's journey with args, with a terminal if asked.
	Command(ctx context.Context, guest Guest, terminal bool, args ...string) (*exec.Cmd, error)
	// Stop ends a guest's processes and keeps its files.
	Stop(ctx context.Context, guest Guest) error
	// Start starts a stopped guest. One that runs is no error.
	Start(ctx context.Context, guest Guest) error
	// Status returns a guest's state and address.
	Status(ctx context.Context, guest Guest) (Status, error)
	// Keep lets a guest outlive this run.
	Keep(ctx context.Context, guest Guest, term Term) error
	// Remove removes a guest that has our label, also once ctx has ended. One that is gone is no error.
	// From a Foreign guest it removes only what was uploaded.
	Remove(ctx context.Context, guest Guest) error

	// check returns an error if this machine lacks the driver's tools.
	check(ctx context.Context) error
	// readiness returns what more is known once check has passed.
	readiness(ctx context.Context) (Readiness, error)
}

// lister is a driver that makes guests, which a killed run may leave behind.
type lister interface {
	Driver
	// list returns the guests that have our label.
	list(ctx context.Context) ([]labelledGuest, error)
}

// closer is a driver that holds connections until the run ends.
type closer interface{ close() }

// ErrNotRemoved marks a removal that failed.
var ErrNotRemoved = errors.New("is left")

// Networker is a driver whose guests can share a private network. Remove removes one.
type Networker interface {
	// Network makes a network.
	Network(ctx context.Context) (Guest, error)
	// Join puts a running guest on a network, under a name.
	Join(ctx context.Context, network, guest Guest, name string) error
}

// Guest is a container, a machine or a network. It can be stored, and used by a later run.
type Guest struct {
	Driver string `json:"driver"`
	ID     string `json:"id"`
	User   string `json:"user,omitempty"`
	// Foreign means that journey did not make it, and must not stop or remove it.
	Foreign bool `json:"foreign,omitempty"`
	// Dir is the guest's folder for what we upload.
	Dir string `json:"dir,omitempty"`
	// Network means that it is a network, made by a Networker.
	Network bool `json:"network,omitempty"`

	// Walls is set for a sandbox. Beside is then the pid of another sandbox's worker, whose network
	// Worker joins, and Box the id of the box that Command runs in.
	Walls  *sandbox.Plan `json:"-"`
	Beside int           `json:"-"`
	Box    string        `json:"-"`
}

// Spec is a guest to make.
type Spec struct {
	Image string // or Lima's template; empty is the configured one
	// Run is the folder of the run that wants it, if there is one.
	Run string
	// Lab is its name among the row's labs. A lab runs its image's own command; a box does not.
	Lab     string
	Command []string // in place of the image's
	Mounts  []Mount
	Publish []int // TCP ports to be reached from the host
	Network Guest
	Sandbox SandboxSpec
}

// Mount makes a path of the host visible in a guest.
type Mount struct {
	From, To string
	Writable bool
}

// The states of a guest.
const (
	Running = "running"
	Stopped = "stopped"
	Absent  = "absent"
)

// Status is a guest as its driver sees it.
type Status struct {
	State   string
	Host    string // how other guests reach it, where that is not its lab's name
	Address string
	// Published holds the host's address for each port of Spec.Publish.
	Published map[string]string
	InUse     bool // by another run, which made it and is alive
}

// Term says how long a guest that outlives its run is spared by sweeps.
type Term string

// The terms of a kept guest.
const (
	WithRun   Term = "kept" // until the folder of its Spec.Run goes
	UntilDown Term = "up"   // until a person runs `journey down`
)

// labelledGuest is a guest that has our label.
type labelledGuest struct {
	Guest
	label label
	term  Term // empty if it was never kept
}
