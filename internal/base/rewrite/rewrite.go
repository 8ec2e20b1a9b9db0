// Package rewrite replaces folders' paths in text, where they begin a path.
package rewrite

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/journey/journey/internal/base/lazy"
)

// Rewriter holds the folders that moved. The zero value changes nothing.
type Rewriter struct {
	spellings []spelling // longest first, so that a folder inside another wins
}

type spelling struct {
	from, to []byte
	dashed   bool
}

// Path adds a folder, also as JSON and URLs may spell it. One with no destination moves only with a folder that it is in.
func (r *Rewriter) Path(from, to string) {
	if len(from) < 2 || to == "" {
		return
	}
	r.add(from, to, false)
	r.add(strings.ReplaceAll(from, "/", `\/`), strings.ReplaceAll(to, "/", `\/`), false)
	r.add(strings.ReplaceAll(from, " ", "%20"), strings.ReplaceAll(to, " ", "%20"), false)
}

// Dashed adds a folder as coding agents spell it in a name: with a dash for each
// slash, or for each character that is not a letter or a digit.
func (r *Rewriter) Dashed(from, to string) {
	if len(from) < 2 || to == "" {
		return
	}
	r.add(strings.ReplaceAll(from, "/", "-"), strings.ReplaceAll(to, "/", "-"), true)
	r.add(strings.Map(dashUnlessAlphanumeric, from), strings.Map(dashUnlessAlphanumeric, to), true)
}

func dashUnlessAlphanumeric(c rune) rune {
	if c < utf8.RuneSelf && alphanumeric(c) {
		return c
	}
	return '-'
}

func (r *Rewriter) add(from, to string, dashed bool) {
	if slices.ContainsFunc(r.spellings, func(s spelling) bool { return string(s.from) == from }) {
		return
	}
	r.spellings = append(r.spellings, spelling{[]byte(from), []byte(to), dashed})
	slices.SortStableFunc(r.spellings, func(a, b spelling) int { return len(b.from) - len(a.from) })
}

// Longest gives the length of the longest text that it looks for.
func (r *Rewriter) Longest() int {
	if len(r.spellings) == 0 {
		return 0
	}
	return len(r.spellings[0].from)
}

// Finds says whether text names one of the folders.
func (r *Rewriter) Finds(text []byte) bool {
	return slices.ContainsFunc(r.spellings, func(s spelling) bool { return s.index(text, 0) < len(text) })
}

// String rewrites text.
func (r *Rewriter) String(text string) string { return string(r.append(nil, []byte(text))) }

// append adds the rewritten text to out. What it has put in is not read again.
func (r *Rewriter) append(out, text []byte) []byte {
	next := make([]int, len(r.spellings))
	for i, s := range r.spellings {
		next[i] = s.index(text, 0)
	}
	for done := 0; ; {
		at, first := len(text), -1
		for i, s := range r.spellings {
			if next[i] < done {
				next[i] = s.index(text, done)
			}
			if next[i] < at {
				at, first = next[i], i
			}
		}
		out = append(out, text[done:at]...)
		if first < 0 {
			return out
		}
		out = append(out, r.spellings[first].to...)
		done = at + len(r.spellings[first].from)
	}
}

// index gives the first place from start on where text names the folder, else len(text).
func (s spelling) index(text []byte, start int) int {
	for {
		i := bytes.Index(text[start:], s.from)
		if i < 0 {
			return len(text)
		}
		at := start + i
		before, after := text[:at], text[at+len(s.from):]
		if s.dashed {
			if next, _ := utf8.DecodeRune(after); !alphanumeric(next) {
				return at
			}
		} else if beginsPath(before) && endsName(after) {
			return at
		}
		start = at + 1
	}
}

// notAName matches the ends of text that look like a folder's name and are not: a
// one-letter option (-I/usr), an escape (\n/usr), a colour, a shell default (${X:-/usr}).
var notAName = lazy.Regexp(`(?:(?:^|[\s"'=,])-[A-Za-z]|\\[nrt]|\\u[0-9a-fA-F]{4}|\[[0-9;]*m|:-|(?:^|[\n"])-)$`)

func beginsPath(before []byte) bool {
	before = bytes.TrimRight(before[max(0, len(before)-32):], `/\`) // as in file:///usr
	last, _ := utf8.DecodeLastRune(before)
	return !inName(last) && last != '.' || notAName().Match(before)
}

func endsName(after []byte) bool {
	// A full stop ends a sentence, unless more of a name follows it.
	next, _ := utf8.DecodeRune(bytes.TrimLeft(after, "."))
	return !inName(next)
}

func alphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }
func inName(c rune) bool       { return alphanumeric(c) || c == '_' || c == '-' }

// Writer rewrites what is written to it, a line at a time. Close writes the last line.
func (r *Rewriter) Writer(w io.Writer) io.WriteCloser { return &lineWriter{rewriter: r, to: w} }

type lineWriter struct {
	rewriter *Rewriter
	to       io.Writer
	pending  []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	whole := bytes.LastIndexByte(p, '\n') + 1
	if whole > 0 {
		w.pending = append(w.pending, p[:whole]...)
		if err := w.Close(); err != nil {
			return 0, err
		}
	}
	w.pending = append(w.pending, p[whole:]...)
	return len(p), nil
}

func (w *lineWriter) Close() error {
	_, err := w.to.Write(w.rewriter.append(nil, w.pending))
	w.pending = w.pending[:0]
	return err
}
