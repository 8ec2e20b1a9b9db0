package emulator

import (
	"image/color"
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"github.com/journey/journey/internal/base/picture"
)

// The last cell of a wrapped row has one of these marks, so that the mark scrolls and is erased with the row.
// They are kept as the parameters of a link, which vt is never given otherwise.
const (
	markWrapped = "wrapped"
	markUnused  = "unused" // the row was wrapped before this cell, because a wide character did not fit
)

// cellsAt returns a copy of a row, without the blanks at its end.
func (e *Emulator) cellsAt(y int) []uv.Cell {
	end := e.cols
	for end > 0 && isBlank(e.vt.CellAt(end-1, y)) {
		end--
	}
	cells := make([]uv.Cell, end)
	for x := range cells {
		cells[x] = *e.vt.CellAt(x, y)
	}
	return cells
}

func isBlank(c *uv.Cell) bool {
	return c.Content == " " && c.Link.Params == "" && c.Style.Bg == nil && c.Style.Attrs == 0 && c.Style.Underline == 0
}

func isWrapped(cells []uv.Cell) bool { return len(cells) > 0 && cells[len(cells)-1].Link.Params != "" }

func rowOf(cells []uv.Cell) picture.Row {
	row := picture.Row{Wrapped: isWrapped(cells)}
	var text strings.Builder
	var pen uv.Style
	for i := range cells {
		cell := &cells[i]
		if cell.Content == "" || cell.Link.Params == markUnused {
			continue
		}
		if cell.Style != pen {
			row.Text = row.Text.Append(picture.Span{Text: text.String(), Style: styleOf(pen)})
			text.Reset()
			pen = cell.Style
		}
		text.WriteString(cell.Content)
	}
	row.Text = row.Text.Append(picture.Span{Text: text.String(), Style: styleOf(pen)})
	return row
}

func styleOf(s uv.Style) picture.Style {
	return picture.Style{
		Fg:        colorOf(s.Fg),
		Bg:        colorOf(s.Bg),
		Bold:      s.Attrs&uv.AttrBold != 0,
		Dim:       s.Attrs&uv.AttrFaint != 0,
		Italic:    s.Attrs&uv.AttrItalic != 0,
		Underline: s.Underline != 0,
		Blink:     s.Attrs&(uv.AttrBlink|uv.AttrRapidBlink) != 0,
		Reverse:   s.Attrs&uv.AttrReverse != 0,
		Hidden:    s.Attrs&uv.AttrConceal != 0,
		Strike:    s.Attrs&uv.AttrStrikethrough != 0,
	}
}

func colorOf(c color.Color) picture.Color {
	switch c := c.(type) {
	case nil:
		return ""
	case ansi.BasicColor:
		return picture.Indexed(uint8(c))
	case ansi.IndexedColor:
		return picture.Indexed(uint8(c))
	}
	r, g, b, _ := c.RGBA()
	return picture.RGB(uint8(r>>8), uint8(g>>8), uint8(b>>8))
}

// Picture returns what the screen shows.
func (e *Emulator) Picture() *picture.Picture {
	x, y := e.cursor()
	p := &picture.Picture{
		Cols:   e.cols,
		Rows:   make([]picture.Row, e.rows),
		Cursor: picture.Cursor{Row: y + 1, Col: x + 1, Visible: e.modes.on(modeCursorVisible)},
		Title:  e.title,
	}
	for y := range p.Rows {
		p.Rows[y] = rowOf(e.cellsAt(y))
	}
	return p
}

// Contents is all the text of a terminal, with wrapped lines joined.
type Contents struct {
	Picture   *picture.Picture
	Lines     []string // the scrollback, then what is in view
	ViewStart int      // the index of the first line that is in view
	Normal    []string // the normal screen, while the alternate one is in use
	Truncated bool     // the scrollback has dropped its oldest lines
}

// Contents returns the screen and its scrollback.
func (e *Emulator) Contents() Contents {
	c := Contents{Picture: e.Picture(), ViewStart: len(e.history.lines), Normal: e.normal, Truncated: e.history.truncated}
	view := e.viewLines(c.Picture)
	if e.history.continues && !e.vt.IsAltScreen() {
		view[0] = e.history.open.String() + view[0]
	} else if e.history.open.Len() > 0 {
		view = slices.Insert(view, 0, e.history.open.String())
		c.ViewStart++
	}
	c.Lines = slices.Concat(e.history.lines, view)
	return c
}

// viewLines returns the lines of p. The cursor's line keeps the blanks before the cursor, which end a prompt.
func (e *Emulator) viewLines(p *picture.Picture) (lines []string) {
	var line strings.Builder
	for y, row := range p.Rows {
		text := row.Text.String()
		line.WriteString(text)
		if row.Wrapped && y < len(p.Rows)-1 {
			continue
		}
		if y+1 == p.Cursor.Row {
			line.WriteString(strings.Repeat(" ", max(0, p.Cursor.Col-1-picture.Width(text))))
		}
		lines = append(lines, line.String())
		line.Reset()
	}
	return lines
}

// history is the text that has scrolled off the screen.
type history struct {
	lines     []string
	open      strings.Builder // the start of a line whose last row had not scrolled off
	continues bool            // that line goes on in the screen's first row
	limit     int
	truncated bool
}

// maxLine is the length at which the history breaks a line, so that its limit also bounds its memory.
const maxLine = 1 << 20

func (h *history) add(row picture.Row) {
	if !h.continues && h.open.Len() > 0 {
		h.endLine()
	}
	h.open.WriteString(row.Text.String())
	h.continues = row.Wrapped && h.open.Len() < maxLine
	if !h.continues {
		h.endLine()
	}
}

func (h *history) endLine() {
	h.lines = append(h.lines, h.open.String())
	h.open.Reset()
	if len(h.lines) > h.limit {
		h.lines, h.truncated = h.lines[1:], true
	}
}

// ParseStyled returns the text of lines that hold only text and styles, as tmux prints a screen.
func ParseStyled(lines string) (text picture.Text) {
	var pen uv.Style
	drawing := false
	for size := Next(lines); size > 0; size = Next(lines) {
		token := lines[:size]
		lines = lines[size:]
		switch c := parseCommand(token); {
		case c.name == "m":
			uv.ReadStyle(c.params, &pen)
		case token == "\x0e", token == "\x0f":
			drawing = token == "\x0e"
		case token == "\n":
			text = text.Append(picture.Span{Text: token})
		case drawing && !isControl(token[0]):
			text = text.Append(picture.Span{Text: drawn(token), Style: styleOf(pen)})
		case !isControl(token[0]):
			text = text.Append(picture.Span{Text: token, Style: styleOf(pen)})
		}
	}
	return text
}

// drawn returns text as the character set that draws lines shows it.
func drawn(text string) string {
	var shown strings.Builder
	for _, c := range []byte(text) {
		if char, found := vt.SpecialDrawing[c]; found {
			shown.WriteString(char)
		} else {
			shown.WriteByte(c)
		}
	}
	return shown.String()
}
