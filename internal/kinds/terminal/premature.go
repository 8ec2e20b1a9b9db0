package terminal

import (
	"cmp"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/picture"
)

// This file gathers what shows that a check passed before the program had answered, or missed what it wrote. Nothing in it waits.

// unanswered returns what a turn would see if the program ignored its input: the screen from before, with the
// line that was sent if that is echoed.
func (t *Terminal) unanswered(turn Turn, echoed bool) *picture.Picture {
	shown := new(*t.matcher.shown[0]())
	text, submitted := t.typedText(turn)
	if row := shown.Cursor.Row - 1; submitted && echoed && row >= 0 && row < len(shown.Rows) {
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

// withEndBlanks returns the text of a screen with the blanks that the program wrote at the ends of its lines,
// or "" if it wrote none. Only the raw output tells those from empty cells.
func (t *Terminal) withEndBlanks(now *screen) string {
	const searched = 256 << 10
	raw, _ := t.output.between(now.at.offset-searched, now.at.offset)
	written := map[string]string{}
	for _, line := range writtenLines(raw) {
		if text := trimmed(line); text != line && text != "" {
			written[text] = line
		}
	}
	if len(written) == 0 {
		return ""
	}
	var text strings.Builder
	for _, line := range now.lines {
		text.WriteString(cmp.Or(written[trimmed(line)], trimmed(line)) + "\n")
	}
	return text.String()
}
