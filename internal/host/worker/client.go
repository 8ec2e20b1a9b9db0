package worker

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/trace"
)

const (
	// cancelTimeout is how long a worker may take to answer a cancel.
	cancelTimeout = 30 * time.Second
	// exitTimeout is how long a worker may take to exit. It may have large trees to remove.
	exitTimeout = 2 * time.Minute
)

// ErrLost means that the worker, or the connection to it, is gone.
var ErrLost = errors.New("lost the worker")

// Client is the runner's end of one worker. It is safe for concurrent use, and makes one call at a time.
type Client struct {
	Hello  Hello
	Remote bool      // the worker does not share the runner's files
	Box    box.Paths // the open box
	Traced bool      // the open box's processes are observed

	hostReads *trace.Tracer // what the runner has read for a traced box in a sandbox

	cmd    *exec.Cmd
	input  *os.File // our end of the worker's stdin
	output *os.File // our end of the worker's stdout
	stderr stderrTail
	exited chan struct{} // closed once cmd has exited

	calling lazy.Mutex // held for the length of a call
	out     frameWriter
	frames  frameReader

	lost     atomic.Bool
	hasHooks atomic.Bool // from the last reply; while false, Check and Failed need no call
}

// Connect starts cmd, which must run `journey __worker` somewhere, and checks its protocol.
// The command gets a session of its own, so that a Ctrl-C leaves it alive for the cleanup.
func Connect(ctx context.Context, cmd *exec.Cmd) (*Client, error) {
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), input.Close())
	}
	c := &Client{
		cmd:    cmd,
		input:  input,
		output: output,
		exited: make(chan struct{}),
		out:    frameWriter{w: input},
		frames: frameReader{r: bufio.NewReader(output)},
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &c.stderr
	cmd.WaitDelay = time.Second
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	}
	err = cmd.Start()
	stdin.Close()
	stdout.Close()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the worker: %w", err), input.Close(), output.Close())
	}
	go func() {
		_ = cmd.Wait() // the outcome is read from ProcessState
		close(c.exited)
	}()
	stop := context.AfterFunc(ctx, c.hangUp)
	err = c.readGreeting()
	if !stop() {
		err = context.Cause(ctx)
	}
	if err != nil {
		c.hangUp()
		c.waitOrKill(2 * time.Second)
		return nil, fmt.Errorf("starting the worker: %w%s", err, &c.stderr)
	}
	return c, nil
}

// readGreeting reads the greeting line and the Hello. It skips what a login shell may print before them.
func (c *Client) readGreeting() error {
	for range 1000 {
		line, err := c.frames.r.ReadSlice('\n')
		if version, found := strings.CutPrefix(string(line), greeting); found {
			version = strings.TrimSpace(version)
			if version != protocol {
				return fmt.Errorf("it speaks protocol %q and this journey speaks %q: use the same version for both", version, protocol)
			}
			return c.receive(nil, &c.Hello, nil)
		}
		_, _ = c.stderr.Write(line)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
	}
	return errors.New("it did not answer")
}

// hangUp closes both pipes. That ends any call, and tells the worker to clean up and exit.
func (c *Client) hangUp() {
	c.lost.Store(true)
	c.input.Close()
	c.output.Close()
}

// waitOrKill waits for the worker's command to exit, and kills it after limit.
func (c *Client) waitOrKill(limit time.Duration) {
	timer := time.AfterFunc(limit, func() { _ = c.cmd.Process.Kill() })
	defer timer.Stop()
	<-c.exited
}

// Close asks the worker to end all that it started, and waits for it.
func (c *Client) Close() error {
	wasLost := c.Lost()
	c.hangUp()
	c.waitOrKill(exitTimeout)
	if !wasLost && !c.cmd.ProcessState.Success() {
		return fmt.Errorf("the worker ended with %v%s", c.cmd.ProcessState, &c.stderr)
	}
	return nil
}

// PID returns the pid of the command that Connect started.
func (c *Client) PID() int { return c.cmd.Process.Pid }

// Lost reports whether the connection has ended, so that no more calls can be made.
func (c *Client) Lost() bool { return c.lost.Load() }

// markLost hangs up and returns an ErrLost. If the worker died, its exit status replaces cause.
func (c *Client) markLost(cause error) error {
	c.hangUp()
	select {
	case <-c.exited:
		if !c.cmd.ProcessState.Success() {
			cause = fmt.Errorf("it ended with %v", c.cmd.ProcessState)
		}
	case <-time.After(time.Second):
	}
	return fmt.Errorf("%w: %w%s", ErrLost, cause, &c.stderr)
}

// stderrTail keeps the last 4 KiB that the worker's command printed, for error messages.
type stderrTail struct {
	mu   sync.Mutex
	text []byte
}

func (t *stderrTail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-4096):]
	return len(p), nil
}

// String returns the text after a colon, to be appended to a message, or "" if there is none.
func (t *stderrTail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if text := strings.TrimSpace(string(t.text)); text != "" {
		return ": " + text
	}
	return ""
}
