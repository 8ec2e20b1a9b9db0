package terminal

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/journey/journey/internal/base/picture"
)

// stateSettle bounds the wait for a screen to settle before its state is judged, for one that never rests.
const stateSettle = time.Second

// awaitState waits until the turn's Gone pattern has left the screen and its Check holds. Both are judged on a
// screen that has settled, so that neither one from before the input nor one that is half redrawn passes.
func (t *Terminal) awaitState(ctx context.Context, turn Turn, gone *regexp.Regexp) (now *screen, failure string, err error) {
	showsGone := func(shown func() *picture.Picture) bool { return shows(shown(), turn.Region, gone) }
	wasShown := turn.Gone == "" || slices.ContainsFunc(t.matcher.shown, showsGone)
	notice := func(now *screen) bool {
		wasShown = wasShown || showsGone(now.picture)
		return false
	}
	for {
		expired := ctx.Err() != nil // read first, so that there is one more look after the deadline
		now, err = t.settle(ctx, stateSettle, t.quietFor(shortQuiet), notice)
		if err != nil {
			return nil, "", err
		}
		notice(now)
		if !wasShown && turn.Region == nil {
			wasShown = t.matcher.wasWritten(gone, now, t.output)
		}
		seen := now.picture()
		if turn.Region != nil {
			seen = seen.Crop(*turn.Region)
		}
		switch {
		case seen.Cols == 0 || len(seen.Rows) == 0:
			return now, "the region is outside the screen", nil
		case !wasShown:
			failure = fmt.Sprintf("`%s` was never on the screen, so it has not gone", turn.Gone)
		case turn.Gone != "" && showsGone(now.picture):
			failure = fmt.Sprintf("`%s` is still on the screen", turn.Gone)
		case turn.Check == nil:
			return now, "", nil
		default:
			problem := turn.Check(seen)
			if problem == nil {
				return now, "", nil
			}
			failure = problem.Error()
		}
		switch {
		case now.at.exited:
			return now, t.exitedBefore("the screen was as expected") + ": " + failure, nil
		case expired:
			return now, fmt.Sprintf("after %v: %s", turn.Timeout, failure), nil
		}
		t.awaitChange(ctx, now)
	}
}

// awaitChange waits until the program has written something since a capture, or has exited.
func (t *Terminal) awaitChange(ctx context.Context, since *screen) {
	if !since.at.drawing && t.output.position() == since.at {
		t.awaitOutput(ctx, never)
	}
}

// nextSettled waits for the screen to change, and returns it once it has settled.
func (t *Terminal) nextSettled(ctx context.Context, since *screen) (*screen, error) {
	t.awaitChange(ctx, since)
	return t.settle(ctx, stateSettle, t.quietFor(shortQuiet), nil)
}
