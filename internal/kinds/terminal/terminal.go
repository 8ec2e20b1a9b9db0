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

// Type is the TERM that suits a terminal. More systems know it than tmux-256color.
const Type = "screen-256color"

// Options describe a terminal to open.
type Options struct {
	Program    Program
	Cols, Rows int
	Recording  io.Writer // takes asciicast v2; may be nil
}

// Terminal is one program on one screen. It serves one caller at a time.
type Terminal struct {
	client   *client
	output   *stream
	tty      *os.File
	launcher process.Info
	orders   *os.File
	encoder  *gob.Encoder

	watch    *watch
	spokenTo bool // a turn has been played
	closed   sync.Once
}

func (t *Terminal) begin(pid, tty string, program Program) (err error) {
	number, _ := strconv.Atoi(pid)
	launcher, found := process.Inspect(number)
	if !found {
		return errGone
	}
	t.launcher, t.watch, t.encoder = launcher, newWatch(&screen{}, newEcho("", false)), gob.NewEncoder(t.orders)
	t.watch.midLine = false
	if t.tty, err = os.OpenFile(tty, os.O_RDWR|syscall.O_NOCTTY, 0); err != nil {
		return err
	}
	_ = t.orders.SetWriteDeadline(time.Now().Add(patience)) // not every system has deadlines for a named pipe
	defer func() { _ = t.orders.SetWriteDeadline(time.Time{}) }()
	return t.encoder.Encode(program)
}

// State is a terminal at one moment.
type State struct {
	Text string // the screen with its scrollback
	View string // the screen alone
	// Cut says that the scrollback has lost its oldest lines.
	Cut bool

	Exited     bool
	NotStarted bool
	Exit       process.Exit
}

// State reads the terminal.
func (t *Terminal) State() (State, error) {
	now, err := t.look(nil)
	if err != nil {
		return State{}, err
	}
	return t.stateOf(now), nil
}

func (t *Terminal) stateOf(now *screen) State {
	s := State{Text: textOf(now.lines), View: textOf(now.lines[now.above:]), Exited: now.at.exited}
	s.Cut = now.full && int64(len(now.lines)+len(now.covered)+1) < now.at.lines
	if s.Exited {
		s.Exit = t.output.exit // never written again
		if s.NotStarted = s.Exit.Code == notStarted; s.NotStarted {
			s.Exit.Code = result.NotFoundCode
		}
	}
	return s
}

// Draw waits until the program has exited, or has drawn something and rested, but no longer than bound.
// All that the screen then holds is old for later turns.
func (t *Terminal) Draw(ctx context.Context, bound time.Duration) error {
	now, err := t.settle(ctx, bound, toDraw, nil)
	if err == nil {
		t.watch, t.spokenTo = newWatch(now, t.watch.echo), true
		t.watch.echo.passed()
	}
	return err
}

// Rest lets the program finish what it is writing, or an exit that is under way, but no longer than bound.
func (t *Terminal) Rest(ctx context.Context, bound time.Duration) error {
	_, err := t.settle(ctx, bound, t.toListen, nil)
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

// HangUp ends the program as closing its window would, and waits for that. The screen stays.
func (t *Terminal) HangUp() error { return t.order(hangUp) }

// Kill ends the program and all that it started. The screen stays.
func (t *Terminal) Kill() error { return t.order(endAll) }

func (t *Terminal) order(o order) error {
	if err := t.encoder.Encode(o); err != nil {
		return fmt.Errorf("ending the terminal's program: %w", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for t.Wait(ctx); o == endAll && len(t.processes()) > 0 && ctx.Err() == nil; {
		sleep(ctx, glance)
	}
	return nil
}

// Close hangs the program up, and removes the terminal. What has detached itself lives on.
func (t *Terminal) Close() {
	t.closed.Do(func() {
		t.orders.Close()
		for began := time.Now(); t.launcher.PID != 0 && t.launcher.Alive(); time.Sleep(time.Millisecond) {
			// A launcher that has not opened the pipe yet will never see it close.
			if time.Since(began) > 3*hangUpGrace {
				process.EndRecorded([]process.Info{t.launcher})
				break
			}
		}
		t.tty.Close()
		if t.client != nil {
			t.client.close()
		}
	})
}

// StopRecording ends the recording for good, since a redraw could show again what comes next.
func (t *Terminal) StopRecording() {
	t.output.mu.Lock()
	defer t.output.mu.Unlock()
	t.output.recorder.out = nil
}
