package desktop

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// AppError is an error caused by the application under test, and not by the desktop.
type AppError struct{ Message string }

func (f *AppError) Error() string { return f.Message }

func faultf(format string, args ...any) error { return &AppError{fmt.Sprintf(format, args...)} }

// retryError describes a condition that does not hold yet. It makes retry try again.
type retryError struct{ reason string }

func (e *retryError) Error() string { return e.reason }

func retryf(format string, args ...any) error { return &retryError{fmt.Sprintf(format, args...)} }

// retry calls try, with growing pauses, for as long as it returns a *retryError. When ctx ends, the last such
// error is returned as an *AppError.
func retry(ctx context.Context, try func() error) error {
	var last *retryError
	var slowest time.Duration
	for delay := 5 * time.Millisecond; ; delay = min(2*delay, 100*time.Millisecond) {
		began := time.Now()
		err := try()
		if !errors.As(err, &last) {
			// If the deadline interrupted this try, the previous reason is more useful, unless this try hung.
			interrupted := err != nil && ctx.Err() != nil
			hung := time.Since(began) >= replyTimeout+3*slowest
			if interrupted && !hung && last != nil {
				return &AppError{last.reason}
			}
			return err
		}
		slowest = max(slowest, time.Since(began))
		if sleep(ctx, delay) != nil {
			return &AppError{last.reason}
		}
	}
}

// sleep waits for d. It returns ctx's error if ctx ends first.
func sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
