package lazy

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestWaitingEndsWithTheContextOrTheUnlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Mutex
		if err := m.Lock(t.Context()); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancelCause(t.Context())
		results := make(chan error, 2)
		go func() { results <- m.Lock(ctx) }()
		go func() { results <- m.Lock(t.Context()) }()
		synctest.Wait()
		if len(results) > 0 {
			t.Fatal("the lock was taken twice")
		}
		interrupted := errors.New("interrupted")
		cancel(interrupted)
		if err := <-results; !errors.Is(err, interrupted) {
			t.Errorf("the cancelled waiter got %v", err)
		}
		m.Unlock()
		if err := <-results; err != nil {
			t.Errorf("the other waiter got %v", err)
		}
	})
}

func TestCleanupCanTakeAFreeLockAfterItsContextEnded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var m Mutex
	for range 100 {
		if err := m.Lock(ctx); err != nil {
			t.Fatal(err)
		}
		m.Unlock()
	}
}
