package emulator

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestOutputIsDrawnAsXtermDrawsIt(t *testing.T) {
	for name, c := range map[string]struct{ output, rows, lines string }{
		"a line that wraps":           {"0123456789ab", "0123456789|ab", "0123456789ab"},
		"a line that just fits":       {"0123456789\r\nab", "0123456789|ab", "0123456789|ab"},
		"ten wide characters":         {"一二三四五六七八九十", "一二三四五|六七八九十", "一二三四五六七八九十"},
		"a wide one that is too wide": {"012345678一", "012345678|一", "012345678一"},
		"an accent":                   {"012345678e\u0301x", "012345678e\u0301|x", "012345678e\u0301x"},
		"no wrapping":                 {"\x1b[?7l0123456789abc", "012345678c", "012345678c"},
		"scrolling":                   {"1\r\n2\r\n3\r\n4\r\n5\r\n6\r\n7", "5|6|7", "1|2|3|4|5|6|7"},
		"a line half scrolled off":    {"0123456789ab\r\n2\r\n3", "ab|2|3", "0123456789ab|2|3"},
		"a clear keeps no copy":       {"old\x1b[H\x1b[2Jnew", "new", "new"},
		"erasing the scrollback":      {"1\r\n2\r\n3\r\n4\x1b[3J", "2|3|4", "2|3|4"},
		"erasing above":               {"abc\r\ndef\x1b[2;2H\x1b[1J", "|  f", "|  f"},
		"a deleted line is gone":      {"1\r\n2\x1b[H\x1b[M", "2", "2"},
		"margins past the screen":     {"\x1b[2;99r1\r\n2\r\n3\r\n4", "1|3|4", "1|3|4"},
		"insert mode":                 {"ac\b\x1b[4hb", "abc", "abc"},
		"a repeat":                    {"─\x1b[2b", "───", "───"},
		"lines by shifting out":       {"\x1b)0\x0eq\x0fq", "─q", "─q"},
		"a saved cursor":              {"a\x1b[s\r\nb\x1b[uc", "ac|b", "ac|b"},
		"a move of zero":              {"ab\x1b[0Dc", "ac", "ac"},
		"the alternate screen":        {"a\x1b[?1049hfull\x1b[?1049lb", "ab", "ab"},
		"a title with byte 0x9c":      {"\x1b]0;✳ hi\aa", "a", "a"},
		"bytes that are not UTF-8":    {"a\xffb", "a\uFFFDb", "a\uFFFDb"},
	} {
		for _, step := range []int{len(c.output), 1} {
			e := New(10, 3, 100, io.Discard)
			for at := 0; at < len(c.output); at += step {
				e.Feed(c.output[at : at+step])
			}
			if rows, lines := describe(e); rows != c.rows || lines != c.lines {
				t.Errorf("%s, %d bytes at a time: rows %q, lines %q", name, step, rows, lines)
			}
		}
	}
}

func describe(e *Emulator) (rows, lines string) {
	c := e.Contents()
	for _, line := range c.Lines {
		lines += strings.TrimRight(line, " ") + "|"
	}
	return strings.ReplaceAll(strings.TrimSuffix(c.Picture.String(), "\n"), "\n", "|"), strings.TrimRight(lines, "|")
}

func TestAResizeLosesNoText(t *testing.T) {
	e := New(10, 3, 100, io.Discard)
	e.Feed("0123456789ab\r\n$ ")
	e.Resize(4, 3)
	e.Feed("x")
	if rows, lines := describe(e); rows != "4567|89ab|$ x" || lines != "0123456789ab|$ x" {
		t.Errorf("narrower: rows %q, lines %q", rows, lines)
	}
	e.Feed("\x1b[?1049hfull")
	e.Resize(12, 3)
	e.Feed("\x1b[?1049ly")
	if _, lines := describe(e); lines != "0123456789ab|$ xy" {
		t.Errorf("wider, behind the alternate screen: lines %q", lines)
	}
}

