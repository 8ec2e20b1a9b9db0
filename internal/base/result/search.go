package result

import (
	"encoding/binary"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/charmbracelet/x/ansi"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/warning"
)

// Search is a check's search for a text or a pattern. Its methods find the answers that the product did not earn.
type Search struct {
	Sought  string
	Pattern *regexp.Regexp // Sought compiled, or nil if it is plain text
	// Saved is true if Sought ends in the value of a variable.
	Saved bool

	// In is the result whose Field is searched. It is nil for any other text.
	In    *Result
	Field string
}

// Finds reports whether text has what is sought.
func (s Search) Finds(text string) bool {
	if s.Pattern != nil {
		return s.Pattern.MatchString(text)
	}
	return strings.Contains(text, s.Sought)
}

func (s Search) count(text string) int {
	if s.Pattern != nil {
		return len(s.Pattern.FindAllStringIndex(text, -1))
	}
	return strings.Count(text, s.Sought)
}

// onScreen reports whether the text is what an emulator drew, and not the bytes that a program wrote.
func (s Search) onScreen() bool {
	return s.In != nil && s.In.IsScreen && (s.Field == "screen" || s.Field == "stdout" && !s.In.StreamsApart)
}

// DoubtFound returns a warning, and true, if a search of text found only what the program never showed.
func (s Search) DoubtFound(text string) (warning.Warning, bool) {
	if s.Pattern != nil && s.Pattern.MatchString("") && strings.HasSuffix(text, "\n") && strings.Contains(s.Sought, "^") {
		if match := s.Pattern.FindStringIndex(text); match != nil && match[0] == len(text) {
			return warning.New(warning.AlwaysTrue, "the pattern matched only the nothing after the last newline: make it ask for at least one character"), true
		}
	}
	if s.foundOnlyEcho(text) {
		return warning.New(warning.StaleText, "%s has this only as the terminal's echo of the input: look for text that the program adds", s.Field), true
	}
	if s.onScreen() && s.In.Picture != nil {
		visible, differs := s.In.Picture.WithoutHidden()
		if differs && s.count(text) <= s.count(s.In.Picture.Joined().String())-s.count(visible.Joined().String()) {
			return warning.New(warning.HiddenText, "%s has this only as concealed text: expect what is shown, or check style(text).hidden", s.Field), true
		}
	}
	return warning.Warning{}, false
}

func (s Search) foundOnlyEcho(text string) bool {
	if s.In == nil || s.In.Echoed == "" || !s.onScreen() && s.Field != "tty" {
		return false
	}
	echoes := s.count(s.In.Echoed)
	if s.Field == "screen" && s.count(string(s.In.Stdout.Data)) > echoes { // The echo may have scrolled away.
		return false
	}
	return s.count(text) <= echoes
}

// escapeInPattern matches the ways in which a regular expression spells ESC, other than at the start of a negated class.
var escapeInPattern = lazy.Regexp(`(?i)(^|[^^])(\x1b|\\x1b|\\x\{0*1b\}|\\033)`)

// DoubtMissed returns a warning, and true, if a search of text found nothing only because of the form that either has.
func (s Search) DoubtMissed(text string) (warning.Warning, bool) {
	seeksEscape := strings.Contains(s.Sought, "\x1b") || s.Pattern != nil && escapeInPattern().MatchString(s.Sought)
	line := strings.TrimRight(s.Sought, "\r\n")
	switch {
	case seeksEscape && s.onScreen():
		return warning.New(warning.AlwaysTrue, "a terminal's %s never holds an escape sequence: check style(text), or a golden file with styles = true", s.Field), true
	case s.onScreen() && s.needsEndBlanks():
		return warning.New(warning.NearlyEqual, "the text is there, but a terminal's %s has no blanks at the end of a line: leave those out", s.Field), true
	case strings.Contains(text, "\x1b[") && s.Finds(ansi.Strip(text)):
		return warning.New(warning.NearlyEqual, "the text is there, with an escape sequence in it: turn the program's colours off, or run it in a terminal step"), true
	case isUTF16(text) && s.Finds(fromUTF16(text)):
		return warning.New(warning.NearlyEqual, "the text is there, in UTF-16: convert the output to UTF-8 first"), true
	case s.missesByLastNewline(text):
		return warning.New(warning.NearlyEqual, "the pattern matches but for the newline at the end of the text: start it with (?m), or use trim()"), true
	case s.missesLaterLine(text):
		return warning.New(warning.NearlyEqual, `the pattern matches a later line, but ^ is the start of the whole text: put (?m) before it, or write \A`), true
	case s.Saved && s.Pattern == nil && line != s.Sought && line != "" && hasWord(text, line):
		return warning.New(warning.NearlyEqual, "the text is there, but for the newline at the end of the variable: save it with trim()"), true
	}
	return warning.Warning{}, false
}

// needsEndBlanks reports whether a terminal has what is sought only with the blanks that the program wrote at the ends of lines.
func (s Search) needsEndBlanks() bool {
	return s.In.WithEndBlanks != "" && s.Finds(s.In.WithEndBlanks) && !s.Finds(string(s.In.Stdout.Data))
}

// meansLineEnd matches a pattern whose final $ is meant as the end of a line: it starts with ^, or the $ follows
// a word or a group. Any other pattern may be about the newline itself.
var meansLineEnd = lazy.Regexp(`(?:^\^.*|[^\\]\w|\))\$$`)

// missesByLastNewline reports whether a pattern that ends in $ would match without the text's last newline.
func (s Search) missesByLastNewline(text string) bool {
	line, hadNewline := strings.CutSuffix(text, "\n")
	namesNewline := strings.Contains(s.Sought, `\n`) || strings.Contains(s.Sought, "\n")
	return s.Pattern != nil && hadNewline && line != "" && !namesNewline && meansLineEnd().MatchString(s.Sought) && s.Finds(line)
}

var startsWithWord = lazy.Regexp(`^\^\(?\w`)

// missesLaterLine reports whether a pattern that starts with ^ and a word matches at the start of a later line.
func (s Search) missesLaterLine(text string) bool {
	if s.Pattern == nil || !startsWithWord().MatchString(s.Sought) {
		return false
	}
	found, _ := regexp.MatchString("(?m)"+s.Sought, text) // It has compiled without the flag.
	return found
}

// hasWord reports whether text has word, other than as a part of a longer one.
func hasWord(text, word string) bool {
	if !strings.Contains(text, word) {
		return false
	}
	found, _ := regexp.MatchString(`(^|\W)`+regexp.QuoteMeta(word)+`(\W|$)`, text) // Bytes that are not UTF-8 are no word.
	return found
}

// isUTF16 reports whether text starts with a byte order mark, or with four characters that have a zero byte each.
func isUTF16(text string) bool {
	zerosFrom := func(i int) bool { return len(text) >= 8 && text[i]|text[i+2]|text[i+4]|text[i+6] == 0 }
	return strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") || zerosFrom(0) != zerosFrom(1)
}

func fromUTF16(text string) string {
	var order binary.ByteOrder = binary.LittleEndian
	if text[0] == 0 || strings.HasPrefix(text, "\xfe\xff") {
		order = binary.BigEndian
	}
	data, units := []byte(text), make([]uint16, len(text)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return strings.TrimPrefix(string(utf16.Decode(units)), "\ufeff")
}
