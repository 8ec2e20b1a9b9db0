// Package rewrite replaces paths and other values in text.
//
// Add replacements to a [Rewriter], then apply them with [Rewriter.String],
// [Rewriter.Copy] or [Rewriter.Writer]. The method that adds a replacement
// decides where it matches:
//
//   - Path matches a folder where it begins a path: /work in /work/a, but not in /mnt/work or /workshop.
//   - Dashed matches a folder that was flattened into a name, as in -home-me-project.
//   - Text matches anywhere, except that a number does not match inside a longer number.
//
// The text is read once, from left to right. Where several replacements match
// at one place, the longest wins. What was put in is never replaced again. If
// the same text is added twice, the first replacement counts.
package rewrite

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// Rewriter is a set of replacements. The zero value changes nothing.
// Once all are added, it is safe for concurrent use.
type Rewriter struct {
	rules []rule // longest first, so that a folder inside another wins
}

// rule is one replacement.
type rule struct {
	from, to []byte
	matches  boundary
}

// Path adds a folder that moved, also as JSON and URLs spell it. It ignores the
// root folder and an empty destination.
func (r *Rewriter) Path(from, to string) {
	if len(from) < 2 || to == "" {
		return
	}
	r.add(from, to, atPathStart)
	r.add(strings.ReplaceAll(from, "/", `\/`), strings.ReplaceAll(to, "/", `\/`), atPathStart)
	r.add(strings.ReplaceAll(from, " ", "%20"), strings.ReplaceAll(to, " ", "%20"), atPathStart)
}

// Dashed adds a folder as coding agents spell it in a name: with a dash for each
// slash, or for each character that is not a letter or a digit.
func (r *Rewriter) Dashed(from, to string) {
	if len(from) < 2 || to == "" {
		return
	}
	r.add(strings.ReplaceAll(from, "/", "-"), strings.ReplaceAll(to, "/", "-"), atWordEnd)
	r.add(strings.Map(dashUnlessAlphanumeric, from), strings.Map(dashUnlessAlphanumeric, to), atWordEnd)
}

func dashUnlessAlphanumeric(c rune) rune {
	if c < utf8.RuneSelf && isAlphanumeric(c) {
		return c
	}
	return '-'
}

// Text adds a plain text. A number, such as a port, is not found inside a longer
// number. An empty from is ignored.
func (r *Rewriter) Text(from, to string) {
	if from == "" {
		return
	}
	if strings.Trim(from, "0123456789") == "" {
		r.add(from, to, atWholeNumber)
		return
	}
	r.add(from, to, anywhere)
}

func (r *Rewriter) add(from, to string, matches boundary) {
	if slices.ContainsFunc(r.rules, func(other rule) bool { return string(other.from) == from }) {
		return
	}
	r.rules = append(r.rules, rule{from: []byte(from), to: []byte(to), matches: matches})
	slices.SortStableFunc(r.rules, func(a, b rule) int { return len(b.from) - len(a.from) })
}

// Longest returns the length of the longest text that r looks for.
func (r *Rewriter) Longest() int {
	if len(r.rules) == 0 {
		return 0
	}
	return len(r.rules[0].from)
}

// Finds reports whether any replacement matches in text.
func (r *Rewriter) Finds(text []byte) bool {
	return slices.ContainsFunc(r.rules, func(one rule) bool { return one.index(text, 0) < len(text) })
}

// String returns text with the replacements made.
func (r *Rewriter) String(text string) string {
	out, _ := r.appendRange(nil, []byte(text), 0, len(text))
	return string(out)
}

// appendRange rewrites text[start:end] and appends it to out. The rest of text is
// context. A match may run past end, so it also returns the offset where it stopped.
func (r *Rewriter) appendRange(out, text []byte, start, end int) ([]byte, int) {
	nextMatch := make([]int, len(r.rules))
	for i, one := range r.rules {
		nextMatch[i] = one.index(text, start)
	}
	done := start
	for done < end {
		at, winner := end, -1
		for i, one := range r.rules {
			if nextMatch[i] < done {
				nextMatch[i] = one.index(text, done)
			}
			if nextMatch[i] < at {
				at, winner = nextMatch[i], i
			}
		}
		out = append(out, text[done:at]...)
		done = at
		if winner >= 0 {
			out = append(out, r.rules[winner].to...)
			done += len(r.rules[winner].from)
		}
	}
	return out, done
}

// index returns the offset of the rule's first match from start on, or len(text) if there is none.
func (r rule) index(text []byte, start int) int {
	for {
		i := bytes.Index(text[start:], r.from)
		if i < 0 {
			return len(text)
		}
		at := start + i
		end := at + len(r.from)
		before := text[max(0, at-contextBefore):at]
		after := text[end:min(len(text), end+contextAfter)]
		if r.matches(before, after) {
			return at
		}
		start = at + 1
	}
}
