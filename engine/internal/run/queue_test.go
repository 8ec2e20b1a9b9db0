package run

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
)

func TestQueueHandsOutTheLongestJobThatCanStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := []string{"db"}
		q := newQueue([]job{{index: 0, seconds: 1}, {index: 1, seconds: 5, locks: db}, {index: 2, seconds: 9, locks: db}, {index: 3, seconds: 1}})
		var order []int
		go func() {
			for j, ok := q.take(t.Context()); ok; j, ok = q.take(t.Context()) {
				order = append(order, j.index)
			}
		}()
		synctest.Wait()
		if want := []int{2, 0, 3}; !slices.Equal(order, want) {
			t.Errorf("while the lock is held: got %v, want %v", order, want)
		}
		q.done(job{locks: db})
		synctest.Wait()
		if want := []int{2, 0, 3, 1}; !slices.Equal(order, want) {
			t.Errorf("once the lock is free: got %v, want %v", order, want)
		}
	})
}

func TestStopReleasesAWaitingSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue([]job{{locks: []string{"db"}}, {locks: []string{"db"}}})
		q.take(t.Context())
		go func() {
			synctest.Wait()
			q.stop()
		}()
		if _, ok := q.take(t.Context()); ok || len(q.waiting) != 1 {
			t.Errorf("took a job: %v, with %d left", ok, len(q.waiting))
		}
	})
}

func TestNoJobStartsAfterAnInterrupt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, ok := newQueue([]job{{}}).take(ctx); ok {
		t.Error("a job started")
	}
}
