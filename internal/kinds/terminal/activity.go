package terminal

import (
	"context"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/host/process"
)

// How long a screen must have been quiet, with none of its processes at work, to count as settled.
const (
	glance   = 10 * time.Millisecond  // the program plainly waits for input
	pause    = 200 * time.Millisecond // it may be asleep, with more to say
	longRest = 500 * time.Millisecond // nothing else says that it has finished drawing
	// busyRest is enough for a program that waits for input while something else is at work.
	busyRest = time.Second
)

// activity is what a terminal's processes are doing.
type activity struct {
	busy     bool
	reading  bool // one waits in a read of the terminal
	lineMode bool // the kernel gathers whole lines, as opposed to the program reading keys
	echoing  bool // the kernel shows what is typed
}

func (t *Terminal) activity() (a activity) {
	if modes, err := unix.IoctlGetTermios(int(t.tty.Fd()), getTermios); err == nil {
		a.lineMode, a.echoing = modes.Lflag&unix.ICANON != 0, modes.Lflag&unix.ECHO != 0
	}
	pids := t.processes()
	// With no process, the program is about to start or its exit about to be reported.
	a.busy = len(pids) == 0
	for _, pid := range pids {
		busy, reading := observe(pid, t.tty.Name())
		a.busy, a.reading = a.busy || busy, a.reading || reading
	}
	return a
}

// processes lists the program and all that it started.
func (t *Terminal) processes() (pids []int) {
	for _, p := range process.Descendants() {
		if p.Parent == t.launcher.PID || slices.Contains(pids, p.Parent) {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

// rest says how long a screen must have been quiet to count as settled.
type rest func(a activity, blank bool) time.Duration

const never = time.Duration(1<<63 - 1)

// toListen is the rest before input. A program that has shown nothing and reads nothing is still starting.
func (t *Terminal) toListen(a activity, blank bool) time.Duration {
	switch {
	case a.reading, !a.lineMode && !blank:
		return glance
	case blank && a.lineMode && !t.spokenTo:
		return never
	}
	return pause
}

func steady(d time.Duration) rest { return func(activity, bool) time.Duration { return d } }

// toDraw is the rest of a program that is only looked at.
func toDraw(a activity, blank bool) time.Duration {
	switch {
	case blank:
		return never
	case a.reading && a.lineMode:
		return 5 * glance
	}
	return longRest
}

// settle waits until the program has exited or rested, or until enough says so of its screen,
// but no longer than bound. It gives the screen then.
func (t *Terminal) settle(ctx context.Context, bound time.Duration, needed rest, enough func(*screen) bool) (*screen, error) {
	deadline := time.Now().Add(bound)
	var now *screen
	var since, quietSince time.Time
	for {
		// The screen is read after the processes, so that it holds what they wrote before they came to rest.
		a, began := t.activity(), time.Now()
		next, err := t.look(now)
		if err != nil {
			return nil, err
		}
		changed := next != now
		if now = next; changed || a.busy {
			since = began
		}
		if changed {
			quietSince = began
		}
		need := needed(a, now.blank())
		rested := began.Sub(since) >= need || need <= glance && began.Sub(quietSince) >= busyRest
		if rested || now.at.exited || changed && enough != nil && enough(now) || ctx.Err() != nil || !time.Now().Before(deadline) {
			return now, nil
		}
		sleep(ctx, min(max(glance/2, time.Since(began), time.Since(since)/4), time.Until(deadline)))
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// resumeOutput undoes a Ctrl-S.
func resumeOutput(tty *os.File) {
	if modes, err := unix.IoctlGetTermios(int(tty.Fd()), getTermios); err == nil && modes.Iflag&unix.IXON != 0 {
		modes.Iflag &^= unix.IXON
		_ = unix.IoctlSetTermios(int(tty.Fd()), setTermios, modes) // it is tried again with the next report
	}
}
