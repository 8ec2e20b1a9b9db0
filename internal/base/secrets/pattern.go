package secrets

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// minEncoded is the shortest piece of base64 that is masked. Less would match by chance.
	minEncoded = 4
	// minWrapped is the shortest form that is also found across a line break.
	minWrapped = 8
	// minLine is the shortest line of a secret of several lines that is masked by itself.
	minLine = 20
)

// lineBreaks may come between two characters: base64(1) and terminals wrap long lines.
var lineBreaks = []string{"\n", "\r\n", `\n`, `\r\n`}

// pattern is one form of a secret. Encoders differ in which characters they escape, and how,
// so each character is matched by itself, in any of its spellings.
type pattern struct {
	name  string     // the secret's
	chars [][]string // the spellings of each character
	// canBeSecond marks the bytes that can be the second of a match. It rules out most positions cheaply.
	canBeSecond [256]bool
}

// indexSecondBytes fills canBeSecond.
func (p *pattern) indexSecondBytes() {
	if len(p.chars) == 1 {
		for b := range p.canBeSecond {
			p.canBeSecond[b] = true
		}
		return
	}
	for _, spelling := range p.chars[0] {
		if len(spelling) > 1 {
			p.canBeSecond[spelling[1]] = true
		}
	}
	for _, spelling := range slices.Concat(p.chars[1], lineBreaks) {
		p.canBeSecond[spelling[0]] = true
	}
}

// patternsOf returns the forms in which a secret is searched for: plain, in base64, and line by line.
func patternsOf(name, value string) []*pattern {
	// Programs often trim the space around a value, so it is not required for a match.
	value = strings.TrimSpace(value)
	spellingsOf := map[string][]string{}
	build := func(text string, isBase64 bool) *pattern {
		p := &pattern{name: name}
		for _, char := range strings.Split(text, "") {
			if spellingsOf[char] == nil {
				spellingsOf[char] = spellings(char)
			}
			choices := spellingsOf[char]
			// The base64 alphabet for URLs differs in two characters.
			switch {
			case isBase64 && char == "+":
				choices = append(slices.Clip(choices), "-")
			case isBase64 && char == "/":
				choices = append(slices.Clip(choices), "_")
			}
			p.chars = append(p.chars, choices)
		}
		p.indexSecondBytes()
		return p
	}
	patterns := []*pattern{build(strings.ReplaceAll(value, "\r\n", "\n"), false)}
	for _, text := range base64Forms(value) {
		patterns = append(patterns, build(text, true))
	}
	// The lines of a key may be printed apart, or behind a prefix.
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if line != value && len(line) >= minLine && !strings.Contains(line, " ") {
			patterns = append(patterns, build(line, false))
		}
	}
	return patterns
}

// base64Forms returns the base64 of value. Inside a longer text, value can start at any of three
// offsets in a base64 group, so it also returns for each the characters that depend on value alone.
func base64Forms(value string) []string {
	forms := []string{base64.StdEncoding.EncodeToString([]byte(value))}
	for shift := range 3 {
		shifted := base64.StdEncoding.EncodeToString(append(make([]byte, shift), value...))
		// Each character encodes 6 bits. Those that share bits with a neighbour of value are dropped.
		first, end := (shift*8+5)/6, (shift+len(value))*8/6
		core := shifted[first:end]
		if len(core) >= minEncoded && core != forms[0] {
			forms = append(forms, core)
		}
	}
	return forms
}

// spellings returns the ways that a URL, JSON, and our own scripts and messages write one character.
func spellings(char string) []string {
	var percentLower, percentUpper, unicodeLower, unicodeUpper string
	for _, b := range []byte(char) {
		percentLower += fmt.Sprintf("%%%02x", b)
		percentUpper += fmt.Sprintf("%%%02X", b)
	}
	r, _ := utf8.DecodeRuneInString(char)
	for _, unit := range utf16.AppendRune(nil, r) {
		unicodeLower += fmt.Sprintf(`\u%04x`, unit)
		unicodeUpper += fmt.Sprintf(`\u%04X`, unit)
	}
	quote := func(text string) string {
		quoted := strconv.Quote(text)
		return quoted[1 : len(quoted)-1]
	}
	all := []string{
		char,
		percentLower, percentUpper,
		unicodeLower, unicodeUpper, quote(char),
		// A URL inside a URL, and JSON inside JSON, are escaped twice.
		strings.ReplaceAll(percentUpper, "%", "%25"), quote(unicodeLower), quote(quote(char)),
	}
	switch {
	case r == ' ':
		all = append(all, "+")
	case r == '\n':
		all = append(all, "\r\n", `\r\n`, "%0D%0A", "%0d%0a")
	case r == '\'':
		all = append(all, `'\''`)
	case r == utf8.RuneError:
		all = append(all, string(r))
	case strings.ContainsRune(`/.+*?()|[]{}^$-:`, r):
		all = append(all, `\`+char)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// longest returns a length that no match exceeds.
func (p *pattern) longest() (total int) {
	for _, choices := range p.chars {
		widest := slices.MaxFunc(choices, func(a, b string) int { return len(a) - len(b) })
		total += len(widest) + len(`\r\n`)
	}
	return total
}

// match returns the length of the longest match at the start of text, or 0.
// needMore reports that more text could give a match, or a longer one.
func (p *pattern) match(text []byte) (length int, needMore bool) {
	// advance appends to offsets the end of each of choices that occurs in text at offset at.
	advance := func(offsets []int, at int, choices []string) []int {
		rest := text[at:]
		if len(rest) == 0 {
			needMore = true
			return offsets
		}
		for _, choice := range choices {
			n := min(len(choice), len(rest))
			if choice[0] != rest[0] || choice[:n] != string(rest[:n]) {
				continue
			}
			if n < len(choice) {
				needMore = true
			} else if !slices.Contains(offsets, at+n) {
				offsets = append(offsets, at+n)
			}
		}
		return offsets
	}
	// One spelling can begin another, as % does %25, so the characters matched so far
	// may end at several offsets. The arrays keep those lists off the heap.
	var endsArray, nextArray [8]int
	ends, next := endsArray[:1], nextArray[:0]
	for i, choices := range p.chars {
		if i > 0 && len(p.chars) >= minWrapped {
			for _, at := range ends {
				ends = advance(ends, at, lineBreaks)
			}
		}
		for _, at := range ends {
			next = advance(next, at, choices)
		}
		ends, next = next, ends[:0]
		if len(ends) == 0 {
			return 0, needMore
		}
	}
	return slices.Max(ends), needMore
}
