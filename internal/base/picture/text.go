package picture

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Span is text of one style.
type Span struct {
	Text string `json:"text"`
	Style
}

// Text is styled text.
type Text []Span

// String returns the text without its styles.
func (t Text) String() string {
	var text strings.Builder
	for _, span := range t {
		text.WriteString(span.Text)
	}
	return text.String()
}

// Styled reports whether any of the text has a style.
func (t Text) Styled() bool {
	return slices.ContainsFunc(t, func(span Span) bool { return span.Style != Style{} })
}

// Append adds spans to t, and merges neighbours of one style. Like append, it may change t.
func (t Text) Append(spans ...Span) Text {
	for _, span := range spans {
		switch {
		case span.Text == "":
		case len(t) > 0 && t[len(t)-1].Style == span.Style:
			t[len(t)-1].Text += span.Text
		default:
			t = append(t, span)
		}
	}
	return t
}

// TrimEnd returns the text without the blanks at its end that cannot be seen. It may change t.
func (t Text) TrimEnd() Text {
	for len(t) > 0 && t[len(t)-1].OnBlank() == (Style{}) {
		last := &t[len(t)-1]
		last.Text = strings.TrimRight(last.Text, " ")
		if last.Text != "" {
			break
		}
		t = t[:len(t)-1]
	}
	return t
}

// Lines returns the text's lines, without their line ends.
func (t Text) Lines() (lines []Text) {
	var line Text
	for _, span := range t {
		for part := range strings.Lines(span.Text) {
			text, ended := strings.CutSuffix(part, "\n")
			line = line.Append(Span{Text: text, Style: span.Style})
			if ended {
				lines = append(lines, line)
				line = nil
			}
		}
	}
	if len(line) > 0 {
		lines = append(lines, line)
	}
	return lines
}

// Rows lays the text out as a terminal of that width would.
func (t Text) Rows(cols int) (rows []Row) {
	for _, line := range t.Lines() {
		var row Text
		used := 0
		for _, span := range line {
			start, end := 0, 0
			for char, width := range Characters(span.Text) {
				if used > 0 && used+width > cols {
					rows = append(rows, Row{Text: row.Append(Span{Text: span.Text[start:end], Style: span.Style}), Wrapped: true})
					row, used, start = nil, 0, end
				}
				used += width
				end += len(char)
			}
			row = row.Append(Span{Text: span.Text[start:], Style: span.Style})
		}
		rows = append(rows, Row{Text: row})
	}
	return rows
}

// Rewrite returns the text with the content changed, in the styles of what it replaces. change is what made
// changed from t.String(). The result's String is exactly changed, so a style cannot shield a secret from a mask.
func (t Text) Rewrite(changed string, change func(string) string) Text {
	if changed == t.String() {
		return t
	}
	lines, changedLines := t.Lines(), slices.Collect(strings.Lines(changed))
	if len(lines) != len(changedLines) {
		return t.edited(changed)
	}
	var all Text
	for i, line := range lines {
		want, ended := strings.CutSuffix(changedLines[i], "\n")
		var bySpan Text
		for _, span := range line {
			bySpan = bySpan.Append(Span{Text: change(span.Text), Style: span.Style})
		}
		if bySpan.String() != want {
			bySpan = line.edited(want)
		}
		all = all.Append(bySpan...)
		if ended {
			all = all.Append(Span{Text: "\n"})
		}
	}
	return all
}

// edited returns changed in the styles of t, by way of the difference between the two.
func (t Text) edited(changed string) (out Text) {
	old := t.String()
	at := 0
	for _, edit := range udiff.Strings(old, changed) {
		out = out.Append(t.slice(at, edit.Start)...)
		replacement := Span{Text: edit.New}
		if replaced := t.slice(min(edit.Start, edit.End-1), edit.End); len(replaced) > 0 {
			replacement.Style = replaced[0].Style
		}
		out = out.Append(replacement)
		at = edit.End
	}
	return out.Append(t.slice(at, len(old))...)
}

// slice returns the part of the text between two byte offsets.
func (t Text) slice(from, to int) (part Text) {
	for _, span := range t {
		if start, end := max(from, 0), min(to, len(span.Text)); start < end {
			part = append(part, Span{Text: span.Text[start:end], Style: span.Style})
		}
		from -= len(span.Text)
		to -= len(span.Text)
	}
	return part
}
