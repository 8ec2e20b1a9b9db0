package steps

import (
	"context"

	"github.com/journey/journey/internal/host/worker"
)

// Labs manages the boxes that a row has beside its own. The engine implements it,
// and removes the labs when the row ends.
type Labs interface {
	// Holds reports whether w's box is a lab whose guest is removed with it, so that nothing stays there.
	Holds(w *worker.Client) bool
	// Spare returns an error if files must not be copied to w's box, because a person brought it up.
	Spare(w *worker.Client) error
	// Up creates a lab, and waits until it is ready.
	Up(ctx context.Context, name string, spec LabSpec) (LabState, error)
	// Attach connects to a container or machine that someone else created. It is never stopped or removed.
	Attach(ctx context.Context, name, driver, target, user string) (LabState, error)
	// Stop ends a lab's processes and keeps its files.
	Stop(ctx context.Context, name string) (LabState, error)
	// Start starts a stopped lab, and waits until it is ready.
	Start(ctx context.Context, name string) (LabState, error)
	// Status asks the driver for a lab's state.
	Status(ctx context.Context, name string) (LabState, error)
	// Down removes a lab, or disconnects from an attached one.
	Down(ctx context.Context, name string) (LabState, error)
}

// LabStarter is a kind that may boot or shut down a machine, which takes longer than a step's default timeout.
type LabStarter interface {
	// Starts returns the lab that the step starts or stops, or "", and the driver that the step names for it.
	Starts() (lab, driver string)
}

// LabSpec describes a lab to create.
type LabSpec struct {
	Driver  string // if empty, docker when Image is set and otherwise the row's driver
	Image   string
	From    string // the checkpoint to fork
	Mounts  []LabMount
	Command []string
	Publish []int // the TCP ports to be reached from the host
	// Ready, if set, waits until the lab can be used. It gets the row's secrets.
	Ready func(ctx context.Context, w *worker.Client, secrets map[string]string) error
}

// LabMount makes a folder or file of the host visible in a lab.
type LabMount struct {
	From     string `toml:"from" required:"true" help:"The host's path, under the repository unless absolute."`
	To       string `toml:"to" required:"true" help:"The absolute path in the lab."`
	Writable bool   `toml:"writable" help:"Let the lab change it. By default it is read-only."`
}

// LabState describes a lab. A lab step prints it as JSON.
type LabState struct {
	ID      string `json:"id"`    // the driver's name for it
	State   string `json:"state"` // running, stopped or absent
	Driver  string `json:"driver"`
	Host    string `json:"host"`    // its host name for the row's other labs
	Address string `json:"address"` // a container's address, for a box outside the labs' network
	Project string `json:"project"`
	Home    string `json:"home"`
	// Published holds the host's address, such as 127.0.0.1:49153, for each published port.
	// It is a pointer so that states can be compared with ==.
	Published *map[string]string `json:"published,omitempty"`
}
