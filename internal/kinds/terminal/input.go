package terminal

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/kinds/emulator"
)

// sendInput gives the program a turn's input, and starts a new matcher for the output that follows.
// before is the screen at that moment.
func (t *Terminal) sendInput(ctx context.Context, turn Turn, before *screen) (err error) {
	if turn.Pointer != nil {
		return t.point(ctx, *turn.Pointer, before)
	}
	a := t.activity()
	text, submitted := t.typedText(turn)
	onlyKeys := len(turn.Keys) > 0 && !submitted
	if onlyKeys && !a.echoing {
		text = "" // whatever the program draws for a key is output, not an echo
	}
	for line := range strings.Lines(t.unsent + text) {
		size := len(strings.TrimSuffix(line, "\n"))
		if a.lineMode && size > lineLimit {
			return refusal{fmt.Errorf("a line of the prompt has %d bytes, and a terminal in line mode drops all past %d: break it up", size, lineLimit)}
		}
	}
	if a.echoing && text != "" {
		t.echoes = append(t.echoes, kernelEcho{text, before.at.offset})
	}
	e := newEcho(text, a.lineMode && a.echoing && !a.reading)
	e.carry(t.unsent)
	t.matcher = newMatcher(before, e)
	switch {
	case turn.Resize != nil:
		return t.device.resize(turn.Resize.Cols, turn.Resize.Rows)
	case submitted || slices.ContainsFunc(turn.Keys, isEnter):
		t.unsent = ""
	case !onlyKeys:
		t.unsent += text
		if a.lineMode { // Each line has been sent.
			t.unsent = t.unsent[strings.LastIndexByte(t.unsent, '\n')+1:]
		}
	}
	if onlyKeys {
		return t.press(ctx, turn.Keys...)
	}
	// In line mode, send several lines together with the final Enter. Otherwise the answer to the first line
	// would land in the middle of the last line's echo.
	if submitted && a.lineMode && strings.Contains(text, "\n") {
		text, submitted = text+"\n", false
	}
	if text != "" {
		if err := t.typeText(ctx, turn, text, a); err != nil {
			return err
		}
	}
	if submitted {
		err = t.press(ctx, "Enter")
	}
	// Where nothing says whether the program was reading, it was if it takes the line and stays in line mode.
	if t.inspect == nil && e.typedAhead && err == nil {
		sleep(ctx, t.lag)
		if awaitRead(ctx, t.tty) && t.activity().lineMode {
			e.wasRead()
		}
	}
	return err
}

// typeText types or pastes text, and waits for its echo. That shows where the echo is, and some programs would
// treat an Enter that arrives together with the text as part of a paste.
func (t *Terminal) typeText(ctx context.Context, turn Turn, text string, a activity) error {
	modes := t.output.currentModes()
	input := modes.Text(text)
	// In a bracketed paste, a program receives a prompt's line ends and tabs as text and not as keys.
	if turn.Paste != "" || turn.Text == "" && strings.ContainsAny(text, "\n\t") {
		input = modes.Paste(text)
	}
	if err := t.device.send(ctx, input); err != nil {
		return err
	}
	bound := turn.Settle
	if a.lineMode && !a.echoing {
		bound = 0
	}
	shown := func(now *screen) bool { return t.matcher.echo.confirm(t.matcher.diff(now)) }
	typed, err := t.settle(ctx, bound, t.quietFor(mediumQuiet), shown)
	// Output that came with the echo of a whole line is an answer, and must still be searched.
	answersAtOnce := turn.Prompt == nil && len(turn.Keys) == 0
	if err == nil && shown(typed) && !answersAtOnce {
		t.matcher.scanned = typed.at.offset
	}
	return err
}

func isEnter(key string) bool {
	return strings.EqualFold(key, "Enter") || strings.EqualFold(key, "Return")
}

func isEscape(key string) bool {
	return strings.EqualFold(key, "Escape") || strings.EqualFold(key, "Esc")
}

// typedText returns the text that a turn types, and whether that text and Enter are all of its input.
func (t *Terminal) typedText(turn Turn) (text string, submitted bool) {
	if len(turn.Keys) == 0 {
		text = turn.Text + turn.Paste
		if turn.Prompt != nil {
			text = *turn.Prompt
		}
		return strings.ReplaceAll(text, "\r\n", "\n"), turn.Prompt != nil
	}
	named := 0
	for _, key := range turn.Keys {
		typed, types := t.device.typed(key)
		if !types {
			typed = t.caretEcho(key) + "\n"
			named++
		}
		text += typed
	}
	if named == 1 && strings.EqualFold(turn.Keys[len(turn.Keys)-1], "Enter") {
		return strings.TrimSuffix(text, "\n"), true
	}
	return text, false
}

// caretEcho returns what a terminal that echoes shows for a special key, such as ^C, or "" for one that edits or ends the line.
func (t *Terminal) caretEcho(name string) string {
	// Ctrl-D, Tab, the line ends, Ctrl-Q, -R, -S, -U, -V, -W and Backspace.
	const lineControls = "\x04\t\n\r\x11\x12\x13\x15\x16\x17\x7f"
	key, err := emulator.ParseKey(name)
	if err != nil {
		return ""
	}
	sent, err := t.output.currentModes().Key(key)
	if err != nil || sent == "" || sent[0] >= ' ' || strings.ContainsAny(sent, lineControls) {
		return ""
	}
	return "^" + string(rune(sent[0]+'@')) + sent[1:]
}

// press sends keys in batches. A batch ends after Escape.
func (t *Terminal) press(ctx context.Context, keys ...string) error {
	for len(keys) > 0 {
		// Escape and the next key would read as one Alt key if they came together.
		count := len(keys)
		if escape := slices.IndexFunc(keys, isEscape); escape >= 0 {
			count = escape + 1
		}
		if err := t.device.press(ctx, keys[:count]); err != nil {
			return err
		}
		keys = keys[count:]
		if len(keys) > 0 {
			if _, err := t.settle(ctx, time.Second, t.quietFor(mediumQuiet/2), nil); err != nil {
				return err
			}
		}
	}
	return nil
}
