package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fatih/color"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

// maxSourceBytes is the size to which a line of a journey is shortened.
const maxSourceBytes = 200

// place returns the file and line of what failed: the key if that is known, and else its table.
func (f failure) place() string {
	if i := slices.IndexFunc(f.source, func(line report.SourceLine) bool { return line.Failed }); i >= 0 {
		f.pos.Line = f.source[i].Number
	}
	return f.pos.String()
}

// sourceShows reports whether each line of text is a whole string among the failure's source lines.
func (f failure) sourceShows(text string) bool {
	for _, want := range splitLines(text) {
		if !slices.ContainsFunc(f.source, func(line report.SourceLine) bool { return stringOffset(line.Text, want) >= 0 }) {
			return false
		}
	}
	return true
}

// stringOffset returns where a line of TOML has value as a string with no escapes, or -1.
func stringOffset(line, value string) int {
	at := max(strings.Index(line, "'"+value+"'"), strings.Index(line, `"`+value+`"`))
	if at < 0 || len(line) > maxSourceBytes {
		return -1
	}
	return at + 1
}

// source writes a failure's lines of the journey, with the short values of an expression
// under the parts that had them. It returns the fields that this did not show.
func (p *printer) source(indent string, failed failure) fields {
	rest := slices.Clone(failed.fields)
	if len(failed.source) == 0 {
		return rest
	}
	var expressions []string
	if i := slices.IndexFunc(rest, func(f field) bool { return f.label == "expected" }); i >= 0 && failed.sourceShows(rest[i].text) {
		expressions = splitLines(rest[i].text)
		rest = slices.Delete(rest, i, i+1)
	}
	digits := len(strconv.Itoa(failed.source[len(failed.source)-1].Number))
	shown := map[field]bool{}
	for _, line := range failed.source {
		p.line(indent, p.faint(fmt.Sprintf("%*d |", digits, line.Number))+" "+escape.Line(shorten(line.Text, maxSourceBytes)))
		for _, expression := range expressions {
			start := stringOffset(line.Text, expression)
			if start < 0 {
				continue
			}
			margin := p.faint(strings.Repeat(" ", digits)+" |") + " "
			marked := false
			mark := func(at int, part, value string) {
				space := strings.Repeat(" ", displayWidth(escape.Line(line.Text[:start+at])))
				p.line(indent, margin+space+p.paint(strings.Repeat("^", displayWidth(part)), color.FgRed)+" "+escape.Line(value))
				marked = true
			}
			for _, f := range rest {
				at := wordOffset(expression, f.label)
				if f.kind == operandField && at >= 0 && len(f.text) <= maxQuotedBytes {
					mark(at, f.label, f.text)
					shown[f] = true
				}
			}
			if !marked && !slices.ContainsFunc(rest, func(f field) bool { return f.label == "problem" }) {
				mark(0, expression, "false")
			}
		}
	}
	return slices.DeleteFunc(rest, func(f field) bool { return shown[f] })
}

// wordOffset returns where an expression has part, other than inside a longer name or at the start of a string, or -1.
func wordOffset(expression, part string) int {
	joins := func(at int) bool {
		if at < 0 || at >= len(expression) {
			return false
		}
		c := expression[at]
		return c == '_' || c == '"' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
	}
	for at := range len(expression) {
		if strings.HasPrefix(expression[at:], part) && !joins(at-1) && !joins(at+len(part)) {
			return at
		}
	}
	return -1
}
