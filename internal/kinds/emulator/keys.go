package emulator

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/journey/journey/internal/base/suggest"
)

// The modifiers, as both keyboard protocols number them.
const (
	shift = 1 << iota
	alt
	ctrl
	super
)

// The flags of kitty's keyboard protocol.
const (
	kittyDisambiguate = 1 << iota
	kittyReleases
	kittyShifted
	kittyAllKeys
	kittyText
)

// Key is a key with its modifiers.
type Key struct {
	name      string // as it was written
	modifiers int
	char      rune // what the key types, or 0 for one that types nothing
	number    int  // of a key that types nothing: the parameter and the last byte of its sequence
	final     byte
	keypad    byte // of a key of the keypad: the last byte of its sequence in application mode
}

// namedKeys returns the keys that have a name, under their usual one.
func namedKeys() map[string]Key {
	named := map[string]Key{
		"Enter": {char: '\r'}, "Tab": {char: '\t'}, "Escape": {char: esc}, "Space": {char: ' '}, "Backspace": {char: 0x7f},
		"Up": {number: 1, final: 'A'}, "Down": {number: 1, final: 'B'}, "Right": {number: 1, final: 'C'}, "Left": {number: 1, final: 'D'},
		"Home": {number: 1, final: 'H'}, "End": {number: 1, final: 'F'},
		"Insert": {number: 2, final: '~'}, "Delete": {number: 3, final: '~'},
		"PageUp": {number: 5, final: '~'}, "PageDown": {number: 6, final: '~'},
		"KPEnter": {char: '\r', keypad: 'M'},
	}
	for i := range 4 {
		named[fmt.Sprint("F", i+1)] = Key{number: 1, final: byte('P' + i)}
	}
	for i, number := range []int{15, 17, 18, 19, 20, 21, 23, 24} {
		named[fmt.Sprint("F", i+5)] = Key{number: number, final: '~'}
	}
	for _, char := range "*+-./0123456789" {
		named["KP"+string(char)] = Key{char: char, keypad: byte(char + 'j' - '*')}
	}
	return named
}

// usualName returns the usual name of a key that has several. name is in lower case.
func usualName(name string) string {
	switch name {
	case "esc":
		return "Escape"
	case "return":
		return "Enter"
	case "bspace":
		return "Backspace"
	case "ic", "ins":
		return "Insert"
	case "dc", "del":
		return "Delete"
	case "ppage", "pgup":
		return "PageUp"
	case "npage", "pgdn":
		return "PageDown"
	}
	return name
}

// cutModifier returns the modifier that name starts with, or 0, and the rest of the name.
func cutModifier(name string) (modifier int, rest string) {
	at := strings.IndexAny(name, "-+")
	if at < 0 || at == len(name)-1 {
		return 0, name
	}
	switch strings.ToLower(name[:at]) {
	case "s", "shift":
		return shift, name[at+1:]
	case "m", "alt", "meta":
		return alt, name[at+1:]
	case "c", "ctrl", "control":
		return ctrl, name[at+1:]
	case "super", "cmd":
		return super, name[at+1:]
	}
	return 0, name
}

// ParseKey returns the key with that name, such as "a", "Enter", "C-c" or "Ctrl-Shift-Up".
func ParseKey(name string) (Key, error) {
	modifiers, base := 0, name
	for modifier, rest := cutModifier(base); modifier != 0; modifier, rest = cutModifier(base) {
		modifiers |= modifier
		base = rest
	}
	if char, size := utf8.DecodeRuneInString(base); size > 0 && size == len(base) && unicode.IsPrint(char) {
		if modifiers&ctrl != 0 { // C-C is how many people write C-c.
			char = unicode.ToLower(char)
		}
		key := keyOf(char)
		key.name, key.modifiers = name, key.modifiers|modifiers
		return key, nil
	}
	if strings.EqualFold(base, "BTab") {
		return Key{name: name, char: '\t', modifiers: modifiers | shift}, nil
	}
	named := namedKeys()
	for known, key := range named {
		if strings.EqualFold(known, usualName(strings.ToLower(base))) {
			key.name, key.modifiers = name, modifiers
			return key, nil
		}
	}
	return Key{}, fmt.Errorf("there is no key %q%s", name, suggest.Hint(base, slices.Sorted(maps.Keys(named))))
}

// keyOf returns the key that types char.
func keyOf(char rune) Key {
	if lower := unicode.ToLower(char); lower != char && unicode.ToUpper(lower) == char {
		return Key{char: lower, modifiers: shift}
	}
	return Key{char: char}
}

// Typed returns the text that the key adds to a line, and reports whether it does only that.
func (k Key) Typed() (string, bool) {
	if !unicode.IsPrint(k.char) || k.modifiers&^shift != 0 {
		return "", false
	}
	return string(k.shifted()), true
}

func (k Key) shifted() rune {
	if k.modifiers&shift != 0 {
		return unicode.ToUpper(k.char)
	}
	return k.char
}

