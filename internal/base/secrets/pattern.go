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
	name  string
	units [][]string
	// second is the bytes that a match can have second. It rules out most positions cheaply.
	second [256]bool
}

func (p *pattern) noteSecondBytes() {
	if len(p.units) == 1 {
		for b := range p.second {
			p.second[b] = true
		}
		return
	}
	for _, spelling := range p.units[0] {
		if len(spelling) > 1 {
			p.second[spelling[1]] = true
		}
	}
	for _, spelling := range slices.Concat(p.units[1], lineBreaks) {
		p.second[spelling[0]] = true
	}
}

func patternsOf(name, value string) []*pattern {
	// The space around a secret is often lost on its way, and is no secret.
	value = strings.TrimSpace(value)
	known := map[string][]string{}
	build := func(text string, encoded bool) *pattern {
		p := &pattern{name: name}
		for _, char := range strings.Split(text, "") {
			if known[char] == nil {
				known[char] = spellings(char)
			}
			unit := known[char]
			if i := strings.Index("+/", char); encoded && i >= 0 {
				unit = append(slices.Clip(unit), "-_"[i:i+1]) // base64's alphabet for URLs
			}
			p.units = append(p.units, unit)
		}
		p.noteSecondBytes()
		return p
	}
	patterns := []*pattern{build(strings.ReplaceAll(value, "\r\n", "\n"), false)}
	for _, text := range base64Forms(value) {
		patterns = append(patterns, build(text, true))
	}
	// The lines of a key may be printed apart, or behind a prefix.
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); line != value && len(line) >= minLine && !strings.Contains(line, " ") {
			patterns = append(patterns, build(line, false))
		}
	}
	return patterns
}

// base64Forms gives the encoding of value alone, and at each of the three alignments
// that it can have in a longer text, the characters that depend on it alone.
func base64Forms(value string) []string {
	forms := []string{base64.StdEncoding.EncodeToString([]byte(value))}
	for shift := range 3 {
		shifted := base64.StdEncoding.EncodeToString(append(make([]byte, shift), value...))
		if core := shifted[(shift*8+5)/6 : (shift+len(value))*8/6]; len(core) >= minEncoded && core != forms[0] {
			forms = append(forms, core)
		}
	}
	return forms
}

// spellings gives the ways that a URL, JSON, and our own scripts and messages write one character.
func spellings(char string) []string {
	var lower, upper, unicodeLower, unicodeUpper string
	for _, b := range []byte(char) {
		lower, upper = lower+fmt.Sprintf("%%%02x", b), upper+fmt.Sprintf("%%%02X", b)
	}
	r, _ := utf8.DecodeRuneInString(char)
	for _, unit := range utf16.AppendRune(nil, r) {
		unicodeLower, unicodeUpper = unicodeLower+fmt.Sprintf(`\u%04x`, unit), unicodeUpper+fmt.Sprintf(`\u%04X`, unit)
	}
	quote := func(text string) string {
		quoted := strconv.Quote(text)
		return quoted[1 : len(quoted)-1]
	}
	// JSON inside JSON, and a URL inside a URL, are escaped twice.
	all := []string{char, lower, upper, strings.ReplaceAll(upper, "%", "%25"), unicodeLower, unicodeUpper, quote(unicodeLower), quote(char), quote(quote(char))}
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

func (p *pattern) longest() (total int) {
	for _, unit := range p.units {
		widest := slices.MaxFunc(unit, func(a, b string) int { return len(a) - len(b) })
		total += len(widest) + len(`\r\n`)
	}
	return total
}

// match gives the length of the longest match at the start of text, or 0.
// With open, text ends too soon to tell.
func (p *pattern) match(text []byte) (length int, open bool) {
	// One spelling can begin another, as % does %25, so several positions are followed at once.
	var here, there [8]int
	ends, next := here[:1], there[:0]
	advance := func(to []int, at int, spellings []string) []int {
		rest := text[at:]
		if len(rest) == 0 {
			open = true
			return to
		}
		for _, s := range spellings {
			switch n := min(len(s), len(rest)); {
			case s[0] != rest[0] || s[:n] != string(rest[:n]):
			case n < len(s):
				open = true
			case !slices.Contains(to, at+n):
				to = append(to, at+n)
			}
		}
		return to
	}
	for i, unit := range p.units {
		if i > 0 && len(p.units) >= minWrapped {
			for _, at := range ends {
				ends = advance(ends, at, lineBreaks)
			}
		}
		for _, at := range ends {
			next = advance(next, at, unit)
		}
		if ends, next = next, ends[:0]; len(ends) == 0 {
			return 0, open
		}
	}
	return slices.Max(ends), open
}
