// Package wildcard compares a whole text with an expected one that may leave parts open.
//
// In an expected text, [..] stands for any text within a line, and a line of ... for any number
// of lines. [[..]] is the text [..], and [[...]] is the text ... .
//
// [Parse] reads an expected text, [Pattern.Matches] compares, and [Pattern.Refit] returns the
// expected text that a changed output needs. [Escape] makes any output match only itself.
package wildcard

import (
	"slices"
	"strings"
)

// The two wildcards, and how each is written as plain text.
const (
	AnyText  = "[..]"
	anyLines = "..."

	escapedText  = "[[..]]"
	escapedLines = "[[...]]"
)

// Pattern is a parsed expected text.
type Pattern struct{ lines []line }

// line is what lies between two line feeds. So a text that ends in one has an empty last line.
type line struct {
	written string   // as the file has it; empty for the parts of a line that a value has split
	isAny   bool     // it is a line of ...
	parts   []string // the plain texts, with a [..] between each two
}

// Parse reads an expected text. The text between wildcards goes through expand, whose result is
// never taken for a wildcard. A nil expand changes nothing.
func Parse(written string, expand func(string) (string, error)) (Pattern, error) {
	var p Pattern
	for text := range strings.SplitSeq(written, "\n") {
		if text == anyLines {
			p.lines = append(p.lines, line{written: text, isAny: true})
			continue
		}
		current := line{written: text}
		for _, part := range splitLine(text) {
			if expand != nil {
				var err error
				if part, err = expand(part); err != nil {
					return Pattern{}, err
				}
			}
			pieces := strings.Split(part, "\n")
			for _, piece := range pieces[:len(pieces)-1] {
				p.lines = append(p.lines, line{parts: append(current.parts, piece)})
				current = line{}
			}
			current.parts = append(current.parts, pieces[len(pieces)-1])
		}
		p.lines = append(p.lines, current)
	}
	return p, nil
}

// splitLine returns the plain texts around the wildcards of a line, with the escapes undone.
func splitLine(text string) []string {
	var parts []string
	var part strings.Builder
	for text != "" {
		length := 1
		switch {
		case strings.HasPrefix(text, escapedText):
			part.WriteString(AnyText)
			length = len(escapedText)
		case strings.HasPrefix(text, escapedLines):
			part.WriteString(anyLines)
			length = len(escapedLines)
		case strings.HasPrefix(text, AnyText):
			parts = append(parts, part.String())
			part.Reset()
			length = len(AnyText)
		default:
			part.WriteByte(text[0])
		}
		text = text[length:]
	}
	return append(parts, part.String())
}

// Escape returns the expected text that matches exactly text.
func Escape(text string) string {
	lines := strings.Split(text, "\n")
	for i, plain := range lines {
		if plain == anyLines {
			lines[i] = escapedLines
			continue
		}
		plain = strings.ReplaceAll(plain, escapedLines, "[["+escapedLines+"]]")
		lines[i] = strings.ReplaceAll(plain, AnyText, escapedText)
	}
	return strings.Join(lines, "\n")
}

// ChecksNothing reports whether the pattern has wildcards and asks for nothing besides, not even for a line.
func (p Pattern) ChecksNothing() bool {
	return slices.ContainsFunc(p.lines, func(l line) bool { return l.isAny || len(l.parts) > 1 }) && p.Matches("")
}

// Matches reports whether the whole of text matches.
func (p Pattern) Matches(text string) bool {
	got := strings.Split(text, "\n")
	// After a mismatch, the latest ... takes one more line. Earlier ones never need to.
	next, lastAny, resume := 0, -1, 0
	for at := 0; at < len(got); {
		switch {
		case next < len(p.lines) && p.lines[next].isAny:
			lastAny, resume = next, at
			next++
		case next < len(p.lines) && p.lines[next].matches(got[at]):
			next++
			at++
		case lastAny < 0:
			return false
		default:
			resume++
			next, at = lastAny+1, resume
		}
	}
	return next == len(p.lines)
}

func (l line) matches(text string) bool {
	last := len(l.parts) - 1
	if last == 0 {
		return text == l.parts[0]
	}
	text, found := strings.CutPrefix(text, l.parts[0])
	for _, part := range l.parts[1:last] {
		if !found {
			return false
		}
		_, text, found = strings.Cut(text, part)
	}
	return found && strings.HasSuffix(text, l.parts[last])
}
