package emulator

import (
	"fmt"
	"strings"
)

// sequence handles one escape sequence.
func (e *Emulator) sequence(token string) {
	c := parseCommand(token)
	e.modes.apply(token, c)
	if c.name != "" {
		e.command(token, c)
		return
	}
	body := strings.TrimSuffix(strings.TrimSuffix(token[1:], "\a"), "\x1b\\")
	switch body {
	case "7", "H":
		e.pass(token)
	case "8":
		e.restoreCursor()
	case "M":
		e.atEdge = false
		e.pass(token)
	case "D":
		e.lineFeed("")
	case "E":
		e.pass("\r")
		e.lineFeed("")
	case "(0", "(B", ")0", ")B":
		e.drawing[body[0]-'('] = body[1] == '0'
		e.selectCharset()
	case "c":
		e.pass(token + noAutoWrap)
		e.state, e.normal = state{bottom: e.rows - 1}, nil
		e.history.continues = false
	default:
		kind, text, _ := strings.Cut(body, ";")
		if kind == "]0" || kind == "]2" {
			e.title = strings.ToValidUTF8(text, "\uFFFD")
		} else {
			e.answerString(body, token[1+len(body):])
		}
	}
}

// command handles a control sequence.
func (e *Emulator) command(token string, c command) {
	// vt takes 0 at its word where xterm reads 1, and loops as often as it is told.
	counted := func() { e.pass(fmt.Sprintf("\x1b[%d%s", min(c.count(0), max(e.cols, e.rows)), c.name)) }
	x, y := e.cursor()
	switch c.name {
	case "m", "g":
		const maxParameters = 32 // what vt's parser holds
		if len(c.params) < maxParameters {
			e.pass(token)
		}
		return
	case "A", "B", "C", "D", "E", "F", "G", "I", "Z", "`", "a", "e", "@", "P", "X", "T":
		counted()
	case "L", "M":
		counted()
		e.vt.ClearScrollback() // deleted lines are gone
	case "S":
		counted()
		e.keepScrolled()
	case "H", "f":
		e.moveTo(c.count(1)-1, e.rowAt(c.count(0)))
	case "d":
		e.moveTo(x, e.rowAt(c.count(0)))
	case "J":
		e.eraseScreen(c.number(0), x, y)
		return
	case "K":
		e.eraseRow(c.number(0), x, y)
		return
	case "b":
		e.print(strings.Repeat(e.last, c.count(0)))
		return
	case "r":
		e.setMargins(c.count(0), c.number(1))
	case " q":
		e.shape = c.number(0)
		return
	case "s":
		e.pass("\x1b7")
		return
	case "u":
		e.restoreCursor()
	case "!p":
		e.inserting, e.drawing, e.charset = false, [2]bool{}, 0
		e.setMargins(1, e.rows)
		e.pass("\x1b[m\x1b(B")
		e.moveTo(x, y)
	case "h", "l", "?h", "?l":
		for i := range c.params {
			e.setMode(c.name, c.number(i))
		}
		return
	default:
		e.answer(c)
		return
	}
	e.atEdge = false
}

func (e *Emulator) restoreCursor() {
	e.pass("\x1b8")
	e.moveTo(e.cursor()) // The screen may have shrunk since the cursor was saved.
	e.atEdge = false
}

// rowAt returns the row, counted from 0, that a program means by a number.
func (e *Emulator) rowAt(number int) int {
	if e.modes.on(modeOrigin) {
		return min(e.top+number-1, e.bottom)
	}
	return number - 1
}

func (e *Emulator) setMargins(top, bottom int) {
	if bottom == 0 || bottom > e.rows {
		bottom = e.rows
	}
	if top < bottom {
		e.top, e.bottom = top-1, bottom-1
		e.pass(fmt.Sprintf("\x1b[%d;%dr", top, bottom))
		e.moveTo(0, e.rowAt(1))
	}
}

// What an erasing sequence erases.
const (
	toEnd = iota
	toStart
	whole
	scrollback
)

func (e *Emulator) eraseRow(part, x, y int) {
	if part > whole || part == toEnd && e.atEdge {
		return
	}
	if part == whole || part == toEnd && x == 0 {
		e.unwrapAbove(y)
	}
	e.pass(fmt.Sprintf("\x1b[%dK", part))
}

// unwrapAbove records that the row above y no longer goes on in y.
func (e *Emulator) unwrapAbove(y int) {
	switch {
	case y > 0:
		e.vt.CellAt(e.cols-1, y-1).Link.Params = ""
	case !e.vt.IsAltScreen():
		e.history.continues = false
	}
}

func (e *Emulator) eraseScreen(part, x, y int) {
	eraseRows := func(from, to int) {
		for row := from; row < to; row++ {
			e.moveTo(0, row)
			e.eraseRow(whole, 0, row)
		}
		e.moveTo(x, y)
	}
	switch part {
	case toEnd:
		e.eraseRow(toEnd, x, y)
		if y+1 < e.rows {
			e.moveTo(0, y+1)
			e.pass("\x1b[J")
			e.moveTo(x, y)
		}
	case toStart:
		eraseRows(0, y)
		e.eraseRow(toStart, x, y)
	case whole:
		eraseRows(0, e.rows)
		e.atEdge = false
	case scrollback:
		e.history = history{limit: e.history.limit}
	}
}

// setMode does what a mode changes on the screen. name is that of the sequence that sets or resets it.
func (e *Emulator) setMode(name string, mode int) {
	const insertMode = 4
	on := strings.HasSuffix(name, "h")
	switch {
	case name[0] != '?':
		if mode == insertMode {
			e.inserting = on
		}
	case mode == modeOrigin:
		e.moveTo(0, e.rowAt(1))
	case mode == modeSaveCursor && on:
		e.pass("\x1b7")
	case mode == modeSaveCursor:
		e.restoreCursor()
	case mode == modeOldAlternate, mode == modeAlternate, mode == modeAlternateSaving:
		e.useAlternate(on)
	}
}

func (e *Emulator) useAlternate(on bool) {
	if on == e.vt.IsAltScreen() {
		return
	}
	x, y := e.cursor()
	if on {
		e.normal = e.viewLines(e.Picture())
		e.pass("\x1b[?1047h")
	} else {
		e.normal = nil
		e.pass("\x1b[?1047l")
		x, y = e.cursor()
	}
	// vt has margins for each screen, and xterm one pair for both.
	e.setMargins(e.top+1, e.bottom+1)
	e.moveTo(x, y)
	e.atEdge = false
}
