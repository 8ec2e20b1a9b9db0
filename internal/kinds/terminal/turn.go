package terminal

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Turn is some input and the output that must follow it. A turn without input continues from the previous
// match.
type Turn struct {
	Prompt  *string  // typed as it is, then Enter
	Keys    []string // tmux key names; any other word is typed
	Expect  string   // a regular expression, in which ^ and $ match at each line
	Timeout time.Duration
	Settle  time.Duration // limits each wait for the screen to settle
}

// Outcome is the result of a turn.
type Outcome struct {
	Failure string // empty when it matched
	View    string // the screen at its end
}

// Play sends a turn's input and waits for its output. A missing match, also when ctx ends, is reported in the
// Outcome and not as an error.
func (t *Terminal) Play(ctx context.Context, turn Turn) (Outcome, error) {
	pattern, err := regexp.Compile("(?m)" + turn.Expect)
	if err != nil {
		return Outcome{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, turn.Timeout)
	defer cancel()
	// Leave time to match even if the screen never settles.
	turn.Settle = min(turn.Settle, turn.Timeout/3)
	now, failure, err := t.play(ctx, turn, pattern)
	t.started = true
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{failure, textOf(now.lines[now.viewStart:])}, nil
}

func (t *Terminal) play(ctx context.Context, turn Turn, pattern *regexp.Regexp) (now *screen, failure string, err error) {
	matchesEmpty := pattern.MatchString("")
	if turn.Prompt != nil || len(turn.Keys) > 0 {
		now, err = t.settle(ctx, turn.Settle, t.quietBeforeInput, nil)
		if err != nil {
			return nil, "", err
		}
		// Files written for otbox cannot omit the prompt, so they wait for a greeting with an empty first
		// prompt.
		awaitsGreeting := !t.started && turn.Prompt != nil && *turn.Prompt == "" && !matchesEmpty
		if awaitsGreeting && t.matcher.consumeMatch(pattern, now, t.output, false) {
			return now, "", nil
		}
		if now.at.exited {
			return now, t.exitedBefore("its input could be typed"), nil
		}
		failure, err = t.sendInput(ctx, turn, now)
		if failure != "" || err != nil {
			return now, failure, err
		}
	}
	if matchesEmpty {
		t.started = true
		now, err = t.settle(ctx, turn.Settle, t.quietBeforeInput, nil)
		return now, "", err
	}
	now, matched, err := t.awaitMatch(ctx, pattern)
	switch {
	case matched || err != nil:
		return now, "", err
	case now.at.exited:
		failure = t.exitedBefore(fmt.Sprintf("its output matched `%s`", turn.Expect))
	default:
		failure = fmt.Sprintf("no new output matched `%s` within %v", turn.Expect, turn.Timeout)
	}
	if pattern.MatchString(strings.Join(now.lines, "\n")) {
		failure += " (what matches on the screen is the echo of the prompt, or older output)"
	}
	return now, failure, nil
}

func (t *Terminal) exitedBefore(what string) string {
	state := t.stateOf(&screen{at: t.output.position()})
	return fmt.Sprintf("the program exited with code %d before %s", state.Exit.Code, what)
}

// awaitMatch waits for new output to match, for the program to exit or for ctx to end.
func (t *Terminal) awaitMatch(ctx context.Context, pattern *regexp.Regexp) (now *screen, matched bool, err error) {
	for {
		began := time.Now()
		last := now
		expired := ctx.Err() != nil // read first, so that there is one more capture after the deadline
		now, err = t.capture(last)
		if err != nil {
			return nil, false, err
		}
		matched = now != last && t.matcher.consumeMatch(pattern, now, t.output, false)
		if matched || now.at.exited || expired {
			return now, matched, nil
		}
		if t.waitBetweenCaptures(ctx, pattern, now.at, time.Since(began)) {
			now, err = t.capture(nil)
			return now, err == nil && t.matcher.consumeMatch(pattern, now, t.output, true), err
		}
		select {
		case <-t.output.changed:
		case <-t.client.done:
		case <-ctx.Done():
		}
	}
}

// waitBetweenCaptures pauses in proportion to cost, the duration of the last capture. A long scrollback is
// slow to capture, so while lines keep coming it searches only the raw output. It reports whether that
// matched.
func (t *Terminal) waitBetweenCaptures(ctx context.Context, pattern *regexp.Regexp, seen position, cost time.Duration) bool {
	if cost < 5*shortQuiet {
		sleep(ctx, cost)
		return false
	}
	for began := time.Now(); time.Since(began) < 20*cost && ctx.Err() == nil; {
		sleep(ctx, 2*shortQuiet)
		now := &screen{at: t.output.position()}
		if now.at == seen || t.matcher.redrawn(now) {
			break
		}
		seen = now.at
		if t.matcher.matchRaw(pattern, now, t.output) {
			return true
		}
	}
	return false
}
