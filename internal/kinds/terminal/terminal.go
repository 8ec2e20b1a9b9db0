// Package terminal runs interactive programs on a screen, types into them, and waits for their output.
//
// A [Terminal] plays turns on a device, of which there are two. [Start] gives a pseudo-terminal with an emulator
// in this process. A [Server] gives sessions of a private tmux.
//
// A [Turn] sends input and waits for a pattern, or for a state of the screen. Only new output counts as a match
// of a pattern: matcher rules out what was on the screen before, and echo rules out the terminal's copy of the
// typed text.
//
// The echo is recognised when wrapped, framed, shortened, rendered as Markdown, or copied behind a sign such as >.
// A second copy that a program prints line by line, as cat does, is new output. So is a value that changes in place,
// if the match includes the change. Output that was wiped again still matches, except in a region or under
// synchronised output.
//
// Nothing proves that a program has answered. So that a caller can warn, an [Outcome] has the screen that no answer
// would have left, and a [State] has the echo.
//
// Input is held back until the program looks ready. On Linux, one that only input can wake gets it at once. One with
// timers or threads must first be quiet for 10 ms, or for 200 ms if nothing shows that it reads.
package terminal

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/journey/journey/internal/base/picture"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/kinds/emulator"
)

// Type is the value of TERM for a program that Start runs.
const Type = emulator.Type

// Scrollback is how many lines a terminal keeps above its screen.
const Scrollback = 250_000

// Options describe a terminal to open.
type Options struct {
	Program    Program
	Cols, Rows int
	Recording  io.Writer // receives an asciicast v2 recording; may be nil
	// Stdout and Stderr, if set, get those streams of the program through pipes. Only Start takes them.
	Stdout, Stderr io.Writer
}

// device is a screen and a keyboard, with a program on them. It writes the program's output to a stream.
type device interface {
	// capture reads the screen. It returns last, which may be nil, if nothing has changed since that was captured.
	capture(last *screen) (*screen, error)
	// send gives the program bytes as its input.
	send(ctx context.Context, input string) error
	// press presses keys by their names.
	press(ctx context.Context, keys []string) error
	// typed returns the text that a key adds to a line, and reports whether it does only that.
	typed(key string) (string, bool)
	resize(cols, rows int) error
	// processes returns the pids of the program and its descendants.
	processes() []int
	// end hangs the program up, and waits for it to exit.
	end(req request) error
	close()
}

// refusal is the error of input that the program cannot be given. It fails the turn.
type refusal struct{ error }

// Terminal is one program running on one screen. It is not safe for concurrent use.
type Terminal struct {
	device device
	output *stream
	tty    *os.File
	lost   <-chan struct{} // closed if the device goes away by itself
	// lag is how long input and output may be under way between the program and the device's screen.
	lag time.Duration
	// inspect tells what a process's threads are doing. It is nil on a system that does not say.
	inspect func(pid int, tty string) threads

	matcher *matcher
	unsent  string // what has been typed since the last Enter
	started bool   // a turn or AwaitDrawn has already waited for the program to start
	closed  sync.Once

	echoes []kernelEcho
}

func newTerminal(d device, output *stream, tty *os.File) *Terminal {
	blank := &screen{picture: func() *picture.Picture { return &picture.Picture{} }}
	t := &Terminal{device: d, output: output, tty: tty, inspect: threadInspector(), matcher: newMatcher(blank, newEcho("", false))}
	t.matcher.midLine = false
	return t
}

// State is a snapshot of a terminal.
type State struct {
	Text    string // the screen with its scrollback, and wrapped lines joined
	Picture *picture.Picture
	// Truncated is true if the scrollback has dropped its oldest lines.
	Truncated bool
	// Echoed is the part of Text that is only the terminal's copy of what was typed.
	Echoed string
	// WithEndBlanks is Text with the blanks that the program wrote at the ends of lines, or "" if there are none.
	WithEndBlanks string

	Exited     bool
	NotStarted bool
	Exit       process.Exit
}

// State returns the terminal's current contents, and the program's exit status if it has exited.
func (t *Terminal) State() (State, error) {
	now, err := t.device.capture(nil)
	if err != nil {
		return State{}, err
	}
	s := State{Text: textOf(now.lines), Picture: now.picture(), Truncated: now.truncated, Exited: now.at.exited}
	s.Echoed = t.echoed(now)
	s.WithEndBlanks = t.withEndBlanks(now)
	if s.Exited {
		s.Exit, s.NotStarted = t.exit()
	}
	return s, nil
}

// Exit returns how the program ended, and reports whether it has.
func (t *Terminal) Exit() (process.Exit, bool) {
	if len(t.device.processes()) == 0 { // It has ended, and its status may still be on the way.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		t.Wait(ctx)
	}
	if !t.output.position().exited {
		return process.Exit{}, false
	}
	exit, _ := t.exit()
	return exit, true
}

// exit returns how the program ended, once it has.
func (t *Terminal) exit() (exit process.Exit, notStarted bool) {
	exit = t.output.exit // it no longer changes, so it needs no lock
	if exit.Code != notStartedCode {
		return exit, false
	}
	exit.Code = result.NotFoundCode
	return exit, true
}

// AwaitDrawn waits, for at most bound, until the program has exited or has drawn something and gone quiet. Later
// turns treat everything then on the screen as old output.
func (t *Terminal) AwaitDrawn(ctx context.Context, bound time.Duration) error {
	now, err := t.settle(ctx, bound, t.quietAfterDrawing, nil)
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
	case <-t.lost:
	case <-ctx.Done():
	}
}

// HangUp ends the program as closing its window would, and waits for it to exit. The screen stays readable.
func (t *Terminal) HangUp() error { return t.device.end(hangUp) }

// Kill ends the program and every process that it started. The screen stays readable.
func (t *Terminal) Kill() error { return t.device.end(killAll) }

// Close hangs up the program and removes the terminal. Processes that have detached from it keep running.
func (t *Terminal) Close() { t.closed.Do(t.device.close) }

// StopRecording ends the recording. It cannot be resumed, because a later redraw could show what it was meant
// to leave out.
func (t *Terminal) StopRecording() {
	t.output.mu.Lock()
	defer t.output.mu.Unlock()
	t.output.recorder.out = nil
}
