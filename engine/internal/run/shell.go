package run

import (
	"context"

	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
)

type shellRequest struct {
	Argv []string
	Env  map[string]string
}

// PreparedShell is a command that a person is about to run in a box. Path is the argument of box.ShellMode.
type PreparedShell struct {
	Shell box.Shell
	Path  string
}

var shellOp = worker.InBox("shell", func(_ context.Context, b *box.Box, req shellRequest) (PreparedShell, error) {
	shell, path, err := b.PrepareShell(req.Argv, req.Env)
	return PreparedShell{Shell: shell, Path: path}, err
})

// PrepareShell readies argv, or a shell if argv is empty, to run in e's box with env added to its environment.
func PrepareShell(ctx context.Context, e *row.Execution, argv []string, env map[string]string) (PreparedShell, error) {
	return shellOp.Call(ctx, e.Worker(), shellRequest{Argv: argv, Env: env})
}
