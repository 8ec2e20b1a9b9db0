package terminal

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/lazy"
)

// sendInput types a turn's input, and starts a new matcher for the output that follows. It returns a failure
// message if the input cannot be typed.
func (t *Terminal) sendInput(ctx context.Context, turn Turn, before *screen) (failure string, err error) {
	a := t.activity()
	text, submitted := typedText(turn)
	if !submitted && !a.echoing {
		text = "" // whatever the program draws for a key is output, not an echo
	}
	for line := range strings.Lines(text) {
		size := len(strings.TrimSuffix(line, "\n"))
		if a.lineMode && size > lineLimit {
			return fmt.Sprintf("a line of the prompt has %d bytes, and a terminal in line mode drops all past %d: break it up", size, lineLimit), nil
		}
	}
	typedAhead := a.lineMode && a.echoing && !a.reading
	e := newEcho(text, typedAhead)
	t.matcher = newMatcher(before, e)
	if !submitted {
		return "", t.press(turn.Keys...)
	}
	if text == "" {
		return "", t.press("Enter")
	}
	// In line mode, send several lines together with the final Enter. Otherwise the answer to the first line
	// would land in the middle of the last line's echo.
	enterIncluded := a.lineMode && strings.Contains(text, "\n")
	if enterIncluded {
		text += "\n"
	}
	if err := t.paste(text); err != nil {
		return "", err
	}
	// Wait for the echo before pressing Enter. That shows where the echo is, and some programs treat keys that
	// arrive together as a paste.
	bound := turn.Settle
	if a.lineMode && !a.echoing {
		bound = 0
	}
	shown := func(now *screen) bool { return e.confirm(t.matcher.diff(now)) }
	typed, err := t.settle(ctx, bound, fixedQuiet(mediumQuiet), shown)
	if err != nil {
		return "", err
	}
	if shown(typed) {
		t.matcher.scanned = typed.at.offset
	}
	if enterIncluded {
		return "", nil
	}
	return "", t.press("Enter")
}

// keyName matches the words that tmux treats as a key and not as text.
var keyName = lazy.Regexp(`(?i)^([CMS]-.+|\^.|F\d+|KP.+|Enter|Escape|Tab|BTab|Space|BSpace|Up|Down|Left|Right|Home|End|` +
	`IC|Insert|DC|Delete|NPage|PageDown|PgDn|PPage|PageUp|PgUp)$`)

// typedText returns the text that a turn types, and whether that text and Enter are all of its input.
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

func (t *Terminal) paste(text string) error {
	paste := "paste-buffer -d -b " + t.bufferName()
	// With -p, a program that has enabled bracketed paste receives newlines and tabs as text and not as keys.
	if strings.ContainsAny(text, "\n\t") {
		paste += " -p"
	}
	_, err := t.client.run("set-buffer -b "+t.bufferName()+" -- "+quote(text), paste)
	return err
}

func (t *Terminal) bufferName() string { return fmt.Sprint("typed-", t.launcher.PID) }

// press sends keys in batches. A batch ends after Escape.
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
		keys = keys[count:]
		if len(keys) > 0 {
			if _, err := t.settle(context.Background(), time.Second, fixedQuiet(mediumQuiet/2), nil); err != nil {
				return err
			}
		}
	}
	return nil
}