// NeedsProtocol reports whether only an extended keyboard protocol can tell the key from another.
func (k Key) NeedsProtocol() bool {
	_, ok := k.classic()
	return k.char != 0 && !ok
}

// Key returns the bytes of one press of a key. It fails for a key that the program could not tell from another.
func (m *Modes) Key(k Key) (string, error) {
	flags := m.kittyStack()[0]
	switch {
	case flags&(kittyDisambiguate|kittyAllKeys) != 0:
		return k.kitty(flags), nil
	case k.keypad != 0 && k.modifiers == 0 && m.on(modeKeypad):
		return "\x1bO" + string(k.keypad), nil
	case k.char == 0 && k.modifiers != 0:
		return fmt.Sprintf("\x1b[%d;%d%c", k.number, k.modifiers+1, k.final), nil
	case k.final == '~':
		return fmt.Sprintf("\x1b[%d~", k.number), nil
	case k.char == 0 && (k.final >= 'P' || m.on(modeCursorKeys)):
		return "\x1bO" + string(k.final), nil
	case k.char == 0:
		return "\x1b[" + string(k.final), nil
	}
	bytes, ok := k.classic()
	switch {
	case ok && (m.otherKeys < 2 || k.modifiers&^shift == 0):
		return bytes, nil
	case m.otherKeys > 0:
		return fmt.Sprintf("\x1b[27;%d;%d~", k.modifiers+1, k.shifted()), nil
	}
	return "", fmt.Errorf("the key %s cannot be sent: the program has asked for neither xterm's modifyOtherKeys nor kitty's keyboard protocol", k.name)
}

// classic returns the bytes of a key that types something, and reports whether they keep all its modifiers.
func (k Key) classic() (bytes string, ok bool) {
	prefix := ""
	if k.modifiers&alt != 0 {
		prefix = "\x1b"
	}
	switch modifiers := k.modifiers &^ alt; {
	case modifiers == 0, modifiers == shift && k.shifted() != k.char:
		return prefix + string(k.shifted()), true
	case modifiers == shift && k.char == '\t':
		return prefix + "\x1b[Z", true
	case modifiers != ctrl:
		return "", false
	case k.char >= 'a' && k.char <= 'z', strings.ContainsRune(`@[\]^_ `, k.char):
		return prefix + string(k.char&0x1f), true
	}
	at := strings.IndexRune("?/-26\x7f", k.char)
	if at < 0 {
		return "", false
	}
	return prefix + "\x7f\x1f\x1f\x00\x1e\b"[at:at+1], true
}

// kitty returns the key's press, and its release if that is asked for, in kitty's protocol.
func (k Key) kitty(flags int) string {
	text, types := k.Typed()
	if k.char == ' ' && k.modifiers != 0 {
		types = false
	}
	editing := k.modifiers == 0 && strings.ContainsRune("\r\t\x7f", k.char)
	if flags&kittyAllKeys == 0 && editing {
		return string(k.char)
	}
	code, final := fmt.Sprint(int(k.char)), "u"
	switch {
	case k.final == 'R': // It would read as a report of the cursor's place.
		code, final = "13", "~"
	case k.char == 0:
		code, final = fmt.Sprint(k.number), string(k.final)
	case flags&kittyShifted != 0 && k.shifted() != k.char:
		code += fmt.Sprint(":", int(k.shifted()))
	}
	press := fmt.Sprintf("\x1b[%s;%d%s", code, k.modifiers+1, final)
	switch {
	case types && flags&kittyAllKeys == 0:
		press = text
	case types && flags&kittyText != 0:
		press = fmt.Sprintf("\x1b[%s;%d;%du", code, k.modifiers+1, k.shifted())
	case k.modifiers == 0 && k.char == 0 && code == "1":
		press = "\x1b[" + final
	case k.modifiers == 0:
		press = "\x1b[" + code + final
	}
	if flags&kittyReleases != 0 {
		press += fmt.Sprintf("\x1b[%s;%d:3%s", code, k.modifiers+1, final)
	}
	return press
}

// Text returns the bytes of typing text. A line end is Enter.
func (m *Modes) Text(text string) string {
	text = withReturns(text)
	flags := m.kittyStack()[0]
	if flags&kittyAllKeys == 0 {
		return text
	}
	var keys strings.Builder
	for _, char := range text {
		keys.WriteString(keyOf(char).kitty(flags))
	}
	return keys.String()
}

// The brackets around a paste.
const (
	PasteStart = "\x1b[200~"
	PasteEnd   = "\x1b[201~"
)

// Paste returns the bytes of pasting text, in brackets if the program has asked for them.
func (m *Modes) Paste(text string) string {
	if m.on(modePaste) {
		return PasteStart + withReturns(text) + PasteEnd
	}
	return withReturns(text)
}

func withReturns(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\r"), "\n", "\r")
}
