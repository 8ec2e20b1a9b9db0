package terminal

import (
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/picture"
)

// screen is a capture of a terminal's contents. Wrapped lines are joined.
type screen struct {
	lines     []string // the scrollback, then what is in view
	viewStart int      // the index of the first line in view
	normal    []string // the normal screen, while a full-screen program uses the alternate one
	truncated bool     // the scrollback has dropped its oldest lines
	picture   func() *picture.Picture
	at        position
}

func withoutBlankEnd(lines []string) []string {
	for len(lines) > 0 && trimmed(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

func trimmed(line string) string { return strings.TrimRight(line, " ") }

func (s *screen) blank() bool { return len(s.lines) == 0 }

// all returns the lines in the order in which they were written.
func (s *screen) all() []string {
	if len(s.normal) == 0 {
		return s.lines
	}
	return slices.Concat(s.lines[:s.viewStart], s.normal, s.lines[s.viewStart:])
}

func textOf(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(trimmed(line))
		text.WriteByte('\n')
	}
	return text.String()
}

// screenDiff is the difference between a screen and an earlier one.
type screenDiff struct {
	added    []addedLine
	removed  []string // the earlier lines that are no longer there
	extended string   // the earlier last line, if more was written on it
}

type addedLine struct {
	text      string
	index     int // in the screen's all()
	oldLength int // how many of its bytes were already there, if it extends the earlier last line
}

// diffScreens compares a screen with the lines of an earlier one. A line that has only moved is not added. A
// second copy of a line is, unless the screen was cleared and the redraw pushed that copy into the scrollback.
func diffScreens(before []string, now *screen, cleared bool) (diff screenDiff) {
	lines := now.all()
	same := 0 // the length of the common prefix
	for same < len(before) && same < len(lines) && trimmed(before[same]) == trimmed(lines[same]) {
		same++
	}
	// Count the earlier lines that may still turn up further down.
	unmatched := map[string]int{}
	for _, line := range before[same:] {
		unmatched[trimmed(line)]++
	}
	known := map[string]bool{}
	if cleared {
		for _, line := range before {
			known[trimmed(line)] = true
		}
		// Lines that were out of view may have been drawn again too.
		for _, line := range before[:min(same, now.viewStart)] {
			unmatched[trimmed(line)]++
		}
	}
	last := ""
	if same < len(before) {
		last = trimmed(before[len(before)-1])
	}
	for i := same; i < len(lines); i++ {
		switch line := trimmed(lines[i]); {
		case line == "":
			if len(diff.added) > 0 {
				diff.added = append(diff.added, addedLine{index: i})
			}
		case i < now.viewStart && known[line]: // A redraw pushed it into the scrollback.
		case unmatched[line] > 0: // It has moved.
			unmatched[line]--
		case last != "" && unmatched[last] > 0 && strings.HasPrefix(line, last):
			diff.added = append(diff.added, addedLine{text: lines[i], index: i, oldLength: len(last)})
			diff.extended = before[len(before)-1]
			unmatched[last]--
			last = ""
		default:
			diff.added = append(diff.added, addedLine{text: lines[i], index: i})
		}
	}
	for _, line := range before[same:] {
		if unmatched[trimmed(line)] > 0 {
			unmatched[trimmed(line)]--
			diff.removed = append(diff.removed, line)
		}
	}
	return diff
}
