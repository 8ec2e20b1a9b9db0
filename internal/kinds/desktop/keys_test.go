package desktop

import (
	"reflect"
	"slices"
	"testing"
)

func TestKeysAreReadAsMenusWriteThem(t *testing.T) {
	for text, want := range map[string][]Chord{
		"Ctrl+S":         {{controlKey, 's'}},
		"S":              {{'S'}},
		"ctrl++ +":       {{controlKey, '+'}, {'+'}},
		" alt+F4\tEnter": {{altKey, 0xffc1}, {returnKey}},
		"é ж":            {{0xe9}, {0x01000436}},
	} {
		if got, err := ParseKeys(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %x, %v; want %x", text, got, err, want)
		}
	}
}

func FuzzParseKeysGivesKeysOrAnError(f *testing.F) {
	for _, seed := range []string{"", " ", "ctrl+", "++", "+a", "ctrl+shift+Tab", "\x00", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		chords, err := ParseKeys(text)
		empty := func(chord Chord) bool { return len(chord) == 0 || slices.Contains(chord, 0) }
		if err == nil && (len(chords) == 0 || slices.ContainsFunc(chords, empty)) {
			t.Errorf("%q: got %x", text, chords)
		}
	})
}
