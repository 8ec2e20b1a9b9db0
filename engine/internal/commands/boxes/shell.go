package boxes

import (
	"context"
	"io"
	"maps"
	"syscall"

	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
)

// Terminal is what a shell reads from and writes to.
type Terminal struct {
	In       io.Reader
	Out, Err io.Writer
	TTY      bool
	Type     string // the value of TERM
}

// Shell runs argv, or a shell if argv is empty, in a box with the box's environment. It returns
// what it ran and the exit code. If term is nil, it runs nothing and returns what it would run.
// A person's terminal cannot be masked, so the secrets are left out of the environment.
func Shell(ctx context.Context, s *run.Session, b *pool.Record, argv []string, term *Terminal) (shell box.Shell, code int, err error) {
	env := map[string]string{}
	maps.Copy(env, recordedEnv(s, b))
	if term != nil && term.TTY && term.Type != "" {
		env["TERM"] = term.Type
	}
	err = withBox(ctx, s, b, func(e *row.Execution) error {
		prepared, err := run.PrepareShell(ctx, e, argv, env)
		shell = prepared.Shell
		if err != nil || term == nil {
			return err
		}
		code, err = runShell(ctx, e, prepared.Path, term)
		return err
	})
	return shell, code, err
}

// runShell runs the shell that was prepared at path, and returns its exit code.
func runShell(ctx context.Context, e *row.Execution, path string, term *Terminal) (int, error) {
	cmd, err := e.Command(term.TTY, box.ShellMode, path)
	if err != nil {
		return 0, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = term.In, term.Out, term.Err
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	stop := context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })
	defer stop()
	err = cmd.Wait()
	if cmd.ProcessState == nil {
		return 0, err
	}
	return process.Code(cmd.ProcessState), nil
}
