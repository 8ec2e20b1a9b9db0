package desktop

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/journey/journey/internal/base/suggest"
)

// keysym is an X key symbol. Wayland uses the same numbers.
type keysym uint32

const (
	shiftKey   keysym = 0xffe1
	altKey     keysym = 0xffe9
	controlKey keysym = 0xffe3
	escapeKey  keysym = 0xff1b
	returnKey  keysym = 0xff0d
	tabKey     keysym = 0xff09
)

// unicodeKeysym is added to a code point above Latin-1 to form its key symbol.
const unicodeKeysym keysym = 0x01000000

// Chord is a set of keys that are held down together.
type Chord []keysym

func namedKeys() map[string]keysym {
	keys := map[string]keysym{
		"shift": shiftKey, "ctrl": controlKey, "control": controlKey, "alt": altKey, "super": 0xffeb, "meta": 0xffeb,
		"return": returnKey, "enter": returnKey, "tab": tabKey, "escape": escapeKey, "esc": escapeKey,
		"backspace": 0xff08, "delete": 0xffff, "insert": 0xff63, "menu": 0xff67, "print": 0xff61, "pause": 0xff13,
		"home": 0xff50, "left": 0xff51, "up": 0xff52, "right": 0xff53, "down": 0xff54, "end": 0xff57,
		"pageup": 0xff55, "page_up": 0xff55, "pagedown": 0xff56, "page_down": 0xff56,
		"caps_lock": 0xffe5, "num_lock": 0xff7f, "kp_enter": 0xff8d,
		"space": ' ', "plus": '+', "minus": '-', "asterisk": '*', "slash": '/', "backslash": '\\',
		"equal": '=', "comma": ',', "period": '.', "semicolon": ';', "question": '?',
	}
	for n := range 12 {
		keys[fmt.Sprintf("f%d", n+1)] = 0xffbe + keysym(n)
	}
	return keys
}

// ParseKeys reads chords such as "ctrl+s", with spaces between them.
func ParseKeys(text string) ([]Chord, error) {
	named := namedKeys()
	var chords []Chord
	for word := range strings.FieldsSeq(text) {
		if word == "+" || strings.HasSuffix(word, "++") {
			word = strings.TrimSuffix(word, "+") + "plus"
		}
		var chord Chord
		for name := range strings.SplitSeq(word, "+") {
			symbol, known := named[strings.ToLower(name)]
			if !known && utf8.RuneCountInString(name) == 1 {
				r, _ := utf8.DecodeRuneInString(name)
				if len(chord) > 0 {
					r = unicode.ToLower(r) // ctrl+S is how menus write ctrl+s
				}
				symbol, known = characterKey(r)
			}
			if !known {
				return nil, fmt.Errorf(`%q is not a key%s: give one character or a name such as "Return", joined to modifiers as in "ctrl+s"`,
					name, suggest.Hint(strings.ToLower(name), slices.Sorted(maps.Keys(named))))
			}
			chord = append(chord, symbol)
		}
		chords = append(chords, chord)
	}
	if chords == nil {
		return nil, errors.New("there is no key to press")
	}
	return chords, nil
}

// characterKey returns the key symbol that types r, and reports whether there is one.
func characterKey(r rune) (keysym, bool) {
	switch {
	case r == '\n':
		return returnKey, true
	case r == '\t':
		return tabKey, true
	case unicode.IsControl(r):
		return 0, false
	case r <= unicode.MaxLatin1:
		return keysym(r), true
	}
	return unicodeKeysym | keysym(r), true
}

// chordsForText returns the keys that type a text.
func chordsForText(text string) ([]Chord, error) {
	var chords []Chord
	for _, r := range text {
		symbol, ok := characterKey(r)
		if !ok {
			return nil, fmt.Errorf(`no key types %q: send it with action = "press"`, r)
		}
		chords = append(chords, Chord{symbol})
	}
	return chords, nil
}
