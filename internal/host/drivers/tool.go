package drivers

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// settleLimit bounds a call that must not be cut short by a signal or a step's timeout.
const settleLimit = 2 * time.Minute

// tool is one of the user's programs.
type tool string

func (t tool) run(ctx context.Context, args ...string) (string, error) {
	return t.call(ctx, args, nil)
}

func (t tool) call(ctx context.Context, args []string, stdin io.Reader, held ...*os.File) (string, error) {
	out, err := output(ctx, append([]string{string(t)}, args...), stdin, held...)
	if err != nil {
		err = fmt.Errorf("%s %s: %w", t, args[0], err)
	}
	return out, err
}

// output runs a program in a session of its own: it can neither prompt nor be hit by a Ctrl-C.
// It inherits the held files, and so their locks.
func output(ctx context.Context, argv []string, stdin io.Reader, held ...*os.File) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = stdin, &stdout, &stderr, held
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	switch said := strings.TrimSpace(stderr.String()); {
	case cmd.ProcessState != nil && cmd.ProcessState.Success():
		return strings.TrimSpace(stdout.String()), nil // a daemon of its own may hold the pipes
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case said != "":
		return stdout.String(), complaint(said[max(0, len(said)-2000):])
	}
	return "", err
}

// complaint is what a tool printed as it failed.
type complaint string

func (c complaint) Error() string { return string(c) }

// settled is a context for making or removing something: were the call cut short, nobody would know what is there.
func settled(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), settleLimit)
}

// memo keeps the values that were found, and looks again after a failure.
type memo[T any] struct {
	mu     sync.Mutex
	values map[string]T
}

func (m *memo[T]) get(key string, find func() (T, error)) (T, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if value, found := m.values[key]; found {
		return value, nil
	}
	value, err := find()
	if err == nil {
		if m.values == nil {
			m.values = map[string]T{}
		}
		m.values[key] = value
	}
	return value, err
}

// notAnOption refuses a name that a tool would read as one of its flags.
func notAnOption(what, name string) error {
	if strings.HasPrefix(name, "-") {
		return fmt.Errorf("%q is not %s", name, what)
	}
	return nil
}
