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

// labName matches the names that are valid for a container, as a host name, and in BOX:PATH.
var labName = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$`)

// labStep manages a lab, which is a second box beside the row's own.
type labStep struct {
	Lab     string     `toml:"lab" required:"true" help:"Its name: for on, for copy, and on the network of the row's labs."`
	Action  string     `toml:"action" required:"true" enum:"up,stop,start,status,down,attach" help:"What to do."`
	Driver  string     `toml:"driver" help:"up, attach: local, sandbox, docker, ssh or lima. Default: docker for attach and with an image, mounts, a command or publish, else the row's own."`
	Image   string     `toml:"image" help:"up: the image, or Lima's template. Default: the one in journey.toml."`
	From    string     `toml:"from" help:"up: the checkpoint that it is forked from."`
	Mounts  []LabMount `toml:"mounts" help:"up: paths of the host to show in it."`
	Command []string   `toml:"command" as:"argv" help:"up: what the container runs each time that it starts. Default: the image's command."`
	Publish []int      `toml:"publish" help:"up: TCP ports of the container to be reached from the host, at the addresses in json.published."`
	Ready   string     `toml:"ready" as:"script" operand:"true" help:"up: a script that is run in it until it exits 0, after up and after each start."`
	Target  string     `toml:"target" help:"attach: the container, the ssh destination or the Lima machine."`
	User    string     `toml:"user" help:"attach: the user that steps run as."`
}

func (s *labStep) Validate() error {
	var errs []error
	if !hasPlaceholder(s.Lab) {
		errs = append(errs, s.validateName())
	}
	for _, key := range []struct {
		name, actions string
		given         bool
	}{
		{"driver", "up or attach", s.Driver != ""},
		{"image", "up", s.Image != ""},
		{"from", "up", s.From != ""},
		{"mounts", "up", s.Mounts != nil},
		{"command", "up", s.Command != nil},
		{"publish", "up", s.Publish != nil},
		{"ready", "up", s.Ready != ""},
		{"target", "attach", s.Target != ""},
		{"user", "attach", s.User != ""},
	} {
		if key.given && !strings.Contains(key.actions, s.Action) {
			errs = append(errs, keys.Invalid(key.name, "%s goes with the action %s, not %s", key.name, key.actions, s.Action))
		}
	}
	if err := drivers.CheckName(s.Driver); err != nil && !hasPlaceholder(s.Driver) {
		errs = append(errs, keys.Invalid("driver", "%v", err))
	}
	if s.Action == "attach" && s.Target == "" {
		errs = append(errs, keys.Invalid("action", "attach needs a target: the container or machine to reach"))
	}
	for i, port := range s.Publish {
		if port < 1 || port > 65535 {
			errs = append(errs, keys.Invalid(fmt.Sprintf("publish.%d", i), "%d is not a port: give the one that the lab listens on, from 1 to 65535", port))
		}
	}
	for i, mount := range s.Mounts {
		if !path.IsAbs(mount.To) && !hasPlaceholder(mount.To) {
			errs = append(errs, keys.Invalid(fmt.Sprintf("mounts.%d.to", i), "a mount's to is an absolute path in the lab, and %q is not", mount.To))
		}
	}
	return errors.Join(errs...)
}

func (s *labStep) validateName() error {
	if !labName().MatchString(s.Lab) || s.Lab == hostName {
		return keys.Invalid("lab", "%q cannot name a lab: use up to 40 letters, digits, - and _, and not %q", s.Lab, hostName)
	}
	return nil
}

// ForksFrom returns the checkpoint that the lab is forked from, if any.
func (s *labStep) ForksFrom() string { return s.From }

// Starts implements LabStarter.
func (s *labStep) Starts() (lab, driver string) {
	if s.Action != "up" && s.Action != "start" && s.Action != "stop" {
		return "", ""
	}
	return s.Lab, s.driver()
}

// driver returns the driver that the keys of up ask for, or "" for the row's own.
func (s *labStep) driver() string {
	needsContainer := s.Image != "" || len(s.Mounts) > 0 || len(s.Command) > 0 || len(s.Publish) > 0
	if s.Driver == "" && needsContainer {
		return drivers.Docker
	}
	return s.Driver
}

// Reads returns the mounted paths of the host, because a checkpoint's lab can read them.
func (s *labStep) Reads() (paths []string) {
	for _, mount := range s.Mounts {
		if !path.IsAbs(mount.From) && !hasPlaceholder(mount.From) {
			paths = append(paths, "{repo_root}/"+mount.From)
		} else if !boxPath().MatchString(mount.From) {
			paths = append(paths, mount.From)
		}
	}
	return paths
}

func (s *labStep) Drive(ctx context.Context, r Runner) (*result.Result, error) {
	if err := s.validateName(); err != nil {
		return nil, err
	}
	var state LabState
	var err error
	labs := r.Labs()
	switch s.Action {
	case "up":
		state, err = labs.Up(ctx, s.Lab, s.spec(r))
	case "attach":
		state, err = labs.Attach(ctx, s.Lab, s.Driver, s.Target, s.User)
	case "stop":
		state, err = labs.Stop(ctx, s.Lab)
	case "start":
		state, err = labs.Start(ctx, s.Lab)
	case "status":
		state, err = labs.Status(ctx, s.Lab)
	case "down":
		state, err = labs.Down(ctx, s.Lab)
	}
	command := "lab " + s.Action + " " + s.Lab
	if err != nil {
		return &result.Result{Command: command}, err
	}
	return jsonResult(command, state)
}

// spec describes the lab that the action up creates.
func (s *labStep) spec(r Runner) LabSpec {
	spec := LabSpec{Driver: s.driver(), Image: s.Image, From: s.From, Mounts: s.Mounts, Command: s.Command, Publish: s.Publish}
	if s.Ready != "" {
		spec.Ready = func(ctx context.Context, lab *worker.Client, secrets map[string]string) error {
			return s.waitUntilReady(ctx, r, lab, secrets)
		}
	}
	return spec
}

// waitUntilReady runs the ready script in the lab until it exits 0 or ctx ends.
func (s *labStep) waitUntilReady(ctx context.Context, r Runner, lab *worker.Client, secrets map[string]string) error {
	own, err := r.Box(ctx, "")
	if err != nil {
		return err
	}
	// The script's placeholders were replaced before the lab existed, with the folders
	// of the step's own box. They mean the lab's folders.
	var toLab rewrite.Rewriter
	toLab.Path(own.Box.Root, lab.Box.Root)
	if own.Box.Stage != "" {
		toLab.Path(own.Box.Stage, lab.Box.Stage)
	}
	script := &shellStep{Script: toLab.String(s.Ready)}
	lastFailure := "it did not end"
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		res, err := Run(ctx, script, Request{Type: "shell", ID: "ready", Secrets: secrets}, lab, nil)
		if ctx.Err() == nil {
			if err != nil {
				return err
			}
			if res.Returncode == 0 {
				return nil
			}
			lastFailure = strings.TrimSpace(fmt.Sprintf("it exited %d\n%s%s", res.Returncode, res.Stdout.Data, res.Stderr.Data))
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("lab %s was never ready: %s", s.Lab, lastFailure)
		case <-time.After(pause):
		}
	}
}

func (*labStep) Collects() (stdout, stderr bool) { return true, false }
