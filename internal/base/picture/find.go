package picture

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Cell is one character of a screen. Row and Col count from 1.
type Cell struct {
	Row, Col int
	Span
}

// Find returns the cells of each copy of text on the screen. A copy may go on in a row that the terminal wrapped.
func (p *Picture) Find(text string) (copies [][]Cell) {
	var line strings.Builder
	var cells []Cell
	var starts []int // of each cell in line
	for y, row := range p.Rows {
		col := 1
		add := func(span Span) {
			for char, width := range Characters(span.Text) {
				cells = append(cells, Cell{Row: y + 1, Col: col, Span: Span{Text: char, Style: span.Style}})
				starts = append(starts, line.Len())
				line.WriteString(char)
				col += width
			}
		}
		for _, span := range row.Text {
			add(span)
		}
		if row.Wrapped && y < len(p.Rows)-1 {
			continue
		}
		for at := 0; text != ""; at += len(text) {
			found := strings.Index(line.String()[at:], text)
			if found < 0 {
				break
			}
			at += found
			first, _ := slices.BinarySearch(starts, at+1)
			end, _ := slices.BinarySearch(starts, at+len(text))
			copies = append(copies, cells[first-1:end])
		}
		line.Reset()
		cells, starts = nil, nil
	}
	return copies
}

// TextStyle is the style of a text on the screen, as expressions read it.
type TextStyle struct {
	text   string
	styles []Style // those of its characters, each once
}

// StyleOf returns the style of text, which must be on the screen. The blanks between its words do not count.
func (p *Picture) StyleOf(text string) (*TextStyle, error) {
	s := &TextStyle{text: text}
	for _, cell := range slices.Concat(p.Find(text)...) {
		counts := cell.Text != " " || strings.TrimSpace(text) == ""
		if counts && !slices.Contains(s.styles, cell.Style) {
			s.styles = append(s.styles, cell.Style)
		}
	}
	if len(s.styles) == 0 {
		return nil, fmt.Errorf("%q is not on the screen", text)
	}
	return s, nil
}

// Member returns one attribute. It is an error if the characters, or the copies of the text, differ in it.
func (s *TextStyle) Member(name string) (value any, found bool, err error) {
	attributes := s.styles[0].attributes()
	value, found = attributes[name]
	if !found {
		return nil, false, fmt.Errorf("a style has no %q: it has %s", name, strings.Join(slices.Sorted(maps.Keys(attributes)), ", "))
	}
	for _, other := range s.styles[1:] {
		if differing := other.attributes()[name]; differing != value {
			return nil, false, fmt.Errorf("%s is both %v and %v in %q: ask for a text that has one style", name, value, differing, s.text)
		}
	}
	return value, true, nil
}

// Fields returns what expressions read of the picture, by name.
func (p *Picture) Fields() map[string]any {
	return map[string]any{
		"screen": p.String(),
		"title":  p.Title,
		"cursor": map[string]any{"row": int64(p.Cursor.Row), "col": int64(p.Cursor.Col), "visible": p.Cursor.Visible},
	}
}

// Variable is the name under which an expression's environment holds its *Picture. No expression can spell it.
const Variable = "the picture"

// WithoutHidden returns a copy that has blanks in place of concealed text, and reports whether there was any.
func (p *Picture) WithoutHidden() (visible *Picture, differs bool) {
	visible = new(*p)
	visible.Rows = slices.Clone(p.Rows)
	for y, row := range p.Rows {
		visible.Rows[y].Text = slices.Clone(row.Text)
		for i, span := range row.Text {
			if !span.Hidden {
				continue
			}
			columns := 0
			for _, width := range Characters(span.Text) {
				columns += width
			}
			visible.Rows[y].Text[i].Text, differs = strings.Repeat(" ", columns), true
		}
	}
	return visible, differs
}
