package steps

import "context"

// Labs are the boxes that a row has beside its own. The engine removes them when the row ends.
type Labs interface {
	// Up makes a lab, and waits until it is ready.
	Up(ctx context.Context, name string, spec LabSpec) (LabState, error)
	// Attach reaches a guest that someone else made. It is never stopped or removed.
	Attach(ctx context.Context, name, driver, target, user string) (LabState, error)
	// Stop ends a lab's processes and keeps its files.
	Stop(ctx context.Context, name string) (LabState, error)
	// Start starts a stopped lab, and waits until it is ready.
	Start(ctx context.Context, name string) (LabState, error)
	// Status asks the driver how a lab is.
	Status(ctx context.Context, name string) (LabState, error)
	// Down removes a lab, or lets go of an attached one.
	Down(ctx context.Context, name string) (LabState, error)
}

// LabSpec says what a lab is made of.
type LabSpec struct {
	Driver string // empty: docker with an Image, else the row's
	Image  string
	From   string // a checkpoint
	Ready  string // a script that exits 0 once the lab can be used
	Mounts []LabMount
}

// LabMount shows a folder or file of the host in a lab.
type LabMount struct {
	From     string `toml:"from" required:"true" help:"The host's path, under the repository unless absolute."`
	To       string `toml:"to" required:"true" help:"The absolute path in the lab."`
	Writable bool   `toml:"writable" help:"Let the lab change it. By default it is read-only."`
}

// LabState is the json of a lab step.
type LabState struct {
	ID      string `json:"id"`    // the driver's name for it
	State   string `json:"state"` // running, stopped or absent
	Driver  string `json:"driver"`
	Host    string `json:"host"` // how the row's other labs reach it
	Project string `json:"project"`
	Home    string `json:"home"`
}
