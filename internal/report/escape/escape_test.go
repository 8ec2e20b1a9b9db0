package escape

import "testing"

func TestDangerousCharactersAreSpelledOutAndTheRestAreKept(t *testing.T) {
	for _, c := range []struct{ in, text, line string }{
		{`plain é 日本 \x`, `plain é 日本 \x`, `plain é 日本 \x`},
		{"a\n\tb", "a\n\tb", `a\n\tb`},
		{"\x1b[2J\r\x7f", `\x1b[2J\r\x7f`, `\x1b[2J\r\x7f`},
		{"a\xffb\ufffd", "a\\xffb\ufffd", "a\\xffb\ufffd"},
		{"\u009b\u202e\u2028\uffff", `\u009b\u202e\u2028\uffff`, `\u009b\u202e\u2028\uffff`},
	} {
		if got := Text(c.in); got != c.text {
			t.Errorf("Text(%q) = %q, want %q", c.in, got, c.text)
		}
		if got := Line(c.in); got != c.line {
			t.Errorf("Line(%q) = %q, want %q", c.in, got, c.line)
		}
	}
}
