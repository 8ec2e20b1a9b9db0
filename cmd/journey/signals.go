package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// trapSignals returns a context that ends at the first SIGINT, SIGTERM or SIGHUP.
// A second signal ends a.abort, which stops the cleanup. A third ends the process.
func (a *app) trapSignals() context.Context {
	ctx, interrupt := context.WithCancelCause(context.Background())
	abort, abortCleanup := context.WithCancelCause(context.Background())
	a.abort = abort
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // `journey matrix | head` must still clean up
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		first := (<-signals).(syscall.Signal)
		a.signal.Store(int32(first))
		interrupt(errors.New("the run was interrupted"))
		// timeout(1) and some terminals send a signal twice, so one that follows at once is not a second request.
		for start := time.Now(); time.Since(start) < 500*time.Millisecond; {
			<-signals
		}
		abortCleanup(errors.New("the cleanup was interrupted"))
		signal.Reset() // if a third signal kills us, the workers clean up by themselves
	}()
	return ctx
}

// signalExitCode returns the exit code for the signal that was received, or 0 if there was none.
func (a *app) signalExitCode() int {
	if number := a.signal.Load(); number != 0 {
		return 128 + int(number)
	}
	return 0
}
