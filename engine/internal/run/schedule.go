package run

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/internal/report"
)

// PlayFunc runs one row and returns its report.
type PlayFunc func(context.Context, *plan.Row) *report.Row

// Schedule announces rows, and runs them on the session's job slots, longest first.
// It returns their reports in the order of rows.
func (s *Session) Schedule(ctx context.Context, rows []*plan.Row, play PlayFunc) []*report.Row {
	return s.schedule(ctx, rows, false, play)
}

// schedule is Schedule. Only in an ordinary run does a quarantine count.
func (s *Session) schedule(ctx context.Context, rows []*plan.Row, isOrdinary bool, play PlayFunc) []*report.Row {
	s.Events.Planned(s.newReports(rows))
	reports := make([]*report.Row, len(rows))
	finish := func(index int, out *report.Row) {
		reports[index] = out
		s.Events.finished(out)
	}

	var jobs []job
	history := s.readHistory()
	for index, r := range rows {
		if r.Skip() != nil {
			finish(index, s.reportSkipped(r, isOrdinary))
			continue
		}
		j := job{index: index, locks: s.locksOf(r), seconds: math.Inf(1)} // a new row may be the longest
		if past, found := history.Rows[r.ID]; found {
			j.seconds = past.Seconds
		}
		jobs = append(jobs, j)
	}

	q := newQueue(jobs)
	if s.Options.FailFast && slices.ContainsFunc(reports, func(out *report.Row) bool { return out != nil && report.IsRed(out) }) {
		q.stop()
	}
	var slots sync.WaitGroup
	for range min(s.Options.Jobs, len(jobs)) {
		slots.Go(func() {
			for j, ok := q.take(ctx); ok; j, ok = q.take(ctx) {
				out := s.playLocked(ctx, rows[j.index], j.locks, play)
				if s.Options.FailFast && report.IsRed(out) && !report.IsExcused(out) && !out.Lied { // a row that was lied to is meant to fail
					q.stop()
				}
				q.done(j)
				finish(j.index, out)
			}
		})
	}
	slots.Wait()

	notStarted := plan.Skip{Reason: "an earlier row failed, and --fail-fast was given", Outcome: report.OutcomeNotAttempted}
	if ctx.Err() != nil {
		notStarted.Reason = context.Cause(ctx).Error()
	}
	for _, j := range q.waiting {
		finish(j.index, s.reportNotRun(rows[j.index], notStarted))
	}
	return reports
}

func (s *Session) playLocked(ctx context.Context, r *plan.Row, locks []string, play PlayFunc) *report.Row {
	unlock, err := s.Lock(ctx, locks...)
	if err != nil {
		out := row.NewReport(s.Deps(), r)
		row.SetError(out, err, s.Mask)
		return out
	}
	defer unlock()
	s.Events.started(r.Label())
	return play(ctx, r)
}

// reportSkipped returns the report of a row that the plan skips. It fails under
// --require-implemented if it is unimplemented, and in an ordinary run if its quarantine has ended.
func (s *Session) reportSkipped(r *plan.Row, isOrdinary bool) *report.Row {
	out := s.reportNotRun(r, *r.Skip())
	if s.Options.RequireImplemented && r.Journey.Disposition == "unimplemented" {
		row.SetFailed(out)
		out.Reason = "it is unimplemented, which --require-implemented refuses: " + out.Reason
	} else if isOrdinary {
		applyQuarantine(out, r.Journey, time.Now())
	}
	if report.IsRed(out) {
		out.Rerun = s.RerunCommand(r)
	}
	return out
}

func (s *Session) reportNotRun(r *plan.Row, why plan.Skip) *report.Row {
	out := row.NewReport(s.Deps(), r)
	row.SetSkipped(out, why, s.Mask)
	return out
}
