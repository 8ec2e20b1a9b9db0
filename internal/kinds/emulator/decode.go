package emulator

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Stroke is one thing that a person did at a terminal. One of Text, Paste, Key and Row is set.
type Stroke struct {
	Text, Paste string
	Key         string // its name
	Row, Col    int    // where the mouse was clicked, or its wheel turned
	Notches     int    // how far the wheel turned down, or up if negative
}

// Decode returns the strokes in one read from a person's terminal, and the start of one that goes on in the next.
// It leaves out the terminal's answers to queries, releases of keys, and what the mouse does besides.
func Decode(input string) (strokes []Stroke, rest string) {
	for input != "" {
		stroke, size := nextStroke(input)
		if size == 0 {
			break
		}
		if stroke != (Stroke{}) {
			strokes = append(strokes, stroke)
		}
		input = input[size:]
	}
	return strokes, input
}

func nextStroke(input string) (stroke Stroke, size int) {
	const classicMouse, classicOffset = "\x1b[M", 32
	switch {
	case strings.HasPrefix(input, PasteStart):
		text, _, ended := strings.Cut(input[len(PasteStart):], PasteEnd)
		if !ended {
			return stroke, 0
		}
		return Stroke{Paste: strings.ReplaceAll(withReturns(text), "\r", "\n")}, len(PasteStart + text + PasteEnd)
	case strings.HasPrefix(input, classicMouse) && len(input) >= 6:
		return mouseStroke(int(input[3])-classicOffset, int(input[5])-classicOffset, int(input[4])-classicOffset), 6
	case strings.HasPrefix(input, "\x1bO") && len(input) >= 3:
		return namedStroke(0, func(k Key) bool { return k.keypad == input[2] || k.number == 1 && k.final == input[2] }), 3
	case input[0] == esc && len(input) > 2 && strings.IndexByte("[]P", input[1]) >= 0:
		size = Next(input)
		return commandStroke(parseCommand(input[:size])), size
	case input[0] == esc && len(input) > 1 && input[1] != esc:
		char, size := utf8.DecodeRuneInString(input[1:])
		return charStroke(char, alt), 1 + size
	case !utf8.FullRuneInString(input):
		return stroke, 0
	}
	char, size := utf8.DecodeRuneInString(input)
	return charStroke(char, 0), size
}

func commandStroke(c command) Stroke {
	const locks, release = 64 | 128, 3
	// In kitty's protocol each parameter may have parts, after colons.
	groups := [][]int{nil}
	for i := range c.params {
		n, more, _ := c.params.Param(i, 0)
		groups[len(groups)-1] = append(groups[len(groups)-1], n)
		if !more {
			groups = append(groups, nil)
		}
	}
	part := func(group, index int) int {
		if group < len(groups) && index < len(groups[group]) {
			return groups[group][index]
		}
		return 0
	}
	modifiers := max(0, part(1, 0)-1) &^ locks
	switch {
	case c.name == "<M":
		return mouseStroke(c.number(0), c.number(2), c.number(1))
	case len(c.name) != 1, part(1, 1) == release, c.name == "R": // R reports the cursor's place.
		return Stroke{}
	case c.name == "u" && modifiers == shift && part(0, 1) != 0:
		return charStroke(rune(part(0, 1)), 0)
	case c.name == "u":
		return charStroke(rune(part(0, 0)), modifiers)
	case c.name == "~" && part(0, 0) == 27:
		return charStroke(rune(part(2, 0)), modifiers)
	case c.name == "Z":
		return charStroke('\t', shift)
	}
	number, final := max(1, part(0, 0)), c.name[0]
	// Some terminals number the keys that xterm gives a letter.
	if letter := map[int]byte{1: 'H', 7: 'H', 4: 'F', 8: 'F', 11: 'P', 12: 'Q', 13: 'R', 14: 'S'}[number]; final == '~' && letter != 0 {
		number, final = 1, letter
	}
	return namedStroke(modifiers, func(k Key) bool { return k.number == number && k.final == final })
}

func mouseStroke(button, row, col int) Stroke {
	switch button {
	case leftButton:
		return Stroke{Row: row, Col: col}
	case wheelUp:
		return Stroke{Row: row, Col: col, Notches: -1}
	case wheelDown:
		return Stroke{Row: row, Col: col, Notches: 1}
	}
	return Stroke{}
}

// charStroke returns the stroke of a key that types char, which may be a control character.
func charStroke(char rune, modifiers int) Stroke {
	switch {
	case unicode.IsPrint(char) && modifiers&^shift == 0:
		return Stroke{Text: string(Key{char: char, modifiers: modifiers}.shifted())}
	case strings.ContainsRune("\r\t\x1b\x7f ", char):
		return namedStroke(modifiers, func(k Key) bool { return k.char == char && k.keypad == 0 })
	case char < ' ':
		return charStroke(unicode.ToLower(char+'@'), modifiers|ctrl)
	case unicode.IsPrint(char):
		return Stroke{Key: modifierPrefix(modifiers) + string(char)}
	}
	return Stroke{}
}

// namedStroke returns the stroke of the named key that matches, if there is one.
func namedStroke(modifiers int, matches func(Key) bool) Stroke {
	for name, key := range namedKeys() {
		if matches(key) {
			return Stroke{Key: modifierPrefix(modifiers) + name}
		}
	}
	return Stroke{}
}

func modifierPrefix(modifiers int) (prefix string) {
	for i, name := range []string{"S-", "M-", "C-", "Super-"} {
		if modifiers&(1<<i) != 0 {
			prefix = name + prefix
		}
	}
	return prefix
}
