package terminal

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/lazy"
)

// Turn is some input, and the output that must follow. With no input it goes on from the last match.
type Turn struct {
	Prompt  *string  // typed as it is, then Enter
	Keys    []string // tmux key names; any other word is typed
	Expect  string   // a regular expression, in which ^ and $ match at each line
	Timeout time.Duration
	Settle  time.Duration // bounds each wait for a quiet screen
}

// Outcome is how a turn went.
type Outcome struct {
	Failure string // empty when it matched
	View    string // the screen at its end
}

// Play plays one turn. When ctx ends, the turn fails.
func (t *Terminal) Play(ctx context.Context, turn Turn) (Outcome, error) {
	pattern, err := regexp.Compile("(?m)" + turn.Expect)
	if err != nil {
		return Outcome{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, turn.Timeout)
	defer cancel()
	// A screen that never rests must leave the turn time to match.
	turn.Settle = min(turn.Settle, turn.Timeout/3)
	now, failure, err := t.play(ctx, turn, pattern)
	t.spokenTo = true
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{failure, textOf(now.lines[now.above:])}, nil
}

func (t *Terminal) play(ctx context.Context, turn Turn, pattern *regexp.Regexp) (now *screen, failure string, err error) {
	anything := pattern.MatchString("")
	if turn.Prompt != nil || len(turn.Keys) > 0 {
		if now, err = t.settle(ctx, turn.Settle, t.toListen, nil); err != nil {
			return nil, "", err
		}
		// otbox's files cannot leave the prompt out, so an empty first one is how they wait for a greeting.
		if !t.spokenTo && turn.Prompt != nil && *turn.Prompt == "" && !anything && t.watch.take(pattern, now, t.output, false) {
			return now, "", nil
		}
		if now.at.exited {
			return now, t.exitedBefore("its input could be typed"), nil
		}
		if failure, err = t.enter(ctx, turn, now); failure != "" || err != nil {
			return now, failure, err
		}
	}
	if anything {
		t.spokenTo = true
		now, err = t.settle(ctx, turn.Settle, t.toListen, nil)
		return now, "", err
	}
	now, matched, err := t.await(ctx, pattern)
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
	return fmt.Sprintf("the program exited with code %d before %s", t.stateOf(&screen{at: t.output.position()}).Exit.Code, what)
}

// await waits for new output to match, for the program to exit or for ctx to end.
func (t *Terminal) await(ctx context.Context, pattern *regexp.Regexp) (now *screen, matched bool, err error) {
	for {
		began, last, over := time.Now(), now, ctx.Err() != nil
		if now, err = t.look(last); err != nil {
			return nil, false, err
		}
		if matched = now != last && t.watch.take(pattern, now, t.output, false); matched || now.at.exited || over {
			return now, matched, nil
		}
		if t.followFlood(ctx, pattern, now.at, time.Since(began)) {
			now, err = t.look(nil)
			return now, err == nil && t.watch.take(pattern, now, t.output, true), err
		}
		select {
		case <-t.output.changed:
		case <-t.client.done:
		case <-ctx.Done():
		}
	}
}

// followFlood waits between two looks at the screen, of which the last took cost. A long scrollback
// is slow to read, so while lines keep coming it follows the raw output alone, and says whether that matched.
func (t *Terminal) followFlood(ctx context.Context, pattern *regexp.Regexp, seen position, cost time.Duration) bool {
	if cost < 5*glance {
		sleep(ctx, cost)
		return false
	}
	for began := time.Now(); time.Since(began) < 20*cost && ctx.Err() == nil; {
		sleep(ctx, 2*glance)
		now := &screen{at: t.output.position()}
		if now.at == seen || t.watch.redrawn(now) {
			break
		}
		if seen = now.at; t.watch.inOutput(pattern, now, t.output) {
			return true
		}
	}
	return false
}

// enter sends a turn's input, and starts to watch for what follows it.
func (t *Terminal) enter(ctx context.Context, turn Turn, before *screen) (failure string, err error) {
	a := t.activity()
	text, submitted := typedText(turn)
	if !submitted && !a.echoing {
		text = "" // what a program draws for a key is its answer
	}
	for line := range strings.Lines(text) {
		if size := len(strings.TrimSuffix(line, "\n")); a.lineMode && size > lineLimit {
			return fmt.Sprintf("a line of the prompt has %d bytes, and a terminal in line mode drops all past %d: break it up", size, lineLimit), nil
		}
	}
	e := newEcho(text, a.lineMode && a.echoing && !a.reading)
	t.watch = newWatch(before, e)
	if !submitted {
		return "", t.press(turn.Keys...)
	}
	if text == "" {
		return "", t.press("Enter")
	}
	// A program that reads lines would answer the first in the middle of the last one's echo.
	atOnce := a.lineMode && strings.Contains(text, "\n")
	if atOnce {
		text += "\n"
	}
	if err := t.write(text); err != nil {
		return "", err
	}
	// Enter waits for the echo: that tells where it is, and some programs take keys that come together for a paste.
	bound := turn.Settle
	if a.lineMode && !a.echoing {
		bound = 0
	}
	shown := func(now *screen) bool { return e.see(t.watch.compare(now)) }
	typed, err := t.settle(ctx, bound, steady(pause), shown)
	if err != nil {
		return "", err
	}
	if shown(typed) {
		t.watch.scanned = typed.at.offset
	}
	if atOnce {
		return "", nil
	}
	return "", t.press("Enter")
}

var keyName = lazy.Regexp(`(?i)^([CMS]-.+|\^.|F\d+|KP.+|Enter|Escape|Tab|BTab|Space|BSpace|Up|Down|Left|Right|Home|End|` +
	`IC|Insert|DC|Delete|NPage|PageDown|PgDn|PPage|PageUp|PgUp)$`)

// typedText gives the text that a turn types, and whether that text and Enter are all of its input.
func typedText(turn Turn) (text string, submitted bool) {
	if turn.Prompt != nil {
		return strings.ReplaceAll(*turn.Prompt, "\r\n", "\n"), true
	}
	named := 0
	for _, key := range turn.Keys {
		switch {
		case strings.EqualFold(key, "Space"):
			text += " "
		case keyName().MatchString(key):
			text += "\n"
			named++
		default:
			text += key
		}
	}
	if named == 1 && strings.EqualFold(turn.Keys[len(turn.Keys)-1], "Enter") {
		return strings.TrimSuffix(text, "\n"), true
	}
	return text, false
}

func (t *Terminal) write(text string) error {
	paste := "paste-buffer -d -b " + t.buffer()
	// A program that asks for bracketed paste then takes line ends and tabs as text, and not as keys.
	if strings.ContainsAny(text, "\n\t") {
		paste += " -p"
	}
	_, err := t.client.run("set-buffer -b "+t.buffer()+" -- "+quote(text), paste)
	return err
}

func (t *Terminal) buffer() string { return fmt.Sprint("typed-", t.launcher.PID) }

func (t *Terminal) press(keys ...string) error {
	for len(keys) > 0 {
		// Escape and the next key would read as one Alt key if they came together.
		count := min(len(keys), 500)
		if escape := slices.IndexFunc(keys[:count], func(key string) bool { return strings.EqualFold(key, "Escape") }); escape >= 0 {
			count = escape + 1
		}
		command := "send-keys --"
		for _, key := range keys[:count] {
			command += " " + quote(key)
		}
		if _, err := t.client.run(command); err != nil {
			return err
		}
		if keys = keys[count:]; len(keys) > 0 {
			if _, err := t.settle(context.Background(), time.Second, steady(pause/2), nil); err != nil {
				return err
			}
		}
	}
	return nil
}
