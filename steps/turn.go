package steps

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/picture"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/kinds/terminal"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/values"
)

// maxNotches is how far one turn may turn the mouse's wheel.
const maxNotches = 1000

// turn is one input to the program, and what must follow it.
type turn struct {
	Prompt *string `toml:"prompt" help:"Typed literally, then Enter. Text with line ends or tabs is pasted."`
	TurnKeys
	ExpectRegex string        `toml:"expect_regex" as:"regexp" help:"Waits for new output that matches. ^ and $ match at each line."`
	TimeoutS    keys.Duration `toml:"timeout_s" help:"How long the turn may take. Default: 60 seconds."`
}

// TurnKeys are the keys that the turns of terminal steps and of scenarios share.
type TurnKeys struct {
	Text   *string       `toml:"text" help:"Typed as it is, with no Enter."`
	Paste  *string       `toml:"paste" help:"Pasted, as a bracketed paste if the program has turned that on."`
	Keys   []string      `toml:"keys" help:"Keys: a character, Enter, Tab, Escape, Space, Backspace, Up, Down, Left, Right, Home, End, PageUp, PageDown, Insert, Delete, F1 to F12, KP0 to KP9, or tmux's name for one. Prefix C-, M-, S- or Super- for a modifier. On tmux any other word is typed."`
	Click  any           `toml:"click" as:"data" help:"Clicks on [row, col], or on a text once it is on the screen exactly once. It waits until the program has turned the mouse on."`
	Scroll any           `toml:"scroll" as:"data" help:"Turns the wheel one notch down on a text or on [row, col]. { on = …, up = 3 } or down says how far."`
	Resize []int         `toml:"resize" help:"The terminal's new size, as [cols, rows]."`
	Pause  keys.Duration `toml:"pause" help:"How long to wait after the input, whatever the program does."`
	Gone   *string       `toml:"gone" as:"regexp" help:"Waits until this pattern leaves the screen. It must have been there at the last input or since."`
	Expect *string       `toml:"expect" as:"expr" sees:"screen,cursor,title" help:"An expression over screen, cursor, title and style(text) that must become true."`
	Region *region       `toml:"region" help:"The only part of the screen that expect_regex, gone and expect see. Its wrapped lines are joined, and for a pattern so are those that fill it."`
}

// region is a part of a screen.
type region struct {
	Rows []int `toml:"rows" help:"The first and the last row, counted from 1. Default: all."`
	Cols []int `toml:"cols" help:"The first and the last column, counted from 1. Default: all."`
}

