package drivers

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"

	"github.com/journey/journey/internal/host/worker"
)

// WorkerMode is the argument that makes this binary a worker.
const WorkerMode = "__worker"

// local runs workers as child processes. Its only guest is this machine,
// which is never made, stopped or removed.
type local struct{}

func newLocal(deps) Driver { return local{} }

func (local) Platform(context.Context, string) (string, error) {
	return runtime.GOOS + "/" + runtime.GOARCH, nil
}

func (local) Create(context.Context, Spec) (Guest, error) {
	return Guest{Driver: Local, Foreign: true}, nil
}

func (local) Attach(context.Context, string, string) (Guest, error) {
	return Guest{}, errors.New("the local driver has no guests")
}

func (l local) Worker(ctx context.Context, guest Guest) (*worker.Client, error) {
	cmd, err := l.Command(ctx, guest, false, WorkerMode)
	if err != nil {
		return nil, err
	}
	return worker.Connect(ctx, cmd)
}

func (local) Command(_ context.Context, _ Guest, _ bool, args ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return exec.Command(self, args...), nil
}

func (local) Status(context.Context, Guest) (Status, error) { return Status{State: Running}, nil }
func (local) Stop(context.Context, Guest) error             { return nil }
func (local) Start(context.Context, Guest) error            { return nil }
func (local) Keep(context.Context, Guest, Term) error       { return nil }
func (local) Remove(context.Context, Guest) error           { return nil }
func (local) check(context.Context) error                   { return nil }

func (local) readiness(context.Context) (Readiness, error) { return Readiness{Tried: true}, nil }
