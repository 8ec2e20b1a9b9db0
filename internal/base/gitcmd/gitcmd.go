// Package gitcmd runs the user's git.
package gitcmd

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// Command prepares git to run in dir. It takes no optional lock, so a question never blocks the user's own git.
func Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-C", dir}, args...)...)
}

// Output runs git in dir and returns its standard output. An error includes what git said.
func Output(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := Command(ctx, dir, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = &failure{said: strings.TrimSpace(string(exit.Stderr)), exit: exit}
	}
	if err != nil {
		return string(out), fmt.Errorf("git %s: %w", args[0], err)
	}
	return string(out), nil
}

// failure shows git's own message, and keeps its exit status for errors.As.
type failure struct {
	said string
	exit *exec.ExitError
}

func (f *failure) Error() string { return f.said }

func (f *failure) Unwrap() error { return f.exit }
