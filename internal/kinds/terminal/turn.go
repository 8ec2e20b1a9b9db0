package terminal

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/picture"
)

// Turn is one kind of input, or none, and what must follow it. A turn without input continues from the previous
// match.
type Turn struct {
	Prompt  *string  // typed as it is, then Enter
	Text    string   // typed
	Paste   string   // pasted
	Keys    []string // names of keys; tmux types any other word
	Pointer *Pointer
	Resize  *Size

	Pause time.Duration // waited after the input, on top of Timeout

	// Expect and Gone are regular expressions, in which ^ and $ match at each line.
	Expect string // must match new output
	Gone   string // must have been on the screen, and then leave it
	// Check returns nil once the screen is as it must be. It may be nil.
	Check func(*picture.Picture) error
	// Region, if set, is the only part of the screen that Expect, Gone and Check see.
	Region *picture.Region

	Timeout time.Duration
	Settle  time.Duration // limits each wait for the screen to settle
}

// Size is the size of a screen.
type Size struct{ Cols, Rows int }

func (turn Turn) hasInput() bool {
	return turn.Prompt != nil || turn.Text+turn.Paste != "" || len(turn.Keys) > 0 || turn.Pointer != nil || turn.Resize != nil
}

// Outcome is the result of a turn.
type Outcome struct {
	Failure string           // empty when all that it waited for came
	Picture *picture.Picture // the screen at its end
	// Unanswered is what Check would have seen if the program had ignored the input. It is set only for a turn
	// that gave keys, text or a click, and waited for nothing but Check, not even a Pause.
	Unanswered *picture.Picture
}

// Play sends a turn's input and waits for its output. A missing match, also when ctx ends, is reported in the
// Outcome and not as an error.
func (t *Terminal) Play(ctx context.Context, turn Turn) (Outcome, error) {
	pattern, patternErr := regexp.Compile("(?m)" + turn.Expect)
	gone, goneErr := regexp.Compile("(?m)" + turn.Gone)
	if err := errors.Join(patternErr, goneErr); err != nil {
		return Outcome{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, turn.Timeout+turn.Pause)
	defer cancel()
	// Leave time to match even if the screen never settles.
	turn.Settle = min(turn.Settle, turn.Timeout/3)
	echoesBefore := len(t.echoes)
	now, failure, err := t.play(ctx, turn, pattern)
	t.started = true
	if err == nil && failure == "" && (turn.Gone != "" || turn.Check != nil) {
		now, failure, err = t.awaitState(ctx, turn, gone)
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		failure = refused.Error()
		now, err = t.device.capture(nil)
	}
	if err != nil {
		return Outcome{}, err
	}
	t.matcher.shown = append(t.matcher.shown, now.picture)
	outcome := Outcome{Failure: failure, Picture: now.picture()}
	if turn.hasInput() && turn.Resize == nil && turn.Pause == 0 && turn.Check != nil && turn.Gone == "" && pattern.MatchString("") {
		// The kernel's echo is certain, even where it came too late to be confirmed.
		outcome.Unanswered = t.unanswered(turn, len(t.echoes) > echoesBefore || t.matcher.echo.confirmed)
	}
	return outcome, nil
}

// play sends the turn's input, and waits for pattern.
func (t *Terminal) play(ctx context.Context, turn Turn, pattern *regexp.Regexp) (now *screen, failure string, err error) {
	matchesEmpty := pattern.MatchString("")
	if turn.hasInput() {
		now, err = t.settle(ctx, turn.Settle, t.quietBeforeInput, nil)
		if err != nil {
			return nil, "", err
		}
		// Files written for otbox cannot omit the prompt, so they wait for a greeting with an empty first
		// prompt.
		awaitsGreeting := !t.started && turn.Prompt != nil && *turn.Prompt == "" && !matchesEmpty
		if awaitsGreeting && t.consumeMatch(turn, pattern, now) {
			return now, "", nil
		}
		if now.at.exited {
			return now, t.exitedBefore("its input could be typed"), nil
		}
		if err := t.sendInput(ctx, turn, now); err != nil {
			return nil, "", err
		}
	}
	if turn.Pause > 0 {
		sleep(ctx, turn.Pause)
	}
	switch {
	case matchesEmpty && (turn.Gone != "" || turn.Check != nil):
		return now, "", nil
	case matchesEmpty:
		t.started = true
		now, err = t.settle(ctx, turn.Settle, t.quietBeforeInput, nil)
		return now, "", err
	}
	now, matched, err := t.awaitMatch(ctx, turn, pattern)
	if matched || err != nil {
		return now, "", err
	}
	return now, t.describeMiss(turn, pattern, now), nil
}

// describeMiss says why a turn's pattern did not match.
func (t *Terminal) describeMiss(turn Turn, pattern *regexp.Regexp, now *screen) string {
	failure := fmt.Sprintf("no new output matched `%s` within %v", turn.Expect, turn.Timeout)
	if now.at.exited {
		failure = t.exitedBefore(fmt.Sprintf("its output matched `%s`", turn.Expect))
	}
	switch {
	case !pattern.MatchString(strings.Join(now.lines, "\n")):
		return failure
	case turn.Region != nil && !shows(now.picture(), turn.Region, pattern):
		return failure + " (what matches on the screen is outside the region)"
	}
	return failure + " (what matches on the screen is the echo of the prompt, or older output)"
}

func (t *Terminal) exitedBefore(what string) string {
	exit, _ := t.exit()
	return fmt.Sprintf("the program exited with code %d before %s", exit.Code, what)
}

func (t *Terminal) consumeMatch(turn Turn, pattern *regexp.Regexp, now *screen) bool {
	if turn.Region != nil {
		return t.matcher.consumeMatchIn(*turn.Region, pattern, now)
	}
	return t.matcher.consumeMatch(pattern, now, t.output, false)
}

// awaitMatch waits for new output to match, for the program to exit or for ctx to end.
func (t *Terminal) awaitMatch(ctx context.Context, turn Turn, pattern *regexp.Regexp) (now *screen, matched bool, err error) {
	for {
		began := time.Now()
		last := now
		expired := ctx.Err() != nil // read first, so that there is one more capture after the deadline
		now, err = t.device.capture(last)
		if err != nil {
			return nil, false, err
		}
		matched = now != last && t.consumeMatch(turn, pattern, now)
		if matched || now.at.exited || expired {
			return now, matched, nil
		}
		if cost := time.Since(began); cost < 5*shortQuiet || turn.Region != nil {
			restAfter(ctx, cost)
		} else if t.searchFlood(ctx, pattern, now.at, cost) {
			now, err = t.device.capture(nil)
			return now, err == nil && t.matcher.consumeMatch(pattern, now, t.output, true), err
		}
		t.awaitOutput(ctx, never)
	}
}

// searchFlood pauses in proportion to cost, the duration of the last capture. A long scrollback is slow to
// capture, so while lines keep coming it searches only the raw output. It reports whether that matched.
func (t *Terminal) searchFlood(ctx context.Context, pattern *regexp.Regexp, seen position, cost time.Duration) bool {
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

// NeedsHidden reports whether a turn that passed on a screen would not have without the concealed text there.
func (turn Turn) NeedsHidden(screen *picture.Picture) bool {
	visible, differs := screen.WithoutHidden()
	if !differs {
		return false
	}
	pattern, err := regexp.Compile("(?m)" + turn.Expect)
	if err == nil && shows(screen, turn.Region, pattern) && !shows(visible, turn.Region, pattern) {
		return true
	}
	if turn.Region != nil {
		visible = visible.Crop(*turn.Region)
	}
	return turn.Check != nil && turn.Check(visible) != nil
}
