package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/report"
)

const (
	// patience is how many times the whole honest run one wait may take in a run against a lie.
	patience = 10
	// A cut wait catches a lie only while the honest run fits into the bound this many times.
	margin = 3
	// mostTellings is how often a lie is told, on a machine that keeps getting slower.
	mostTellings = 3
)

// lie is one way to deceive a row.
type lie struct {
	of     *contender
	hollow *take // nil for the silent lie
	out    *report.Lie
}

func (l *lie) fooled() bool { return l.out.Outcome == report.OutcomeFooled }

// telling is the liar of one run against a lie.
type telling struct {
	*lie
	told    bool
	tooLate bool // a soft step had failed by then
}

func (t *telling) answer(ctx context.Context, c productCall, honest func() (*result.Result, error)) (*result.Result, error) {
	at := c.among(t.of.targets)
	if at == nil || t.hollow != nil && at != t.hollow.target {
		return honest()
	}
	if !t.told {
		t.told, t.tooLate = true, c.frame.hasFailed()
	}
	if t.hollow == nil {
		return c.silence(), nil
	}
	return t.hollow.replay(ctx, c)
}

func (f *frame) hasFailed() bool {
	for _, run := range f.results {
		if run.status >= failed {
			return true
		}
	}
	return f.parent != nil && f.parent.hasFailed()
}

func (c *challenge) bound(honestSeconds float64) time.Duration {
	return max(c.opts.MinTimeout, time.Duration(patience*honestSeconds*float64(time.Second)))
}

// tell runs a row against a lie, and notes how that ended.
//
// A wait that the bound has cut may have been for what the lie left undone, or
// only slow. To tell which, the row is then run honestly again.
func (c *challenge) tell(ctx context.Context, l *lie) {
	began, limit := time.Now(), c.bound(l.of.seconds)
	end := func(outcome, reason string) {
		l.out.Outcome, l.out.Reason, l.out.DurationS = outcome, reason, seconds(time.Since(began))
	}
	for range mostTellings {
		t := &telling{lie: l}
		row := l.of.against(t)
		row.limit = limit
		out := c.briefly(ctx, row)
		outcome, reason := t.judge(out)
		if outcome == report.OutcomeFooled || out.DurationS < limit.Seconds() || ctx.Err() != nil {
			end(outcome, reason)
			return
		}
		control := c.briefly(ctx, l.of.against(newRecorder(nil, nil)))
		if control.Verdict != report.Pass {
			end(report.OutcomeError, "it ran out of time, and then did not pass honestly either: "+control.Reason)
			return
		}
		// What comes before the lie cannot have waited because of it.
		if t.told && !t.tooLate && margin*control.DurationS <= limit.Seconds() {
			end(outcome, reason)
			return
		}
		limit = max(2*limit, c.bound(control.DurationS))
	}
	end(report.OutcomeError, fmt.Sprintf("it ran out of time %d times, on a machine too slow to tell why: raise --min-timeout", mostTellings))
}

// judge gives the outcome of a lie. A failure that came before it is no catch.
func (t *telling) judge(out *report.Row) (outcome, reason string) {
	reason = out.Reason
	for _, more := range out.Errors {
		reason += "; " + more
	}
	switch {
	case out.Verdict == report.Error:
		return report.OutcomeError, reason
	case !t.told || t.tooLate:
		return report.OutcomeError, joinReasons("the row is flaky, and went another way before the lie was told", reason)
	case out.Verdict == report.Fail:
		return report.OutcomeCaught, out.Reason
	}
	return report.OutcomeFooled, ""
}
