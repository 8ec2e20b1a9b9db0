package terminal

import (
	"context"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/host/process"
)

// A screen has settled once it has not changed, and its processes have been idle, for one of these times.
const (
	shortQuiet  = 10 * time.Millisecond  // the program is clearly waiting for input
	mediumQuiet = 200 * time.Millisecond // it may be sleeping before it writes more
	longQuiet   = 500 * time.Millisecond // nothing else shows that it has finished drawing
	// busyQuiet applies when the program is waiting for input but another of its processes stays busy.
	busyQuiet = time.Second
)

// activity is what a terminal's processes are doing.
type activity struct {
	busy     bool // a process is running
	reading  bool // a process is blocked reading the terminal
	lineMode bool // the kernel buffers input by line (canonical mode)
	echoing  bool // the kernel shows what is typed
}

func (t *Terminal) activity() (a activity) {
	if modes, err := unix.IoctlGetTermios(int(t.tty.Fd()), getTermios); err == nil {
		a.lineMode = modes.Lflag&unix.ICANON != 0
		a.echoing = modes.Lflag&unix.ECHO != 0
	}
	pids := t.processes()
	// With no process, the program is about to start or its exit about to be reported.
	a.busy = len(pids) == 0
	for _, pid := range pids {
		busy, reading := inspectThreads(pid, t.tty.Name())
		a.busy = a.busy || busy
		a.reading = a.reading || reading
	}
	return a
}

// processes returns the pids of the program and its descendants.
func (t *Terminal) processes() (pids []int) {
	for _, p := range process.Descendants() {
		if p.Parent == t.launcher.PID || slices.Contains(pids, p.Parent) {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

// quietRule returns how long a screen must be quiet to count as settled. blank is true if the screen is empty.
type quietRule func(a activity, blank bool) time.Duration

const never = time.Duration(1<<63 - 1)

// quietBeforeInput is the quietRule to apply before typing. A program that has shown nothing and is not
// reading is still starting.
func (t *Terminal) quietBeforeInput(a activity, blank bool) time.Duration {
	switch {
	case a.reading, !a.lineMode && !blank:
		return shortQuiet
	case blank && a.lineMode && !t.started:
		return never
	}
	return mediumQuiet
}

func fixedQuiet(d time.Duration) quietRule { return func(activity, bool) time.Duration { return d } }

// quietAfterDrawing is the quietRule for a program whose screen is only read.
func quietAfterDrawing(a activity, blank bool) time.Duration {
	switch {
	case blank:
		return never
	case a.reading && a.lineMode:
		return 5 * shortQuiet
	}
	return longQuiet
}

// settle waits until the screen has settled by the rule, the program exits, done returns true, or the limit
// passes. It returns the screen at that moment. done may be nil.
func (t *Terminal) settle(ctx context.Context, limit time.Duration, rule quietRule, done func(*screen) bool) (*screen, error) {
	deadline := time.Now().Add(limit)
	var now *screen
	var idleSince, unchangedSince time.Time
	for {
		// Capture the screen after inspecting the processes, so that it includes all that they wrote before
		// they went idle.
		a := t.activity()
		began := time.Now()
		next, err := t.capture(now)
		if err != nil {
			return nil, err
		}
		changed := next != now
		now = next
		if changed || a.busy {
			idleSince = began
		}
		if changed {
			unchangedSince = began
		}
		need := rule(a, now.blank())
		idle := began.Sub(idleSince) >= need
		readyButBusy := need <= shortQuiet && began.Sub(unchangedSince) >= busyQuiet
		if idle || readyButBusy || now.at.exited {
			return now, nil
		}
		if changed && done != nil && done(now) {
			return now, nil
		}
		if ctx.Err() != nil || !time.Now().Before(deadline) {
			return now, nil
		}
		// Poll less often when a capture is slow, or the screen has been quiet for long.
		interval := max(shortQuiet/2, time.Since(began), time.Since(idleSince)/4)
		sleep(ctx, min(interval, time.Until(deadline)))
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
	modes, err := unix.IoctlGetTermios(int(tty.Fd()), getTermios)
	if err == nil && modes.Iflag&unix.IXON != 0 {
		modes.Iflag &^= unix.IXON
		_ = unix.IoctlSetTermios(int(tty.Fd()), setTermios, modes) // it is tried again with the next report
	}
}
