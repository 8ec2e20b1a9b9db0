package render

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/journey/journey/internal/base/picture"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

// escapeStyled returns styled text with its characters escaped.
func escapeStyled(text picture.Text) (escaped picture.Text) {
	for _, span := range text {
		escaped = append(escaped, picture.Span{Text: escape.Text(span.Text), Style: span.Style})
	}
	return escaped
}

// addFailedScreen appends the screen of a turn that failed, if one did, after the scrollback above it.
// It reports whether those stand for the step's stdout.
func (f *fields) addFailedScreen(r *report.Result) (isStdout bool) {
	if len(r.Screens) == 0 {
		return false
	}
	last := r.Screens[len(r.Screens)-1]
	if last.OK || last.Text == "" {
		return false
	}
	if !r.StreamsApart {
		f.addKind("scrollback", above(last.Text, r.Stdout), outputField)
	}
	var text strings.Builder
	for _, line := range escapeStyled(last.Content()).Lines() {
		for _, span := range line {
			if span.Style == (picture.Style{}) {
				text.WriteString(span.Text)
			} else {
				text.WriteString(span.Escape() + span.Text + ansi.ResetStyle)
			}
		}
		text.WriteByte('\n')
	}
	f.addKind("screen", text.String(), screenField)
	return !r.StreamsApart
}

// above returns what comes before a screen's text at the end of stdout, whose lines are not wrapped.
// It returns nothing if stdout ends otherwise.
func above(screen, stdout string) string {
	words := strings.Join(strings.Fields(screen), "")
	for i := len(words) - 1; i >= 0; i-- {
		var found bool
		stdout, found = strings.CutSuffix(strings.TrimRight(stdout, " \n"), words[i:i+1])
		if !found {
			return ""
		}
	}
	if strings.TrimFunc(stdout, unicode.IsSpace) == "" {
		return ""
	}
	return strings.TrimRight(stdout, " ")
}

// screenLines returns every row of a screen field, in its colours if the printer has any.
func (p *printer) screenLines(text string) []string {
	if !p.color {
		text = ansi.Strip(text)
	}
	return splitLines(text)
}
