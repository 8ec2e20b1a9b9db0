package emulator

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const (
	esc = '\x1b'
	// maxSequence is the length at which a sequence that has not ended is given up.
	maxSequence = 1 << 20
	// maxParameter bounds a sequence's numbers, and with them the work that one sequence can ask for.
	maxParameter = 65535
)

// Next returns the length of the first token of data: a run of text, a control character or an escape sequence.
// It returns 0 if data ends before the token does.
func Next(data string) int {
	switch {
	case data == "":
		return 0
	case data[0] == esc:
		size := sequenceLength(data)
		if size == 0 && len(data) > maxSequence {
			return len(data)
		}
		return size
	case isControl(data[0]):
		return 1
	}
	for i := range len(data) {
		if isControl(data[i]) {
			return i
		}
	}
	for start := len(data) - 1; start >= max(0, len(data)-utf8.UTFMax); start-- {
		if utf8.RuneStart(data[start]) && !utf8.FullRuneInString(data[start:]) {
			return start
		}
	}
	return len(data)
}

func isControl(c byte) bool { return c < ' ' || c == 0x7f }

// sequenceLength returns the length of the escape sequence that data starts with, or 0 if it has not ended.
// A byte that cannot be part of the sequence cuts it short.
func sequenceLength(data string) int {
	if len(data) < 2 {
		return 0
	}
	if strings.IndexByte("]PX^_", data[1]) >= 0 {
		end := strings.IndexAny(data[2:], "\a\x18\x1a\x1b") + 2
		switch {
		case end < 2 || data[end:] == "\x1b":
			return 0
		case data[end] != esc:
			return end + 1
		case data[end+1] == '\\':
			return end + 2
		}
		return end
	}
	start, firstFinal := 1, byte('0')
	if data[1] == '[' {
		start, firstFinal = 2, '@'
	}
	for i := start; i < len(data); i++ {
		switch c := data[i]; {
		case isControl(c) || c >= utf8.RuneSelf:
			return i
		case c >= firstFinal:
			return i + 1
		}
	}
	return 0
}

// command is a control sequence, which starts with ESC [.
type command struct {
	name   string // all but its parameters, such as "?h"
	params ansi.Params
}

// parseCommand returns the control sequence that token is. Its name is empty if the token is something else.
func parseCommand(token string) (c command) {
	body, ok := strings.CutPrefix(token, "\x1b[")
	if !ok || body == "" || body[len(body)-1] < '@' {
		return c
	}
	start := len(body) - len(strings.TrimLeft(body, "<=>?"))
	rest := strings.TrimLeft(body[start:], "0123456789;:")
	c.name = body[:start] + rest
	numbers := body[start : len(body)-len(rest)]
	if numbers == "" {
		return c
	}
	for group := range strings.SplitSeq(numbers, ";") {
		parts := strings.Split(group, ":")
		for i, part := range parts {
			n, _ := strconv.Atoi(part) // a missing number means 0
			c.params = append(c.params, ansi.Param(ansi.Parameter(min(n, maxParameter), i < len(parts)-1)))
		}
	}
	return c
}

// number returns a parameter, or 0 if it is missing.
func (c command) number(index int) int {
	n, _, _ := c.params.Param(index, 0)
	return n
}

// count returns a parameter that is at least 1.
func (c command) count(index int) int { return max(1, c.number(index)) }
