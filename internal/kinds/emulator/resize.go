package emulator

import (
	"slices"

	uv "github.com/charmbracelet/ultraviolet"
)

// Resize changes the screen's size. The normal screen's lines are wrapped anew, and those that no longer fit scroll
// off its top. The alternate screen is cut, since its program draws it again.
func (e *Emulator) Resize(cols, rows int) {
	if !e.vt.IsAltScreen() {
		e.reflow(cols, rows)
		return
	}
	x, y := e.cursor()
	var kept [][]uv.Cell
	for y := range min(rows, e.rows) {
		cells := e.cellsAt(y)
		if isWrapped(cells) {
			cells[len(cells)-1].Link.Params = ""
		}
		kept = append(kept, cells)
	}
	e.useAlternate(false)
	e.reflow(cols, rows)
	e.useAlternate(true)
	e.fill(kept)
	e.moveTo(x, y)
}

func (e *Emulator) reflow(cols, rows int) {
	oldX, oldY := e.cursor()
	if e.atEdge {
		oldX++
	}
	laid := [][]uv.Cell{nil}
	x, y := 0, 0 // the cursor in laid
	for row := range e.rows {
		cells := e.cellsAt(row)
		wrapped := isWrapped(cells)
		for row == oldY && len(cells) < oldX {
			cells = append(cells, uv.EmptyCell)
		}
		for col, cell := range cells {
			if cell.Width > 0 && cell.Link.Params != markUnused {
				laid = appendCell(laid, cell, cols)
			}
			if row == oldY && col == oldX {
				x, y = max(0, len(laid[len(laid)-1])-cell.Width), len(laid)-1
			}
		}
		if row == oldY && oldX == len(cells) {
			x, y = len(laid[len(laid)-1]), len(laid)-1
		}
		if !wrapped {
			laid = append(laid, nil)
		}
	}
	for len(laid) > y+1 && len(laid[len(laid)-1]) == 0 {
		laid = laid[:len(laid)-1]
	}
	scrolled := max(0, len(laid)-rows)
	for _, cells := range laid[:scrolled] {
		e.history.add(rowOf(cells))
	}
	e.vt.Resize(cols, rows)
	e.cols, e.rows, e.top, e.bottom = cols, rows, 0, rows-1
	e.fill(laid[scrolled:])
	e.moveTo(x, max(0, y-scrolled))
	e.atEdge = x >= cols
}

// appendCell adds a character to the last of rows, or to a new row if it does not fit in cols.
func appendCell(rows [][]uv.Cell, cell uv.Cell, cols int) [][]uv.Cell {
	last := len(rows) - 1
	if used := len(rows[last]); used > 0 && used+cell.Width > cols {
		mark := markWrapped
		if used < cols {
			rows[last], mark = append(rows[last], uv.EmptyCell), markUnused
		}
		rows[last][len(rows[last])-1].Link.Params = mark
		rows = append(rows, nil)
		last++
	}
	cell.Link.Params = ""
	rows[last] = append(append(rows[last], cell), slices.Repeat([]uv.Cell{{}}, cell.Width-1)...)
	return rows
}

// fill replaces the screen's cells.
func (e *Emulator) fill(rows [][]uv.Cell) {
	for y := range e.rows {
		for x := range e.cols {
			cell := uv.EmptyCell
			if y < len(rows) && x < len(rows[y]) && x+rows[y][x].Width <= e.cols {
				cell = rows[y][x]
			}
			*e.vt.CellAt(x, y) = cell
		}
	}
}
