package run

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// job is a row that waits for a job slot.
type job struct {
	index   int
	locks   []string
	seconds float64 // how long it took last time
}

// queue hands out the longest job whose locks no running job holds,
// so that no slot sits waiting for a lock that its own run has.
type queue struct {
	mu      sync.Mutex
	changed *sync.Cond
	waiting []job
	held    map[string]bool
	stopped bool
}

func newQueue(jobs []job) *queue {
	slices.SortStableFunc(jobs, func(a, b job) int { return cmp.Compare(b.seconds, a.seconds) })
	q := &queue{waiting: jobs, held: map[string]bool{}}
	q.changed = sync.NewCond(&q.mu)
	return q
}

// take waits for a job that can start. It returns false once there is none left, or the queue or ctx has ended.
func (q *queue) take(ctx context.Context) (job, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) > 0 && !q.stopped && ctx.Err() == nil {
		at := slices.IndexFunc(q.waiting, q.canStart)
		if at < 0 {
			q.changed.Wait()
			continue
		}
		j := q.waiting[at]
		// The job is nearly always first, so moving those before it is cheaper than moving those after.
		copy(q.waiting[1:], q.waiting[:at])
		q.waiting = q.waiting[1:]
		for _, lock := range j.locks {
			q.held[lock] = true
		}
		return j, true
	}
	return job{}, false
}

func (q *queue) canStart(j job) bool {
	return !slices.ContainsFunc(j.locks, func(lock string) bool { return q.held[lock] })
}

// done frees the locks of a job that take returned.
func (q *queue) done(j job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, lock := range j.locks {
		delete(q.held, lock)
	}
	q.changed.Broadcast()
}

// stop keeps the waiting jobs from starting.
func (q *queue) stop() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stopped = true
	q.changed.Broadcast()
}