func TestQueriesAreAnswered(t *testing.T) {
	for query, want := range map[string]string{
		"ab\x1b[6n":               "\x1b[1;3R",
		"\x1bP$q q\x1b\\":         "\x1bP1$r2 q\x1b\\",
		"\x1b[?12$p":              "\x1b[?12;2$y",
		"\x1b[5n":                 "\x1b[0n",
		"\x1b[c":                  "\x1b[?62;22c",
		"\x1b[>q":                 "\x1bP>|XTerm(379)\x1b\\",
		"\x1b[18t":                "\x1b[8;3;10t",
		"\x1b[?2026$p":            "\x1b[?2026;2$y",
		"\x1b[?2004h\x1b[?2004$p": "\x1b[?2004;1$y",
		"\x1b[?77$p":              "\x1b[?77;0$y",
		"\x1b[>5u\x1b[?u":         "\x1b[?5u",
		"\x1b[>4;2m\x1b[?4m":      "\x1b[>4;2m",
		"\x1b]11;?\a":             "\x1b]11;rgb:0000/0000/0000\a",
		"\x1b]4;1;?\x1b\\":        "\x1b]4;1;rgb:cdcd/0000/0000\x1b\\",
	} {
		var answer strings.Builder
		New(10, 3, 0, &answer).Feed(query)
		if answer.String() != want {
			t.Errorf("%q is answered with %q", query, answer.String())
		}
	}
}

func TestKeysAreSentAsTheProgramAsked(t *testing.T) {
	const kitty, xterm = "\x1b[>1u", "\x1b[>4;2m"
	for _, c := range []struct{ asked, key, want string }{
		{"", "a", "a"}, {"", "A", "A"}, {"", "-", "-"}, {"", "C-c", "\x03"}, {"", "Ctrl+C", "\x03"}, {"", "M-x", "\x1bx"},
		{"", "C-Space", "\x00"}, {"", "C--", "\x1f"}, {"", "esc", "\x1b"}, {"", "S-Tab", "\x1b[Z"}, {"", "BSpace", "\x7f"},
		{"", "Up", "\x1b[A"}, {"\x1b[?1h", "Up", "\x1bOA"}, {"", "C-S-Up", "\x1b[1;6A"}, {"", "F1", "\x1bOP"}, {"", "M-F5", "\x1b[15;3~"},
		{"\x1b=", "KP1", "\x1bOq"}, {"", "C-Enter", "cannot be sent"}, {"", "the", `there is no key "the"`}, {"", "", "there is no key"},
		{xterm, "C-c", "\x1b[27;5;99~"}, {xterm, "C-S-a", "\x1b[27;6;65~"}, {xterm, "A", "A"}, {"\x1b[>4;1m", "C-c", "\x03"},
		{kitty, "C-c", "\x1b[99;5u"}, {kitty, "Escape", "\x1b[27u"}, {kitty, "Enter", "\r"}, {kitty, "A", "A"}, {kitty, "S-F3", "\x1b[13;2~"},
		{kitty + "\x1b[?1049h", "Escape", "\x1b"}, {"\x1b[>3u", "Up", "\x1b[A\x1b[1;1:3A"}, {"\x1b[>29u", "A", "\x1b[97:65;2;65u"},
	} {
		var modes Modes
		modes.Observe(c.asked)
		key, err := ParseKey(c.key)
		got := ""
		if err == nil {
			got, err = modes.Key(key)
		}
		if got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s after %q: got %q, %v", c.key, c.asked, got, err)
		}
	}
}

func FuzzNoOutputBreaksTheEmulator(f *testing.F) {
	for _, final := range "@ABCDEFGHIJKLMPSTXZ`abdefghlmnrstu" {
		f.Add(fmt.Sprintf("一二三\x1b[2;3r\x1b[?6h\x1b[9999;9999%c四\x1b[0%[1]c\u0301\x1b[38;2%[1]c\x1b7\n\n\n", final), uint8(final), uint8(final/3))
	}
	f.Fuzz(func(t *testing.T, output string, cols, rows uint8) {
		e := New(7, 4, 5, io.Discard)
		e.Feed(output)
		e.Resize(1+int(cols%9), 1+int(rows%5))
		e.Feed("\x1b8" + output)
		if p := e.Contents().Picture; p.Cursor.Row > len(p.Rows) || p.Cursor.Col > p.Cols {
			t.Fatalf("the cursor is at %v", p.Cursor)
		}
	})
}
