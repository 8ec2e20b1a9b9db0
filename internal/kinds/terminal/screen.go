package terminal

import (
	"slices"
	"strconv"
	"strings"
)

// screen is all that a terminal holds at one moment. Wrapped lines are joined.
type screen struct {
	lines   []string // the scrollback, then what is in view
	above   int      // how many of them are scrollback
	covered []string // the normal screen, while a full-screen program's lies over it
	full    bool     // the scrollback has reached the size at which tmux drops its oldest lines
	at      position
}

// look reads the screen. It gives last itself when nothing was written since.
func (t *Terminal) look(last *screen) (*screen, error) {
	if last != nil {
		// Any answer comes behind the output that tmux has read.
		if r, err := t.client.run(`display -p ""`); err != nil || r.at == last.at {
			return last, err
		}
	}
	r, err := t.client.run("capture-pane -pJ -S -", "capture-pane -pJ", "capture-pane -pJaq", `display -p "#{history_size}"`)
	if err != nil {
		return nil, err
	}
	lines := withoutBlankEnd(r.blocks[0])
	rows, _ := strconv.Atoi(strings.Join(r.blocks[3], ""))
	return &screen{
		lines: lines, above: min(len(lines), max(0, len(r.blocks[0])-len(r.blocks[1]))),
		covered: withoutBlankEnd(r.blocks[2]), full: rows > Scrollback-Scrollback/10, at: r.at,
	}, nil
}

func withoutBlankEnd(lines []string) []string {
	for len(lines) > 0 && trimmed(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

func trimmed(line string) string { return strings.TrimRight(line, " ") }

func (s *screen) blank() bool { return len(s.lines) == 0 }

// all gives the lines in the order in which they were written.
func (s *screen) all() []string {
	if len(s.covered) == 0 {
		return s.lines
	}
	return slices.Concat(s.lines[:s.above], s.covered, s.lines[s.above:])
}

func textOf(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(trimmed(line))
		text.WriteByte('\n')
	}
	return text.String()
}

// change is how a screen differs from an earlier one.
type change struct {
	fresh []freshLine
	gone  []string // the earlier lines that are no longer there
	grown string   // the earlier last line, where more was written on it
}

type freshLine struct {
	text  string
	index int // in the screen's all()
	old   int // how many of its bytes were there before, in the line that the cursor was on
}

// compare finds the lines of now that before does not account for. A line that has only moved is not
// among them, and a second copy of it is, unless it is what a redraw pushed into the scrollback.
func compare(before []string, now *screen, wiped bool) (c change) {
	lines, same := now.all(), 0
	for same < len(before) && same < len(lines) && trimmed(before[same]) == trimmed(lines[same]) {
		same++
	}
	spare := map[string]int{}
	for _, line := range before[same:] {
		spare[trimmed(line)]++
	}
	known := map[string]bool{}
	if wiped {
		for _, line := range before {
			known[trimmed(line)] = true
		}
		// Lines that were out of view may have been drawn again too.
		for _, line := range before[:min(same, now.above)] {
			spare[trimmed(line)]++
		}
	}
	last := ""
	if same < len(before) {
		last = trimmed(before[len(before)-1])
	}
	for i := same; i < len(lines); i++ {
		switch line := trimmed(lines[i]); {
		case line == "":
			if len(c.fresh) > 0 {
				c.fresh = append(c.fresh, freshLine{index: i})
			}
		case i < now.above && known[line]:
		case spare[line] > 0:
			spare[line]--
		case last != "" && spare[last] > 0 && strings.HasPrefix(line, last):
			c.fresh, c.grown = append(c.fresh, freshLine{lines[i], i, len(last)}), before[len(before)-1]
			spare[last]--
			last = ""
		default:
			c.fresh = append(c.fresh, freshLine{text: lines[i], index: i})
		}
	}
	for _, line := range before[same:] {
		if spare[trimmed(line)] > 0 {
			spare[trimmed(line)]--
			c.gone = append(c.gone, line)
		}
	}
	return c
}
