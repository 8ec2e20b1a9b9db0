package terminal

import (
	"regexp"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/picture"
)

// This file gathers what shows that a check passed before the program had answered. Nothing in it waits.

// unanswered returns what a turn would see if the program ignored its input: the screen from before, with the
// echo of a line that was sent.
func (t *Terminal) unanswered(turn Turn) *picture.Picture {
	shown := new(*t.matcher.shown[0]())
	text, submitted := t.typedText(turn)
	if row := shown.Cursor.Row - 1; submitted && t.matcher.echo.confirmed && row >= 0 && row < len(shown.Rows) {
		shown.Rows = slices.Clone(shown.Rows)
		line := shown.Rows[row].Text
		gap := strings.Repeat(" ", max(0, shown.Cursor.Col-1-picture.Width(line.String())))
		shown.Rows[row].Text = append(slices.Clone(line), picture.Span{Text: gap + text})
	}
	if turn.Region != nil {
		return shown.Crop(*turn.Region)
	}
	return shown
}

// Idle reports whether the program is known to have dealt with all its input: it has exited, or only more can wake it.
func (t *Terminal) Idle() bool {
	return t.output.position().exited || t.activity().waiting || len(t.device.processes()) == 0
}

// kernelEcho is typed text that the terminal showed by itself.
type kernelEcho struct {
	text   string
	offset int64 // where the output stood
}

// echoed returns the echoes that the program cannot have wiped since, one a line.
func (t *Terminal) echoed(now *screen) string {
	var lines []string
	for _, e := range t.echoes {
		if e.offset >= now.at.repainted {
			lines = append(lines, e.text)
		}
	}
	return strings.Join(lines, "\n")
}

// lastLine is the last line of a screen on which a pattern has just matched. The program may not have ended it.
type lastLine struct {
	pattern *regexp.Regexp
	source  string
	text    string
	index   int
	offset  int64
}

func newLastLine(pattern *regexp.Regexp, source string, now *screen) *lastLine {
	lines := now.all()
	if len(lines) == 0 {
		return nil
	}
	return &lastLine{pattern: pattern, source: source, text: lines[len(lines)-1], index: len(lines) - 1, offset: now.at.offset}
}

// noteOutgrown records a pattern that matched a line, and no longer does now that the program has written more of it.
// It must come before any input, whose echo may go on that line.
func (t *Terminal) noteOutgrown(last *lastLine, now *screen) {
	lines := now.all()
	if last == nil || last.index >= len(lines) {
		return
	}
	matches := func(line string) bool {
		return last.pattern.MatchString(line) || last.pattern.MatchString(trimmed(line))
	}
	rest, extended := strings.CutPrefix(lines[last.index], last.text)
	if !extended || trimmed(rest) == "" || !matches(last.text) || matches(lines[last.index]) {
		return
	}
	// A line that was drawn anew, as a counter is, did once read as it matched.
	raw, _ := t.output.between(last.offset, now.at.offset)
	written, _, _ := strings.Cut(raw, "\r")
	if strings.HasPrefix(escapePattern().ReplaceAllString(written, ""), trimmed(rest)) {
		t.outgrown = append(t.outgrown, last.source)
	}
}
