package drivers

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// uninterruptedLimit bounds a call that must not be cut short by a signal or a step's timeout.
const uninterruptedLimit = 2 * time.Minute

// tool is the name of a program that a driver runs, such as docker.
type tool string

// run runs the tool, and returns its standard output.
func (t tool) run(ctx context.Context, args ...string) (string, error) {
	return t.runWith(ctx, args, nil)
}

// runWith is run with standard input, and with files for the tool to inherit.
func (t tool) runWith(ctx context.Context, args []string, stdin io.Reader, inherit ...*os.File) (string, error) {
	out, err := runProgram(ctx, append([]string{string(t)}, args...), stdin, inherit...)
	if err != nil {
		err = fmt.Errorf("%s %s: %w", t, args[0], err)
	}
	return out, err
}

// runProgram runs argv and returns its standard output. The program gets a session of its
// own, so it can neither prompt nor be hit by a Ctrl-C. The files in inherit stay open
// in it, so their locks last until it exits, even if journey is killed.
func runProgram(ctx context.Context, argv []string, stdin io.Reader, inherit ...*os.File) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	cmd.ExtraFiles = inherit
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	message := strings.TrimSpace(stderr.String())
	switch {
	case cmd.ProcessState != nil && cmd.ProcessState.Success():
		// err may still be set, if the program started a daemon that holds the pipes open.
		return strings.TrimSpace(stdout.String()), nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case message != "":
		return stdout.String(), toolError(message[max(0, len(message)-2000):])
	}
	return "", err
}

// toolError is the end of what a failed program printed on standard error.
type toolError string

func (e toolError) Error() string { return string(e) }

// uninterrupted returns a context that outlasts ctx, for a call that makes or removes something.
// If such a call were cut short, nobody would know what is there.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), uninterruptedLimit)
}

// rejectFlagLike returns an error for a name that a tool would read as one of its flags.
func rejectFlagLike(what, name string) error {
	if strings.HasPrefix(name, "-") {
		return fmt.Errorf("%q is not %s", name, what)
	}
	return nil
}
