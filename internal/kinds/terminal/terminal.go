package terminal

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/process"
)

// Type is the value of TERM for programs in a terminal. More systems know it than tmux-256color.
const Type = "screen-256color"

// Options describe a terminal to open.
type Options struct {
	Program    Program
	Cols, Rows int
	Recording  io.Writer // receives an asciicast v2 recording; may be nil
}

// Terminal is one program running on one screen. It is not safe for concurrent use.
type Terminal struct {
	client   *client
	output   *stream
	tty      *os.File
	launcher process.Info
	requests *os.File     // the named pipe to the launcher
	encoder  *gob.Encoder // writes to that pipe

	matcher *matcher
	started bool // a turn or AwaitDrawn has already waited for the program to start
	closed  sync.Once
}

// startProgram sends the program to the launcher, whose pid and terminal device tmux has reported.
func (t *Terminal) startProgram(pid, tty string, program Program) (err error) {
	number, _ := strconv.Atoi(pid)
	launcher, found := process.Inspect(number)
	if !found {
		return errGone
	}
	t.launcher = launcher
	t.encoder = gob.NewEncoder(t.requests)
	t.matcher = newMatcher(&screen{}, newEcho("", false))
	t.matcher.midLine = false
	t.tty, err = os.OpenFile(tty, os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		return err
	}
	_ = t.requests.SetWriteDeadline(time.Now().Add(tmuxTimeout)) // not every system has deadlines for a named pipe
	defer func() { _ = t.requests.SetWriteDeadline(time.Time{}) }()
	return t.encoder.Encode(program)
}

// State is a snapshot of a terminal.
type State struct {
	Text string // the screen with its scrollback
	View string // the screen alone
	// Truncated is true if the scrollback has dropped its oldest lines.
	Truncated bool

	Exited     bool
	NotStarted bool
	Exit       process.Exit
}

// State returns the terminal's current contents, and the program's exit status if it has exited.
func (t *Terminal) State() (State, error) {
	now, err := t.capture(nil)
	if err != nil {
		return State{}, err
	}
	return t.stateOf(now), nil
}

func (t *Terminal) stateOf(now *screen) State {
	s := State{Text: textOf(now.lines), View: textOf(now.lines[now.viewStart:]), Exited: now.at.exited}
	s.Truncated = now.scrollbackFull && int64(len(now.lines)+len(now.normal)+1) < now.at.lines
	if s.Exited {
		s.Exit = t.output.exit // it no longer changes, so it needs no lock
		s.NotStarted = s.Exit.Code == notStartedCode
		if s.NotStarted {
			s.Exit.Code = result.NotFoundCode
		}
	}
	return s
}

// AwaitDrawn waits, for at most bound, until the program has exited or has drawn something and gone quiet. Later
// turns treat everything then on the screen as old output.
func (t *Terminal) AwaitDrawn(ctx context.Context, bound time.Duration) error {
	now, err := t.settle(ctx, bound, quietAfterDrawing, nil)
	if err != nil {
		return err
	}
	t.started = true
	t.matcher = newMatcher(now, t.matcher.echo)
	t.matcher.echo.markConsumed()
	return nil
}

// AwaitQuiet waits, for at most bound, until the program has finished writing or has exited.
func (t *Terminal) AwaitQuiet(ctx context.Context, bound time.Duration) error {
	_, err := t.settle(ctx, bound, t.quietBeforeInput, nil)
	return err
}

// Wait waits until the program exits, or ctx ends.
func (t *Terminal) Wait(ctx context.Context) {
	select {
	case <-t.output.exited:
	case <-t.client.done:
	case <-ctx.Done():
	}
}

// HangUp ends the program as closing its window would, and waits for it to exit. The screen stays readable.
func (t *Terminal) HangUp() error { return t.sendRequest(hangUp) }

// Kill ends the program and every process that it started. The screen stays readable.
func (t *Terminal) Kill() error { return t.sendRequest(killAll) }

// sendRequest sends a request to the launcher, and waits until it has been carried out.
func (t *Terminal) sendRequest(req request) error {
	if err := t.encoder.Encode(req); err != nil {
		return fmt.Errorf("ending the terminal's program: %w", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), tmuxTimeout)
	defer cancel()
	t.Wait(ctx)
	for req == killAll && len(t.processes()) > 0 && ctx.Err() == nil {
		sleep(ctx, shortQuiet)
	}
	return nil
}

// Close hangs up the program and removes the terminal. Processes that have detached from it keep running.
func (t *Terminal) Close() {
	t.closed.Do(func() {
		t.requests.Close()
		began := time.Now()
		for t.launcher.PID != 0 && t.launcher.Alive() {
			// A launcher that has not opened the pipe yet will never see it close.
			if time.Since(began) > 3*hangUpGrace {
				process.EndRecorded([]process.Info{t.launcher})
				break
			}
			time.Sleep(time.Millisecond)
		}
		t.tty.Close()
		if t.client != nil {
			t.client.close()
		}
	})
}

// StopRecording ends the recording. It cannot be resumed, because a later redraw could show what it was meant
// to leave out.
func (t *Terminal) StopRecording() {
	t.output.mu.Lock()
	defer t.output.mu.Unlock()
	t.output.recorder.out = nil
}
