package lazy

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestASlowValueHoldsUpOnlyPatientCallersOfItsKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Map[string, int]
		release := make(chan struct{})
		calls := 0
		results := make(chan int)
		for range 2 {
			go func() {
				value, _ := m.Get(t.Context(), "slow", func() (int, error) {
					calls++
					<-release
					return 1, nil
				})
				results <- value
			}()
		}
		synctest.Wait()

		two := func() (int, error) { return 2, nil }
		if value, err := m.Get(t.Context(), "other", two); value != 2 || err != nil {
			t.Errorf("another key returned %d, %v", value, err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := m.Get(ctx, "slow", two); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled caller got %v", err)
		}
		close(release)
		if first, second := <-results, <-results; first != 1 || second != 1 || calls != 1 {
			t.Errorf("got %d and %d from %d calls", first, second, calls)
		}
	})
}

func TestAFailureIsNotStored(t *testing.T) {
	var m Map[string, int]
	failure := errors.New("not yet")
	if _, err := m.Get(t.Context(), "key", func() (int, error) { return 0, failure }); !errors.Is(err, failure) {
		t.Fatalf("got %v", err)
	}
	if value, err := m.Get(t.Context(), "key", func() (int, error) { return 1, nil }); value != 1 || err != nil {
		t.Errorf("the second try returned %d, %v", value, err)
	}
}
