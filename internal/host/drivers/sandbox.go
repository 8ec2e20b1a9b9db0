package drivers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os/exec"
	"sync"

	"github.com/journey/journey/internal/base/platform"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/sandbox"
	"github.com/journey/journey/internal/host/worker"
)

// HostNetwork is the value of a network key that opens the sandbox's network.
const HostNetwork = "host"

// SandboxSpec is the part of a Spec that only the sandbox driver uses.
type SandboxSpec struct {
	Network string   // overrides the configured one
	Boxes   string   // the folder of boxes, if it is not the usual one
	State   string   // the folder of snapshots and stages
	Needed  []string // paths that the boxes must be able to read, besides the repository
}

// sandboxDriver runs each worker in namespaces of its own, on this machine. Its guest is
// only a plan of those, so like the local driver it has nothing to stop or remove.
type sandboxDriver struct {
	local
	config   SandboxConfig
	repoRoot string
	probe    func() error // tries once to make a sandbox
}

func newSandbox(d deps) Driver {
	return &sandboxDriver{config: d.config.Sandbox, repoRoot: d.repoRoot, probe: sync.OnceValue(probeSandbox)}
}

func probeSandbox() error {
	dir, err := box.Dir()
	if err != nil {
		return err
	}
	return sandbox.Probe(dir)
}

// Platform differs from the local driver's, since a state that holds its path is valid only at that path.
// It covers the walls, which decide what a build can see.
func (s *sandboxDriver) Platform(ctx context.Context, image string) (string, error) {
	platform, err := s.local.Platform(ctx, image)
	platform += " " + Sandbox
	if c := s.config; len(c.Hidden)+len(c.Writable) > 0 || c.Network == HostNetwork {
		platform += fmt.Sprintf(" %.4x", sha256.Sum256(fmt.Appendf(nil, "%q", c)))
	}
	return platform, err
}

func (s *sandboxDriver) Create(_ context.Context, spec Spec) (guest Guest, err error) {
	own := spec.Sandbox
	if own.Boxes == "" {
		if own.Boxes, err = box.Dir(); err != nil {
			return Guest{}, err
		}
	}
	plan, err := sandbox.NewPlan(sandbox.Settings{
		Writable:    s.config.Writable,
		Hidden:      s.config.Hidden,
		HostNetwork: cmp.Or(own.Network, s.config.Network) == HostNetwork,
		RepoRoot:    s.repoRoot,
		Needed:      own.Needed,
		Boxes:       own.Boxes,
		State:       own.State,
	})
	return Guest{Driver: Sandbox, Foreign: true, Walls: plan}, err
}

func (*sandboxDriver) Attach(context.Context, string, string) (Guest, error) {
	return Guest{}, errors.New("the sandbox driver has no guests")
}

func (s *sandboxDriver) Worker(ctx context.Context, guest Guest) (*worker.Client, error) {
	start := sandbox.Command
	if guest.Beside != 0 {
		start = sandbox.Launcher
	}
	cmd, err := start(sandbox.Job{Plan: guest.Walls, Args: []string{WorkerMode}, Beside: guest.Beside})
	if err != nil {
		return nil, result.Unavailable(err)
	}
	client, err := worker.Connect(ctx, cmd)
	// Probing only after a failure spares every other run the time.
	if err != nil && ctx.Err() == nil && s.probe() != nil {
		return nil, result.Unavailable(s.probe())
	}
	return client, err
}

func (*sandboxDriver) Command(_ context.Context, guest Guest, _ bool, args ...string) (*exec.Cmd, error) {
	return sandbox.Launcher(sandbox.Job{Plan: guest.Walls, Args: args, Box: guest.Box})
}

func (s *sandboxDriver) check(context.Context) error {
	if !platform.Current().Namespaces {
		return s.probe()
	}
	return nil
}

func (s *sandboxDriver) readiness(context.Context) (Readiness, error) {
	return Readiness{Tried: true, Detail: "its namespaces were made"}, s.probe()
}
