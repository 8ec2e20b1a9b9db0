package steps

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/lang/keys"
)

// labName is what a container, a host name and the BOX of a copy all accept.
var labName = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$`)

// lab makes, changes or looks at a second box.
type lab struct {
	Lab     string     `toml:"lab" required:"true" help:"Its name: for on, for copy, and on the network of the row's labs."`
	Action  string     `toml:"action" required:"true" enum:"up,stop,start,status,down,attach" help:"What to do."`
	Driver  string     `toml:"driver" help:"up, attach: local, docker, ssh or lima. Default: docker for attach and with an image, mounts or a command, else the row's own."`
	Image   string     `toml:"image" help:"up: the image, or Lima's template. Default: the one in journey.toml."`
	From    string     `toml:"from" help:"up: the checkpoint that it is forked from."`
	Mounts  []LabMount `toml:"mounts" help:"up: paths of the host to show in it."`
	Command []string   `toml:"command" as:"argv" help:"up: what the container runs each time that it starts. Default: the image's command."`
	Ready   string     `toml:"ready" as:"script" help:"up: a script that is run in it until it exits 0, after up and after each start."`
	Target  string     `toml:"target" help:"attach: the container, the ssh destination or the Lima machine."`
	User    string     `toml:"user" help:"attach: the user that steps run as."`
}

func (l *lab) Validate() error {
	var faults []error
	if !hasPlaceholder(l.Lab) {
		faults = append(faults, l.validName())
	}
	for _, key := range []struct {
		name, actions string
		given         bool
	}{
		{"driver", "up or attach", l.Driver != ""}, {"image", "up", l.Image != ""}, {"from", "up", l.From != ""},
		{"mounts", "up", l.Mounts != nil}, {"command", "up", l.Command != nil}, {"ready", "up", l.Ready != ""},
		{"target", "attach", l.Target != ""}, {"user", "attach", l.User != ""},
	} {
		if key.given && !strings.Contains(key.actions, l.Action) {
			faults = append(faults, keys.Invalid(key.name, "%s goes with the action %s, not %s", key.name, key.actions, l.Action))
		}
	}
	if err := drivers.Known(l.Driver); err != nil && !hasPlaceholder(l.Driver) {
		faults = append(faults, keys.Invalid("driver", "%v", err))
	}
	if l.Action == "attach" && l.Target == "" {
		faults = append(faults, keys.Invalid("action", "attach needs a target: the container or machine to reach"))
	}
	for i, mount := range l.Mounts {
		if !path.IsAbs(mount.To) && !hasPlaceholder(mount.To) {
			faults = append(faults, keys.Invalid(fmt.Sprintf("mounts.%d.to", i), "a mount's to is an absolute path in the lab, and %q is not", mount.To))
		}
	}
	return errors.Join(faults...)
}

func hasPlaceholder(text string) bool { return strings.Contains(text, "{") }

func (l *lab) validName() error {
	if !labName().MatchString(l.Lab) || l.Lab == hostName {
		return keys.Invalid("lab", "%q cannot name a lab: use up to 40 letters, digits, - and _, and not %q", l.Lab, hostName)
	}
	return nil
}

// ForksFrom names the checkpoint that the step needs, if any.
func (l *lab) ForksFrom() string { return l.From }

// Reads lists the mounts, which a checkpoint's lab can see.
func (l *lab) Reads() (paths []string) {
	for _, mount := range l.Mounts {
		if !path.IsAbs(mount.From) && !hasPlaceholder(mount.From) {
			paths = append(paths, "{repo_root}/"+mount.From)
		} else if !ownPath().MatchString(mount.From) {
			paths = append(paths, mount.From)
		}
	}
	return paths
}

func (l *lab) Drive(ctx context.Context, r Runner) (*result.Result, error) {
	if err := l.validName(); err != nil {
		return nil, err
	}
	var state LabState
	var err error
	switch labs := r.Labs(); l.Action {
	case "up":
		state, err = labs.Up(ctx, l.Lab, LabSpec{Driver: l.Driver, Image: l.Image, From: l.From, Mounts: l.Mounts, Command: l.Command, Ready: l.ready(r)})
	case "attach":
		state, err = labs.Attach(ctx, l.Lab, l.Driver, l.Target, l.User)
	case "stop":
		state, err = labs.Stop(ctx, l.Lab)
	case "start":
		state, err = labs.Start(ctx, l.Lab)
	case "status":
		state, err = labs.Status(ctx, l.Lab)
	case "down":
		state, err = labs.Down(ctx, l.Lab)
	}
	command := "lab " + l.Action + " " + l.Lab
	if err != nil {
		return &result.Result{Command: command}, err
	}
	return jsonResult(command, state)
}

// ready gives what waits until the script exits 0 in a lab.
func (l *lab) ready(r Runner) func(context.Context, *worker.Client, map[string]string) error {
	if l.Ready == "" {
		return nil
	}
	return func(ctx context.Context, w *worker.Client, secrets map[string]string) error {
		own, err := r.Box(ctx, "")
		if err != nil {
			return err
		}
		// Its placeholders were replaced before there was a lab, and mean the lab's folders.
		var moved rewrite.Rewriter
		if moved.Path(own.Box.Root, w.Box.Root); own.Box.Stage != "" {
			moved.Path(own.Box.Stage, w.Box.Stage)
		}
		script, last := &shell{Script: moved.String(l.Ready)}, "it did not end"
		for pause := 10 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
			res, err := Run(ctx, script, Request{Type: "shell", ID: "ready", Secrets: secrets}, w, nil)
			if ctx.Err() == nil {
				if err != nil || res.Returncode == 0 {
					return err
				}
				last = strings.TrimSpace(fmt.Sprintf("it exited %d\n%s%s", res.Returncode, res.Stdout.Data, res.Stderr.Data))
			}
			select {
			case <-ctx.Done():
				return fmt.Errorf("lab %s was never ready: %s", l.Lab, last)
			case <-time.After(pause):
			}
		}
	}
}

// Labs are the boxes that a row has beside its own. The engine removes them when the row ends.
type Labs interface {
	// Holds says whether w's box is a lab that the row has brought up or attached.
	Holds(w *worker.Client) bool
	// Spare refuses to let files be brought to w's box, where that is one that a person brought up.
	Spare(w *worker.Client) error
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
	Driver  string // empty: docker with an Image, else the row's
	Image   string
	From    string // a checkpoint
	Mounts  []LabMount
	Command []string
	// Ready, where it is set, waits until the lab can be used. It is told the row's secrets.
	Ready func(ctx context.Context, w *worker.Client, secrets map[string]string) error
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
	Host    string `json:"host"`    // how the row's other labs reach it
	Address string `json:"address"` // a container's, for a box that is not on their network
	Project string `json:"project"`
	Home    string `json:"home"`
}