// inputs returns the keys of the turn that give the program input.
func (t turn) inputs() (names []string) {
	for name, given := range map[string]bool{
		"prompt": t.Prompt != nil, "text": t.Text != nil, "paste": t.Paste != nil, "keys": len(t.Keys) > 0,
		"click": t.Click != nil, "scroll": t.Scroll != nil, "resize": t.Resize != nil,
	} {
		if given {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// validate checks the turn's keys. at is its path, such as "turns.0.".
func (t turn) validate(at string) error {
	var errs []error
	invalidIf := func(when bool, key, format string, args ...any) {
		if when {
			errs = append(errs, keys.Invalid(at+key, format, args...))
		}
	}
	if inputs := t.inputs(); len(inputs) > 1 {
		invalidIf(true, inputs[0], "a turn takes %s or %s, not both: make it two turns", inputs[1], inputs[0])
	}
	invalidIf(t.Prompt != nil && strings.ContainsRune(*t.Prompt, 0), "prompt", `a prompt cannot hold a NUL: press it with keys = ["C-@"]`)
	invalidIf(t.Text != nil && *t.Text == "", "text", "text is empty, so it types nothing")
	invalidIf(t.Paste != nil && *t.Paste == "", "paste", "paste is empty, so it pastes nothing")
	invalidIf(t.Resize != nil && !isCellPair(t.Resize), "resize", "resize is [cols, rows], each from 1 to %d", maxCells)
	invalidIf(t.Gone != nil && matchesEmpty(*t.Gone), "gone", "this matches the empty text, which never leaves the screen")
	invalidIf(t.Expect != nil && strings.TrimSpace(*t.Expect) == "", "expect", "the expression is empty")
	if t.Click != nil && !isPlaceholderText(t.Click) {
		_, err := pointerAt(t.Click)
		invalidIf(err != nil, "click", "click takes %v", err)
	}
	if t.Scroll != nil && !isPlaceholderText(t.Scroll) {
		_, err := scrollOf(t.Scroll)
		invalidIf(err != nil, "scroll", "scroll takes %v", err)
	}
	if r := t.Region; r != nil {
		invalidIf(r.Rows == nil && r.Cols == nil, "region", "a region needs rows, cols or both")
		invalidIf(t.ExpectRegex == "" && t.Gone == nil && t.Expect == nil, "region", "a region needs expect_regex, gone or expect, which look only there")
		isRange := func(pair []int) bool { return pair == nil || isCellPair(pair) && pair[0] <= pair[1] }
		invalidIf(!isRange(r.Rows), "region.rows", "rows is [first, last], each from 1 to %d", maxCells)
		invalidIf(!isRange(r.Cols), "region.cols", "cols is [first, last], each from 1 to %d", maxCells)
	}
	return errors.Join(errs...)
}

func isCellPair(pair []int) bool {
	return len(pair) == 2 && slices.Min(pair) >= 1 && slices.Max(pair) <= maxCells
}

// wholeNumber returns a value if it is a whole number, or else 0.
func wholeNumber(value any) int {
	normal, _ := values.Normalize(value) // what is not data is no number either
	number, _ := normal.(int64)
	return int(number)
}

// pointerAt returns a click on a text, or on [row, col]. Its error says what the value should be.
func pointerAt(target any) (*terminal.Pointer, error) {
	switch target := target.(type) {
	case string:
		if strings.TrimSpace(target) != "" && !strings.Contains(target, "\n") {
			return &terminal.Pointer{Text: target}, nil
		}
	case []any:
		var pair []int
		for _, value := range target {
			pair = append(pair, wholeNumber(value))
		}
		if isCellPair(pair) {
			return &terminal.Pointer{Row: pair[0], Col: pair[1]}, nil
		}
	}
	return nil, fmt.Errorf("a text of one line, or [row, col] with each from 1 to %d", maxCells)
}

// scrollOf returns the turn of the wheel that a scroll key describes. Its error says what the value should be.
func scrollOf(value any) (*terminal.Pointer, error) {
	table, isTable := value.(map[string]any)
	if !isTable {
		table = map[string]any{"on": value, "down": 1}
	}
	notches := wholeNumber(table["down"]) + wholeNumber(table["up"])
	names := strings.Join(slices.Sorted(maps.Keys(table)), " ")
	if names != "down on" && names != "on up" || notches < 1 || notches > maxNotches {
		return nil, fmt.Errorf(`a text, [row, col], or a table such as { on = "text", up = 3 } with up or down from 1 to %d`, maxNotches)
	}
	pointer, err := pointerAt(table["on"])
	if err != nil {
		return nil, err
	}
	pointer.Notches = notches
	if names == "on up" {
		pointer.Notches = -notches
	}
	return pointer, nil
}

// describe returns the turn's input as the report shows it.
func (t turn) describe() string {
	switch {
	case t.Click != nil:
		return "click " + values.JSON(t.Click)
	case t.Scroll != nil:
		return "scroll " + values.JSON(t.Scroll)
	case t.Resize != nil:
		return fmt.Sprintf("resize %dx%d", t.Resize[0], t.Resize[1])
	}
	return textOf(cmp.Or(t.Prompt, t.Text, t.Paste)) + strings.Join(t.Keys, " ")
}

func textOf(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

// timeLimit returns the longest time that the turn can take.
func (t turn) timeLimit() time.Duration {
	return t.TimeoutS.Or(defaultTurnTimeout) + time.Duration(t.Pause)
}

// playable returns the turn as a terminal plays it. Its expression reads env besides the screen.
func (t turn) playable(env expression.Env) (played terminal.Turn, err error) {
	// Validate again, now that the placeholders have been replaced.
	if err := t.validate(""); err != nil {
		return played, err
	}
	played = terminal.Turn{
		Prompt: t.Prompt, Text: textOf(t.Text), Paste: textOf(t.Paste), Keys: t.Keys, Pause: time.Duration(t.Pause),
		Expect: t.ExpectRegex, Gone: textOf(t.Gone), Timeout: t.TimeoutS.Or(defaultTurnTimeout),
	}
	switch {
	case t.Click != nil:
		played.Pointer, err = pointerAt(t.Click)
	case t.Scroll != nil:
		played.Pointer, err = scrollOf(t.Scroll)
	case t.Resize != nil:
		played.Resize = &terminal.Size{Cols: t.Resize[0], Rows: t.Resize[1]}
	}
	if err != nil {
		return played, fmt.Errorf("the mouse needs %w", err)
	}
	if t.Region != nil {
		all := []int{1, maxCells}
		rows, cols := slices.Concat(t.Region.Rows, all), slices.Concat(t.Region.Cols, all)
		played.Region = &picture.Region{Top: rows[0], Bottom: rows[1], Left: cols[0], Right: cols[1]}
	}
	if t.Expect != nil {
		played.Check, err = screenCheck(*t.Expect, env)
	}
	return played, err
}

// findsOldText reports whether a turn that passed looks for a text, and would have found it with no answer to its
// input. One that asks only about an absent text, the cursor, a style or the title may mean that a key does nothing.
func (t turn) findsOldText(played terminal.Turn, outcome terminal.Outcome) bool {
	if outcome.Unanswered == nil {
		return false
	}
	program, err := expression.Compile(*t.Expect)
	if err != nil || program.ReadsFiles() || program.Calls("requests") { // What those gave before the input is not known.
		return false
	}
	findsText := func(read result.Read) bool { return read.Field == "screen" && read.Finds }
	return slices.ContainsFunc(program.Inspection().Reads, findsText) && played.Check(outcome.Unanswered) == nil
}

// screenCheck returns the function that evaluates an expression on a screen. Its error shows the values that
// the expression read, except the screen, which the report shows anyway.
func screenCheck(source string, env expression.Env) (func(*picture.Picture) error, error) {
	program, err := expression.Compile(source)
	return func(screen *picture.Picture) error {
		seen := env.With(picture.Variable, screen).With(result.Variable, &result.Result{IsScreen: true})
		for name, value := range screen.Fields() {
			seen = seen.With(name, value)
		}
		err := program.Check(seen)
		mismatch, ok := errors.AsType[*result.Mismatch](err)
		if !ok {
			return err
		}
		message := mismatch.Message
		for _, operand := range mismatch.Operands {
			if operand.Name != "screen" {
				message += fmt.Sprintf("; %s is %s", operand.Name, operand.Value)
			}
		}
		return errors.New(message)
	}, err
}
