package scaffold

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/kinds/terminal"
	"github.com/journey/journey/internal/lang/tomlfile"
)

// maxPhrase is how many characters of a row a turn waits for.
const maxPhrase = 60

// Shown is what a person did with the product in a terminal.
type Shown struct {
	Seen
	Size   terminal.Size
	Turns  []*terminal.ShownTurn
	Exited bool // the product ended by itself
	// Conceal hides the secrets in a text, and their fragments.
	Conceal func(string) string
}

// OfTurns returns a journey that plays what a person did, and warnings about it.
func (j Journey) OfTurns(shown *Shown) (text string, warnings []string, err error) {
	g := &turnWriter{generator: newGenerator(&shown.Seen), conceal: shown.Conceal}
	j.Description = shown.Mask(j.Description)
	file := j.header()
	file.line("\n[[steps]]\ntype = \"terminal\"\nargv = %s", formatList(g.arguments()))
	file.line("cols = %d\nrows = %d", shown.Size.Cols, shown.Size.Rows)
	if shown.Timeout > 0 {
		file.set("timeout", shown.Timeout.String())
	}
	if shown.Exited {
		file.line("wait_exit = true\nexpect_returncode = %d", shown.Returncode)
	}
	checked := false
	typed := "" // A pause or a key in the middle of a secret spreads it over several turns.
	for i, turn := range shown.Turns {
		input, wait := g.inputOf(turn), g.waitOf(turn)
		if keys := slices.DeleteFunc([]string{input, wait}, func(key string) bool { return key == "" }); len(keys) > 0 {
			file.line("\n[[steps.turns]]\n%s", strings.Join(keys, "\n"))
		}
		checked = checked || wait != ""
		typed += g.input(turn.Typed())
		if turn.Prompt != nil && !strings.Contains(input, "{env.") && isUnseen(turn, *turn.Prompt) {
			warnings = append(warnings, fmt.Sprintf("what you typed in turn %d did not stay on the screen: if it is a password, write it as {env.NAME}", i+1))
		}
	}
	text = file.String()
	switch {
	case shown.Conceal(text) != text, shown.Conceal(typed) != typed:
		return "", nil, errors.New("the journey would hold a part of a secret: paste a secret whole, so that it can be written as {env.NAME}")
	case !checked:
		return "", nil, errors.New("nothing steady appeared on the screen, so the journey would check nothing")
	}
	return text, warnings, nil
}

// isUnseen reports whether text, long enough for a password, was typed after a question for one and is not shown.
func isUnseen(turn *terminal.ShownTurn, text string) bool {
	asked := strings.ToLower(turn.Before.Rows[turn.Before.Cursor.Row-1].Text.String())
	forSecret := slices.ContainsFunc([]string{"pass", "token", "key", "secret", "pin"}, func(word string) bool { return strings.Contains(asked, word) })
	return forSecret && len(text) >= 4 && len(turn.After.Find(text)) == 0
}

// turnWriter writes the keys of turns.
type turnWriter struct {
	*generator
	conceal func(string) string
}

// inputOf returns the key that gives a turn's input, or "" if it has none.
func (g *turnWriter) inputOf(turn *terminal.ShownTurn) string {
	switch p := turn.Pointer; {
	case turn.Prompt != nil:
		return "prompt = " + tomlfile.FormatString(g.input(*turn.Prompt))
	case turn.Text != "":
		return "text = " + tomlfile.FormatString(g.input(turn.Text))
	case turn.Paste != "":
		return "paste = " + tomlfile.FormatMultiline(g.input(turn.Paste))
	case turn.Keys != nil:
		return "keys = " + formatList(turn.Keys)
	case turn.Resize != nil:
		return fmt.Sprintf("resize = [%d, %d]", turn.Resize.Cols, turn.Resize.Rows)
	case p == nil:
		return ""
	case p.Notches > 0:
		return fmt.Sprintf("scroll = { on = [%d, %d], down = %d }", p.Row, p.Col, p.Notches)
	case p.Notches < 0:
		return fmt.Sprintf("scroll = { on = [%d, %d], up = %d }", p.Row, p.Col, -p.Notches)
	default:
		return fmt.Sprintf("click = [%d, %d]", p.Row, p.Col)
	}
}

// waitOf returns the key that waits for what a turn did: something that appeared, or else its echo, something that
// went, or the cursor's move. It returns "" if the turn changed nothing steady.
func (g *turnWriter) waitOf(turn *terminal.ShownTurn) string {
	pattern := func(text string) string { return tomlfile.FormatString(g.escape(regexp.QuoteMeta(text))) }
	before, after := turn.Before.Joined().String(), turn.After.Joined().String()
	steady := g.phrases(turn.Steady())
	if i := slices.IndexFunc(steady, turn.Appeared); i >= 0 {
		return "expect_regex = " + pattern(steady[i])
	}
	if i := slices.IndexFunc(steady, func(text string) bool { return !strings.Contains(before, text) }); i >= 0 {
		return "expect = " + tomlfile.FormatString("screen contains "+strconv.Quote(steady[i]))
	}
	earlier := g.phrases(strings.Split(before, "\n"))
	if i := slices.IndexFunc(earlier, func(text string) bool { return !strings.Contains(after, text) }); i >= 0 {
		return "gone = " + pattern(earlier[i])
	}
	if at := turn.After.Cursor; at.Visible && at != turn.Before.Cursor && before == after {
		return fmt.Sprintf("expect = 'cursor.row == %d && cursor.col == %d'", at.Row, at.Col)
	}
	return ""
}

// betweenPhrases matches what parts the phrases of a row: a gap, a frame, or the dots of a spinner.
var betweenPhrases = lazy.Regexp(`\s{2,}|[\x{2500}-\x{259F}\x{2800}-\x{28FF}|]`)

// phrases returns the parts of rows that will be the same in another run, in order. Words come before numbers,
// which change more often.
func (g *turnWriter) phrases(rows []string) []string {
	var words, others []string
	for _, row := range rows {
		if g.conceal(row) != row {
			continue
		}
		for _, part := range g.split(row) {
			for _, phrase := range betweenPhrases().Split(part.literal, -1) {
				letters := []rune(strings.TrimSpace(phrase))
				phrase = strings.TrimSpace(string(letters[:min(len(letters), maxPhrase)]))
				switch hasDigit := strings.ContainsFunc(phrase, unicode.IsDigit); {
				case g.isPartOfValue(phrase):
				case !hasDigit && len(letters) >= 3 && strings.ContainsFunc(phrase, unicode.IsLetter):
					words = append(words, phrase)
				case hasDigit || len(letters) >= 3:
					others = append(others, phrase)
				}
			}
		}
	}
	return append(words, others...)
}

// isPartOfValue reports whether a phrase has a piece of a value that differs between runs, such as a wrapped path.
func (g *turnWriter) isPartOfValue(phrase string) bool {
	const piece = 6
	for _, value := range g.Values {
		for i := 0; i+piece <= len(value); i++ {
			if part := value[i : i+piece]; strings.Contains(phrase, part) && strings.ContainsAny(part, "/0123456789") {
				return true
			}
		}
	}
	return false
}
