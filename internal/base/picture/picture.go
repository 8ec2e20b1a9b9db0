// Package picture holds what a terminal shows at one moment: its rows of styled text, its cursor and its title.
//
// A [Picture] is plain data, so it travels from a box to the checks and the report. [Text] is styled text with
// line ends in it, which can be masked or scrubbed without losing its styles.
package picture

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Picture is a terminal's screen.
type Picture struct {
	Cols   int
	Rows   []Row
	Cursor Cursor
	Title  string
}

// Row is one row of a screen, without the plain blanks at its end that nothing follows.
type Row struct {
	_       struct{} `cbor:",toarray"`
	Text    Text
	Wrapped bool // the terminal ran out of columns, and went on in the next row
}

// Cursor is the cursor's place, counted from 1.
type Cursor struct {
	Row, Col int
	Visible  bool
}

// Region is a rectangle of a screen. Its edges count from 1, and are part of it.
type Region struct{ Top, Bottom, Left, Right int }

// Characters returns each character of text as a person sees it, with the number of columns that it takes.
func Characters(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for rest := text; rest != ""; {
			char, width := rest[:1], 1
			if rest[0] >= utf8.RuneSelf || len(rest) > 1 && rest[1] >= utf8.RuneSelf {
				char, width = ansi.FirstGraphemeCluster(rest, ansi.GraphemeWidth)
			}
			if !yield(char, width) {
				return
			}
			rest = rest[len(char):]
		}
	}
}

// Width returns the number of columns that text takes.
func Width(text string) (columns int) {
	for _, width := range Characters(text) {
		columns += width
	}
	return columns
}

// Shown returns the rows as they stand on the screen, each with a line end. Blank rows at the end are left out.
func (p *Picture) Shown() Text { return p.text(false) }

// Joined is like Shown, but a line that the terminal wrapped is one line again.
func (p *Picture) Joined() Text { return p.text(true) }

func (p *Picture) text(join bool) Text {
	var all, line Text
	blanks := 0
	for i, row := range p.Rows {
		line = line.Append(row.Text...)
		if join && row.Wrapped && i < len(p.Rows)-1 {
			continue
		}
		line = line.TrimEnd()
		if len(line) == 0 {
			blanks++
			continue
		}
		all = all.Append(Span{Text: strings.Repeat("\n", blanks)}).Append(line...).Append(Span{Text: "\n"})
		line, blanks = nil, 0
	}
	return all
}

// String returns the text of the rows.
func (p *Picture) String() string {
	var text strings.Builder
	for _, row := range p.Rows {
		text.WriteString(strings.TrimRight(row.Text.String(), " "))
		text.WriteByte('\n')
	}
	shown := strings.TrimRight(text.String(), "\n")
	if shown == "" {
		return ""
	}
	return shown + "\n"
}

// Crop returns the part of the picture that is inside r. The cursor keeps its place on the whole screen.
func (p *Picture) Crop(r Region) *Picture {
	right := min(r.Right, p.Cols)
	part := &Picture{Cols: max(0, right-r.Left+1), Cursor: p.Cursor, Title: p.Title}
	for _, row := range p.Rows[min(r.Top-1, len(p.Rows)):min(r.Bottom, len(p.Rows))] {
		cropped := Row{Wrapped: row.Wrapped && part.Cols == p.Cols}
		col := 1
		for _, span := range row.Text {
			var kept strings.Builder
			for char, width := range Characters(span.Text) {
				if col >= r.Left && col <= right {
					kept.WriteString(char)
				}
				col += width
			}
			cropped.Text = cropped.Text.Append(Span{Text: kept.String(), Style: span.Style})
		}
		part.Rows = append(part.Rows, cropped)
	}
	return part
}

// Flowed returns the picture's lines, with those joined that a program seems to have wrapped: the first word of the
// next line would not have fitted. A line that fills its row may end in the middle of a word, so glue joins those.
func (p *Picture) Flowed(glue string) []string {
	const padding = 2 // the columns that a pane may leave free at its edge
	var lines []string
	previous := "" // the row above
	for i, row := range p.Rows {
		text := row.Text.String()
		word, _, _ := strings.Cut(strings.TrimLeft(text, " "), " ")
		last := len(lines) - 1
		switch used := Width(previous); {
		case i > 0 && p.Rows[i-1].Wrapped:
			lines[last] += text
		case word == "" || previous == "" || used+1+Width(word) <= p.Cols-padding:
			lines = append(lines, text)
		case used >= p.Cols-padding:
			lines[last] = strings.TrimRight(lines[last], " ") + glue + strings.TrimLeft(text, " ")
		default:
			lines[last] = strings.TrimRight(lines[last], " ") + " " + strings.TrimLeft(text, " ")
		}
		previous = strings.TrimRight(text, " ")
	}
	return lines
}
