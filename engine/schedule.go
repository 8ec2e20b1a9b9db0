package engine

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/report"
)

// schedule runs rows on the session's job slots, longest first, and gives their reports in the rows' order.
func (s *Session) schedule(ctx context.Context, rows []*Row, run func(context.Context, *Row) *report.Row) []*report.Row {
	reports := make([]*report.Row, len(rows))
	finish := func(at int, out *report.Row) {
		reports[at] = out
		s.observer.tell(func(to report.Observer) { to.Finished(out) })
	}
	q := newQueue()
	history := s.readHistory()
	for at, row := range rows {
		if row.skip != "" {
			finish(at, s.skippedRow(row, row.skip, row.outcome))
			continue
		}
		j := job{at: at, locks: s.locksOf(row), seconds: math.Inf(1)} // a new row may be the longest
		if past, found := history.Rows[row.ID]; found {
			j.seconds = past.Seconds
		}
		q.waiting = append(q.waiting, j)
	}
	slices.SortStableFunc(q.waiting, func(a, b job) int { return cmp.Compare(b.seconds, a.seconds) })

	defer process.CalmMonitor()()
	var slots sync.WaitGroup
	for range min(s.opts.Jobs, len(q.waiting)) {
		slots.Go(func() {
			for j, ok := q.take(ctx); ok; j, ok = q.take(ctx) {
				out := s.runLocked(ctx, rows[j.at], j.locks, run)
				q.done(j, s.opts.FailFast && isRed(out) && !out.Lied)
				finish(j.at, out)
			}
		})
	}
	slots.Wait()
	reason := "an earlier row failed, and --fail-fast was given"
	if ctx.Err() != nil {
		reason = context.Cause(ctx).Error()
	}
	for _, j := range q.waiting {
		finish(j.at, s.skippedRow(rows[j.at], reason, report.OutcomeNotAttempted))
	}
	return reports
}

func (s *Session) runLocked(ctx context.Context, row *Row, locks []string, run func(context.Context, *Row) *report.Row) *report.Row {
	release, err := s.hold(ctx, locks)
	if err != nil {
		out, v := s.blankRow(row), &verdict{}
		v.add(errored, err.Error())
		v.write(out, s.Mask)
		return out
	}
	defer release()
	s.observer.tell(func(to report.Observer) { to.Started(row.label()) })
	return run(ctx, row)
}

type job struct {
	at      int
	locks   []string
	seconds float64
}

// queue hands out the first job whose locks no running job holds, so that no slot waits on its own run.
type queue struct {
	changed *sync.Cond
	waiting []job
	held    map[string]bool
	stopped bool
}

func newQueue() *queue { return &queue{changed: sync.NewCond(&sync.Mutex{}), held: map[string]bool{}} }

func (q *queue) take(ctx context.Context) (job, bool) {
	q.changed.L.Lock()
	defer q.changed.L.Unlock()
	for ; len(q.waiting) > 0 && !q.stopped && ctx.Err() == nil; q.changed.Wait() {
		at := slices.IndexFunc(q.waiting, func(j job) bool {
			return !slices.ContainsFunc(j.locks, func(lock string) bool { return q.held[lock] })
		})
		if at < 0 {
			continue
		}
		j := q.waiting[at]
		copy(q.waiting[1:], q.waiting[:at])
		q.waiting = q.waiting[1:]
		for _, lock := range j.locks {
			q.held[lock] = true
		}
		return j, true
	}
	return job{}, false
}

func (q *queue) done(j job, stop bool) {
	q.changed.L.Lock()
	defer q.changed.L.Unlock()
	for _, lock := range j.locks {
		delete(q.held, lock)
	}
	q.stopped = q.stopped || stop
	q.changed.Broadcast()
}
