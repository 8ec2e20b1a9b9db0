package desktop

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Fault is an application doing something else than it was asked or expected to.
type Fault struct{ Message string }

func (f *Fault) Error() string { return f.Message }

func faultf(format string, args ...any) error { return &Fault{fmt.Sprintf(format, args...)} }

// notYet is a condition that may come to hold.
type notYet struct{ reason string }

func (n *notYet) Error() string { return n.reason }

func notYetf(format string, args ...any) error { return &notYet{fmt.Sprintf(format, args...)} }

// until repeats try while it gives a *notYet. When time runs out, the last such reason is the fault.
func until(ctx context.Context, try func() error) error {
	var last *notYet
	var slowest time.Duration
	for delay := 5 * time.Millisecond; ; delay = min(2*delay, 100*time.Millisecond) {
		began := time.Now()
		err := try()
		if !errors.As(err, &last) {
			// A try that the deadline cut short knows less than the one before it, unless it hung.
			if err != nil && ctx.Err() != nil && last != nil && time.Since(began) < patience+3*slowest {
				return &Fault{last.reason}
			}
			return err
		}
		slowest = max(slowest, time.Since(began))
		if pause(ctx, delay) != nil {
			return &Fault{last.reason}
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
