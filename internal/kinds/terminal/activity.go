package terminal

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A screen has settled once it has not changed, and its processes have been idle, for one of these times.
// A program that only input can wake needs none of them.
const (
	shortQuiet  = 10 * time.Millisecond  // the program is clearly waiting for input
	mediumQuiet = 200 * time.Millisecond // it may be sleeping before it writes more
	longQuiet   = 500 * time.Millisecond // nothing else shows that it has finished drawing
	// busyQuiet applies when the program is waiting for input but another of its processes stays busy.
	busyQuiet = time.Second
)

// firstLook is the shortest time between two looks at busy processes. No event says that one has gone idle.
const firstLook = 250 * time.Microsecond

// threads is what the threads of some processes are doing.
type threads struct {
	busy    bool // one is running
	reading bool // one is blocked reading the terminal
	timed   bool // one may wake by itself
}

// activity is what a terminal's processes are doing.
type activity struct {
	threads
	waiting  bool // they have read all input, and only more input can wake them
	lineMode bool // the kernel buffers input by line (canonical mode)
	echoing  bool // the kernel shows what is typed
}

func (t *Terminal) activity() (a activity) {
	// This comes first, because it also makes the kernel deliver input that is under way, and wake its reader.
	unread := hasUnreadInput(t.tty)
	pids := t.device.processes()
	// With no process, the program is about to start or its exit about to be reported.
	a.busy = len(pids) == 0
	a.timed = t.inspect == nil
	for i := 0; i < len(pids) && t.inspect != nil; i++ {
		found := t.inspect(pids[i], t.tty.Name())
		a.threads = threads{busy: a.busy || found.busy, reading: a.reading || found.reading, timed: a.timed || found.timed}
	}
	if modes, err := unix.IoctlGetTermios(int(t.tty.Fd()), getTermios); err == nil {
		a.lineMode = modes.Lflag&unix.ICANON != 0
		a.echoing = modes.Lflag&unix.ECHO != 0
	}
	a.waiting = !a.busy && !a.timed && !unread && (a.reading || !a.lineMode)
	return a
}

// hasUnreadInput reports whether a read of the terminal would return at once.
func hasUnreadInput(tty *os.File) bool {
	// macOS cannot poll a terminal.
	var set unix.FdSet
	fd := int(tty.Fd())
	if fd >= unix.FD_SETSIZE || fd < 0 {
		return true
	}
	set.Set(fd)
	ready, err := unix.Select(fd+1, &set, nil, nil, &unix.Timeval{})
	return err != nil || ready > 0
}

// awaitRead waits briefly for the program to read its input, and reports whether it has.
func awaitRead(ctx context.Context, tty *os.File) bool {
	for pause := firstLook; hasUnreadInput(tty); pause *= 2 {
		if pause > mediumQuiet || ctx.Err() != nil {
			return false
		}
		sleep(ctx, pause)
	}
	return true
}

// quietRule returns how long a screen must be quiet to count as settled. blank is true if the screen is empty.
type quietRule func(a activity, blank bool) time.Duration

const never = time.Duration(1<<63 - 1)

// quietBeforeInput is the quietRule to apply before typing. A program that has shown nothing and is not
// reading is still starting.
func (t *Terminal) quietBeforeInput(a activity, blank bool) time.Duration {
	starting := blank && a.lineMode && !t.started
	switch {
	case a.waiting && (a.reading || !blank):
		return t.lag
	case a.reading, !a.lineMode && !blank:
		return shortQuiet
	case starting && t.inspect == nil: // It may be reading, for all that this system says.
		return longQuiet
	case starting:
		return never
	}
	return mediumQuiet
}

// quietFor returns the quietRule that asks for d, unless the program is known to have dealt with its input.
func (t *Terminal) quietFor(d time.Duration) quietRule {
	return func(a activity, _ bool) time.Duration {
		if a.waiting && t.lag == 0 {
			return 0
		}
		return d
	}
}

// quietAfterDrawing is the quietRule for a program whose screen is only read.
func (t *Terminal) quietAfterDrawing(a activity, blank bool) time.Duration {
	switch {
	case blank:
		return never
	case a.waiting && t.lag == 0:
		return 0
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
	wasBusy := true
	for {
		// Capture the screen after inspecting the processes, so that it includes all that they wrote before
		// they went idle.
		a := t.activity()
		began := time.Now()
		next, err := t.device.capture(now)
		if err != nil {
			return nil, err
		}
		changed := next != now
		now = next
		active := changed || a.busy || now.at.drawing
		if active {
			idleSince = began
		}
		if changed {
			unchangedSince = began
		}
		need := rule(a, now.blank())
		// One look is not enough, because a process that was seen idle may have been woken by one seen later.
		idle := !active && !wasBusy && began.Sub(idleSince) >= need
		wasBusy = a.busy
		readyButBusy := need <= shortQuiet && began.Sub(unchangedSince) >= busyQuiet && !now.at.drawing
		if idle || readyButBusy || now.at.exited {
			return now, nil
		}
		if changed && done != nil && done(now) {
			return now, nil
		}
		if ctx.Err() != nil || !time.Now().Before(deadline) {
			return now, nil
		}
		if a.waiting && need == 0 && !now.at.drawing {
			continue
		}
		// Look less often when a capture is slow, or the screen has been quiet for long.
		restAfter(ctx, min(time.Since(began), time.Until(deadline)))
		interval := max(firstLook, t.lag/2, time.Since(unchangedSince)/4)
		if !a.busy {
			interval = max(interval, shortQuiet/2)
		}
		t.awaitOutput(ctx, min(interval, time.Until(deadline)))
	}
}

// restAfter leaves the processor to the program for as long as a capture took, if that was long.
func restAfter(ctx context.Context, cost time.Duration) {
	if cost > time.Millisecond {
		sleep(ctx, cost)
	}
}

// awaitOutput waits, for at most limit, until the program writes or exits.
func (t *Terminal) awaitOutput(ctx context.Context, limit time.Duration) {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-t.output.changed:
	case <-t.lost:
	case <-ctx.Done():
	case <-timer.C:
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
