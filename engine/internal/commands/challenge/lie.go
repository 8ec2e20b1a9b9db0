package challenge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/internal/kinds/standin"
	"github.com/journey/journey/internal/report"
)

const (
	// waitFactor bounds each wait in a run against a lie, as a multiple of the whole honest run.
	waitFactor = 10
	// safetyFactor is how many honest runs must fit into that bound for a timeout to count as a catch.
	safetyFactor = 3
	// maxAttempts is how often a lie is tried on a machine that keeps getting slower.
	maxAttempts = 3
)

// lie is one way to deceive a row.
type lie struct {
	owner *challengedRow
	// A lie is about one cli step or about calls that the stand-in recorded. The silent lie has neither, and is about all.
	step  *recording
	calls []*standin.Call
	out   *report.Lie
}

// planLies gives a row a hollow lie for each step that acts, if deep an output lie for each that prints, and the silent lie.
func (c *challengedRow) planLies(deep bool) {
	for _, rec := range c.first.inOrder() {
		if rec.acts() && (!deep || !rec.leftOnlyEmptyFiles) {
			c.addLie(&lie{step: rec, out: rec.newLie(report.LieHollow)})
		}
		if rec.prints && deep {
			c.addLie(&lie{step: rec, out: rec.newLie(report.LieOutput)})
		} else if rec.prints {
			c.out.NotTried.Output++
		}
	}
	if deep {
		c.planCallLies()
	} else {
		c.out.NotTried.Steps = len(c.starters)
	}
	c.addLie(&lie{out: &report.Lie{Kind: report.LieSilent}})
}

func (c *challengedRow) addLie(l *lie) {
	l.owner = c
	c.lies = append(c.lies, l)
	c.out.Lies = append(c.out.Lies, l.out)
}

func (t target) newLie(kind string) *report.Lie {
	return &report.Lie{Kind: kind, Step: t.name(), Pos: t.step.Pos}
}

// label tells a lie from the others of its row, on the progress line.
func (l *lie) label() string {
	label := strings.TrimSpace(l.out.Kind + " " + l.out.Step)
	if l.out.Call > 0 {
		label += fmt.Sprintf(" #%d", l.out.Call)
	}
	return label
}

// interceptor returns what tells the lie in one run, and a function that reports afterwards whether it was told.
func (l *lie) interceptor() (_ row.Interceptor, told func() bool) {
	inRunner := &lyingInterceptor{isTarget: l.covers, garbles: l.out.Kind == report.LieOutput}
	if l.out.Kind == report.LieHollow {
		inRunner.replay = l.step
	}
	if l.step != nil || len(l.owner.calls()) == 0 {
		return inRunner, func() bool { return inRunner.lied }
	}
	inBox := newStandIn(l.owner, inRunner, standin.Order{Mode: modeOf(l.out.Kind), Targets: l.calls})
	return inBox, func() bool { return inRunner.lied || inBox.report.Lied }
}

// fooled reports whether the row passed in spite of the lie.
func (l *lie) fooled() bool { return l.out.Outcome == report.OutcomeFooled }

// covers reports whether the lie is about a cli step.
func (l *lie) covers(call row.Call) bool {
	if l.step != nil {
		return targetOf(call) == l.step.target
	}
	return l.calls == nil && slices.Contains(l.owner.targets, targetOf(call))
}

// runLie runs a row against a lie, and returns how that ended.
//
// A wait that was cut short may have been for what the lie left undone, or may
// only have been slow. To tell which, the row is then run honestly again.
func (r *runner) runLie(ctx context.Context, l *lie) (outcome, reason string) {
	maxWait := r.maxWait(l.owner.honestSeconds)
	for range maxAttempts {
		interceptor, told := l.interceptor()
		out := r.play(ctx, l.owner.row, row.PlayOptions{Interceptor: interceptor, MaxWait: maxWait})
		outcome, reason = judgeLie(out, told())
		if outcome == report.OutcomeFooled || out.DurationS < maxWait.Seconds() || ctx.Err() != nil {
			return outcome, reason
		}

		// A recorder with no targets changes no call, and keeps --update from writing golden files.
		control := r.play(ctx, l.owner.row, row.PlayOptions{Interceptor: newRecorder(nil, nil)})
		if control.Verdict != report.Pass {
			return report.OutcomeError, "it ran out of time, and then did not pass honestly either: " + control.Reason
		}
		// A step that timed out before the lie cannot have waited because of it.
		if told() && safetyFactor*control.DurationS <= maxWait.Seconds() {
			return outcome, reason
		}
		maxWait = max(2*maxWait, r.maxWait(control.DurationS))
	}
	return report.OutcomeError, fmt.Sprintf("it ran out of time %d times, on a machine too slow to tell why: raise --min-timeout", maxAttempts)
}

// maxWait returns the bound on each wait of a row whose honest run took that long.
func (r *runner) maxWait(honestSeconds float64) time.Duration {
	return max(r.options.MinTimeout, time.Duration(waitFactor*honestSeconds*float64(time.Second)))
}

// judgeLie returns the outcome of one run against a lie. A failure that came before the lie is no catch.
func judgeLie(out *report.Row, lied bool) (outcome, reason string) {
	allReasons := out.Reason
	for _, more := range out.Errors {
		allReasons += "; " + more
	}
	switch {
	case out.Verdict == report.Error:
		return report.OutcomeError, allReasons
	case !lied:
		reason = "the row is flaky, and went another way before the lie was told"
		if allReasons != "" {
			reason += ": " + allReasons
		}
		return report.OutcomeError, reason
	case out.Verdict == report.Fail:
		return report.OutcomeCaught, out.Reason
	}
	return report.OutcomeFooled, ""
}
