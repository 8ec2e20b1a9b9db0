package worker

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
)

// patience is how long a worker may take to answer a cancel, or to exit, before it is given up.
const patience = 30 * time.Second

// ErrLost says that the worker, or the connection to it, is gone.
var ErrLost = errors.New("lost the worker")

// Client is the runner's end of one worker.
type Client struct {
	Hello  Hello
	Remote bool      // it does not share the runner's files
	Box    box.Paths // the open box

	cmd     *exec.Cmd
	input   *os.File
	output  *os.File
	stderr  lastWords
	exited  chan struct{}
	mu      sync.Mutex // one call at a time
	out     frameWriter
	frames  frameReader
	lost    atomic.Bool
	watched atomic.Bool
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
		cmd: cmd, input: input, output: output, exited: make(chan struct{}),
		out: frameWriter{w: input}, frames: frameReader{r: bufio.NewReader(output)},
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdin, stdout, &c.stderr, time.Second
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
		_ = cmd.Wait() // ProcessState has it
		close(c.exited)
	}()
	stop := context.AfterFunc(ctx, c.hangUp)
	err = c.readGreeting()
	if !stop() {
		err = context.Cause(ctx)
	}
	if err != nil {
		c.hangUp()
		c.await(2 * time.Second)
		return nil, fmt.Errorf("starting the worker: %w%s", err, &c.stderr)
	}
	return c, nil
}

// readGreeting passes over what a login shell may print before the worker starts.
func (c *Client) readGreeting() error {
	for range 1000 {
		line, err := c.frames.r.ReadSlice('\n')
		if version, found := strings.CutPrefix(string(line), greeting); found {
			if version = strings.TrimSpace(version); version != protocol {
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

func (c *Client) hangUp() {
	c.lost.Store(true)
	c.input.Close()
	c.output.Close()
}

func (c *Client) await(limit time.Duration) {
	timer := time.AfterFunc(limit, func() { _ = c.cmd.Process.Kill() })
	defer timer.Stop()
	<-c.exited
}

// Close asks the worker to end all that it started, and waits for it.
func (c *Client) Close() error {
	wasLost := c.Lost()
	c.hangUp()
	c.await(4 * patience) // it may have large trees to remove
	if !wasLost && !c.cmd.ProcessState.Success() {
		return fmt.Errorf("the worker ended with %v%s", c.cmd.ProcessState, &c.stderr)
	}
	return nil
}

// Lost says that the client takes no more calls.
func (c *Client) Lost() bool { return c.lost.Load() }

func (c *Client) lose(cause error) error {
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

// exchange lets goroutines send the frames of one call, and none once it is over.
type exchange struct {
	c       *Client
	mu      sync.Mutex
	over    bool
	failure error       // of the runner's own reader
	giveUp  *time.Timer // after a cancel
}

func (e *exchange) send(kind frameType, data []byte) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.over {
		return io.ErrClosedPipe
	}
	return e.c.out.send(kind, data)
}

func (e *exchange) cancel(failure error) {
	giveUp := time.AfterFunc(patience, e.c.hangUp) // before the lock, which a stuck write holds
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.over || e.giveUp != nil {
		giveUp.Stop()
		return
	}
	e.giveUp, e.failure = giveUp, failure
	_ = e.c.out.send(frameCancel) // the reader sees a lost worker
}

func (e *exchange) finish() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.over = true; e.giveUp != nil {
		e.giveUp.Stop()
	}
	return e.failure
}

func (e *exchange) upload(in io.Reader) {
	var sendErr error
	_, err := io.CopyBuffer(chunker(func(data []byte) error {
		sendErr = e.send(frameData, data)
		return sendErr
	}), in, make([]byte, dataChunk))
	if err == nil {
		_ = e.send(frameEnd, nil) // the reader sees a lost worker
	} else if sendErr == nil {
		e.cancel(err)
	}
}

func (c *Client) call(ctx context.Context, name string, request []byte, in io.Reader, out io.Writer, response any) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Lost() {
		return ErrLost
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := c.out.send(frameCall, []byte{byte(len(name))}, []byte(name), request); errors.Is(err, errTooLarge) {
		return err
	} else if err != nil {
		return c.lose(err)
	}
	e := &exchange{c: c}
	if in != nil {
		go e.upload(in)
	}
	if ctx.Done() != nil {
		defer context.AfterFunc(ctx, func() { e.cancel(nil) })()
	}
	// The cancel is sent from elsewhere: the worker may not read it until we have read on.
	err := c.receive(out, response, func() { go e.cancel(nil) })
	if failure := e.finish(); failure != nil {
		return failure
	}
	return err
}

// receive copies data frames to out until the reply comes. It calls enough when out takes no more.
func (c *Client) receive(out io.Writer, response any, enough func()) error {
	var writeErr error
	for {
		kind, data, err := c.frames.next()
		switch {
		case err != nil:
			return c.lose(err)
		case kind == frameData:
			if out != nil && writeErr == nil {
				if _, writeErr = out.Write(data); writeErr != nil {
					enough()
				}
			}
			continue
		case len(data) == 0 || kind != frameReply && kind != frameFailure:
			return c.lose(errors.New("it broke the protocol"))
		}
		c.watched.Store(data[0]&flagWatched != 0)
		if writeErr != nil {
			return writeErr
		}
		if kind == frameFailure {
			return remoteError{string(data[1:]), data[0]}
		}
		return Unmarshal(data[1:], response)
	}
}

// remoteError is an op's, with what errors.Is may ask of it.
type remoteError struct {
	text  string
	flags byte
}

func (e remoteError) Error() string { return e.text }

func (e remoteError) Is(target error) bool {
	return target == result.ErrUnavailable && e.flags&flagUnavailable != 0 || target == fs.ErrNotExist && e.flags&flagNotExist != 0
}

// lastWords keeps the end of what the worker's command printed.
type lastWords struct {
	mu   sync.Mutex
	text []byte
}

func (l *lastWords) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p...)
	l.text = l.text[max(0, len(l.text)-4096):]
	return len(p), nil
}

func (l *lastWords) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if text := strings.TrimSpace(string(l.text)); text != "" {
		return ": " + text
	}
	return ""
}
