package emulator

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/picture"
)

const (
	// xtermVersion is the version of xterm whose answers these are.
	xtermVersion = 379
	// The size of a cell in pixels.
	cellWidth, cellHeight = 8, 16
	maxSavedTitles        = 10
)

func (e *Emulator) reply(format string, args ...any) {
	_, _ = fmt.Fprintf(e.answers, format, args...) // a program need not read its answers
}

// answer answers a control sequence if it is a query.
func (e *Emulator) answer(c command) {
	x, y := e.cursor()
	if e.modes.on(modeOrigin) {
		y -= e.top
	}
	switch n := c.number(0); {
	case c.name == "c" && n == 0:
		e.reply("\x1b[?62;22c")
	case c.name == ">c" && n == 0:
		e.reply("\x1b[>1;%d;0c", xtermVersion)
	case c.name == "=c" && n == 0:
		e.reply("\x1bP!|00000000\x1b\\")
	case c.name == ">q" && n == 0:
		e.reply("\x1bP>|XTerm(%d)\x1b\\", xtermVersion)
	case c.name == "n" && n == 5:
		e.reply("\x1b[0n")
	case c.name == "n" && n == 6:
		e.reply("\x1b[%d;%dR", y+1, x+1)
	case c.name == "?n" && n == 6:
		e.reply("\x1b[?%d;%d;1R", y+1, x+1)
	case c.name == "?u":
		e.reply("\x1b[?%du", e.modes.kittyStack()[0])
	case c.name == "?m" && n == 4:
		e.reply("\x1b[>4;%dm", e.modes.otherKeys)
	case c.name == "?$p":
		known := slices.Contains(knownModes[:], n)
		e.reply("\x1b[?%d;%d$y", n, modeStatus(known, known && e.modes.on(n)))
	case c.name == "$p":
		e.reply("\x1b[%d;%d$y", n, modeStatus(n == 4, e.inserting))
	case c.name == "t":
		e.window(n)
	}
}

func modeStatus(known, on bool) int {
	switch {
	case !known:
		return 0
	case on:
		return 1
	}
	return 2
}

// window carries out one of xterm's window operations.
func (e *Emulator) window(operation int) {
	switch operation {
	case 14:
		e.reply("\x1b[4;%d;%dt", e.rows*cellHeight, e.cols*cellWidth)
	case 16:
		e.reply("\x1b[6;%d;%dt", cellHeight, cellWidth)
	case 18:
		e.reply("\x1b[8;%d;%dt", e.rows, e.cols)
	case 22:
		e.titles = append(e.titles[max(0, len(e.titles)-maxSavedTitles):], e.title)
	case 23:
		if last := len(e.titles) - 1; last >= 0 {
			e.title, e.titles = e.titles[last], e.titles[:last]
		}
	}
}

// answerString answers a string sequence if it is a query. end is what ended it, and ends a colour's answer too.
func (e *Emulator) answerString(body, end string) {
	color := func(about string, c picture.Color) {
		r, g, b, _ := c.Parts()
		e.reply("\x1b%s;rgb:%04x/%04x/%04x%s", about, int(r)*0x101, int(g)*0x101, int(b)*0x101, end)
	}
	fields := strings.Split(body, ";")
	switch {
	case body == "]10;?", body == "]12;?":
		color(fields[0], "white")
	case body == "]11;?":
		color(fields[0], "black")
	case fields[0] == "]4":
		for pair := range slices.Chunk(fields[1:], 2) {
			index, err := strconv.ParseUint(pair[0], 10, 8)
			if err == nil && pair[len(pair)-1] == "?" {
				color("]4;"+pair[0], picture.Indexed(uint8(index)))
			}
		}
	case body == "P$q q": // vim takes a refusal of this one for keys.
		const steadyBlock = 2
		e.reply("\x1bP1$r%d q\x1b\\", cmp.Or(e.shape, steadyBlock))
	case body == "P$qr":
		e.reply("\x1bP1$r%d;%dr\x1b\\", e.top+1, e.bottom+1)
	case strings.HasPrefix(body, "P$q"): // Another setting, which this terminal does not report.
		e.reply("\x1bP0$r\x1b\\")
	case strings.HasPrefix(body, "P+q"): // A capability, which terminfo has.
		e.reply("\x1bP0+r%s\x1b\\", body[len("P+q"):])
	}
}
