// Package emulator is a terminal without a window: output goes in, and pictures of the screen come out.
//
// The cells, the cursor and the styles are those of charmbracelet/x/vt. An [Emulator] stands in front of it, and
// passes on only sequences that it handles as xterm does. The Emulator itself wraps lines, so that it can mark
// them, keeps the scrollback as text, lays the text out anew on a resize, and answers queries.
//
// [Modes] is the other direction. It follows what a program asks for, and turns keys, pastes and clicks into bytes.
package emulator

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/vt"

	"github.com/journey/journey/internal/base/picture"
)

// Type is the value of TERM for a program on an Emulator.
const Type = "xterm-256color"

// Emulator is one screen with its scrollback. It is not safe for concurrent use.
type Emulator struct {
	vt         *vt.Emulator
	cols, rows int
	answers    io.Writer
	incomplete string // the start of a character or a sequence
	history    history
	normal     []string // the normal screen's lines, while the alternate one is in use
	state
}

// state is what a full reset forgets.
type state struct {
	modes       Modes
	title       string
	titles      []string // those that the program has saved
	top, bottom int      // the first and the last row that scroll, counted from 0
	atEdge      bool     // the last column has been written, so the next character starts a row
	shape       int      // of the cursor, as the program has numbered it
	inserting   bool
	last        string  // the last character, for a program that asks to repeat it
	drawing     [2]bool // whether the character sets G0 and G1 draw lines
	charset     int     // which of them is in use
}

// New returns a blank screen that keeps scrollback lines above it. Answers to a program's queries go to answers.
func New(cols, rows, scrollback int, answers io.Writer) *Emulator {
	e := &Emulator{vt: vt.NewEmulator(cols, rows), cols: cols, rows: rows, answers: answers}
	e.history.limit = scrollback
	e.bottom = rows - 1
	// Nothing reads vt's own answers, so it would wait for ever to give one.
	_ = e.vt.InputPipe().(io.Closer).Close()
	e.pass(noAutoWrap)
	return e
}

const noAutoWrap = "\x1b[?7l"

// pass hands output on to vt.
func (e *Emulator) pass(output string) { _, _ = e.vt.WriteString(output) } // it fails only once closed

func (e *Emulator) cursor() (x, y int) {
	at := e.vt.CursorPosition()
	return at.X, at.Y
}

func (e *Emulator) moveTo(x, y int) { e.pass(fmt.Sprintf("\x1b[%d;%dH", y+1, x+1)) }

// Modes returns what the program has asked for so far.
func (e *Emulator) Modes() Modes { return e.modes }

// Feed draws a program's output, which may be cut anywhere.
func (e *Emulator) Feed(output string) {
	output = e.incomplete + output
	for size := Next(output); size > 0; size = Next(output) {
		token := output[:size]
		output = output[size:]
		switch {
		case token[0] == esc:
			e.sequence(token)
		case isControl(token[0]):
			e.control(token, output)
		default:
			e.print(strings.ToValidUTF8(token, "\uFFFD"))
		}
	}
	e.incomplete = output
}

// control handles a control character. ahead is the output that follows it.
func (e *Emulator) control(char, ahead string) {
	switch char {
	case "\n", "\v", "\f":
		e.lineFeed(ahead)
	case "\r", "\b":
		e.atEdge = false
		e.pass(char)
	case "\t":
		e.pass(char)
	case "\x0e":
		e.charset = 1
		e.selectCharset()
	case "\x0f":
		e.charset = 0
		e.selectCharset()
	}
}

func (e *Emulator) selectCharset() {
	if e.drawing[e.charset] {
		e.pass("\x1b(0")
	} else {
		e.pass("\x1b(B")
	}
}

// lineFeed moves down a row. vt copies the whole screen to scroll it, so this scrolls at once for the plain lines
// that are ahead too.
func (e *Emulator) lineFeed(ahead string) {
	e.atEdge = false
	lines := 1
	if _, y := e.cursor(); y == e.bottom {
		for size := Next(ahead); size > 0 && lines < e.bottom-e.top; size = Next(ahead) {
			if ahead[0] == esc && parseCommand(ahead[:size]).name != "m" {
				break
			}
			if ahead[0] == '\n' {
				lines++
			}
			ahead = ahead[size:]
		}
	}
	if lines > 1 {
		e.pass(fmt.Sprintf("\x1b[%dS\x1b[%dA", lines, lines-1))
	} else {
		e.pass("\n")
	}
	e.keepScrolled()
}

// keepScrolled moves the rows that have left the top of the screen into the history.
func (e *Emulator) keepScrolled() {
	if e.top == 0 {
		for _, cells := range e.vt.Scrollback().Lines() {
			e.history.add(rowOf(cells))
		}
	}
	e.vt.ClearScrollback()
}

// print draws text that has no control characters.
func (e *Emulator) print(text string) {
	for text != "" {
		// The last ASCII character of a run may have an accent after it.
		plain := strings.IndexFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) - 1
		if plain == -2 {
			plain = len(text)
		}
		for plain > 0 {
			x := e.makeRoom(1)
			size := min(plain, e.cols-x)
			e.put(text[:size], x, size)
			e.last = text[size-1 : size]
			text, plain = text[size:], plain-size
		}
		for char, width := range picture.Characters(text) {
			e.printCharacter(char, width)
			text = text[len(char):]
			break
		}
	}
}

func (e *Emulator) printCharacter(char string, width int) {
	const maxCharacter = 64 // bytes, however many accents a program piles up
	first, _ := utf8.DecodeRuneInString(char)
	switch {
	case unicode.IsControl(first), width > e.cols:
	case width > 0:
		e.put(char, e.makeRoom(width), width)
		e.last = char
	default:
		x, y := e.cursor()
		if !e.atEdge {
			x--
		}
		for x > 0 && e.vt.CellAt(x, y).Width == 0 {
			x--
		}
		if cell := e.vt.CellAt(x, y); cell != nil && len(cell.Content) < maxCharacter {
			cell.Content += char
		}
	}
}

// makeRoom wraps the line if a character of that width does not fit, and returns the column where it goes.
func (e *Emulator) makeRoom(width int) int {
	x, y := e.cursor()
	if !e.atEdge && x+width <= e.cols {
		return x
	}
	if !e.modes.on(modeAutoWrap) {
		e.moveTo(e.cols-width, y)
		return e.cols - width
	}
	mark := markWrapped
	if !e.atEdge {
		mark = markUnused
	}
	e.vt.CellAt(e.cols-1, y).Link.Params = mark
	e.pass("\r")
	e.lineFeed("")
	return 0
}

// put draws text that takes width columns at the cursor, which is in column x.
func (e *Emulator) put(text string, x, width int) {
	if e.inserting {
		e.pass(fmt.Sprintf("\x1b[%d@", width))
	}
	e.pass(text)
	e.atEdge = x+width >= e.cols
}
