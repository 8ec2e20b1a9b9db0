package emulator

import (
	"slices"
	"testing"
)

func TestEveryKeyThatIsSentIsReadBackByItsName(t *testing.T) {
	names := []string{"C-c", "M-x", "S-Tab", "C-S-Up", "M-F5", "Enter", "Escape", "Backspace", "PageDown", "Home", "F1"}
	for _, asked := range []string{"", "\x1b[?1h", "\x1b[>4;2m", "\x1b[>1u", "\x1b[>31u"} {
		var modes Modes
		modes.Observe(asked)
		for _, name := range names {
			key, _ := ParseKey(name)
			sent, err := modes.Key(key)
			if strokes, rest := Decode(sent); err != nil || rest != "" || !slices.Equal(strokes, []Stroke{{Key: name}}) {
				t.Errorf("%s after %q is sent as %q, and read as %+v", name, asked, sent, strokes)
			}
		}
	}
}

func TestATerminalsAnswersAreNoStrokes(t *testing.T) {
	strokes, rest := Decode("\x1b[3;1R\x1b[?62;22c\x1b]11;rgb:0/0/0\aé\x1b[I\x1b[<0;3;2M\x1b[<0;3;2m\x1b[200~a\rb\x1b[201~\x1b[200~c")
	if want := []Stroke{{Text: "é"}, {Row: 2, Col: 3}, {Paste: "a\nb"}}; !slices.Equal(strokes, want) || rest != "\x1b[200~c" {
		t.Errorf("got %+v, and then %q", strokes, rest)
	}
}
