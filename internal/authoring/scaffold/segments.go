package scaffold

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// segment is a part of a text that a run printed or wrote. Exactly one of its fields is set.
type segment struct {
	literal  string // text that is the same in every run
	variable string // the name of the variable whose value stood here
	pattern  string // a regular expression, for text that differs between runs
}

type segments []segment

// volatilePattern is a kind of text that differs between runs.
type volatilePattern struct {
	find    *regexp.Regexp  // recognises it in this run
	pattern string          // a looser expression, which matches it in any run
	only    map[string]bool // if set, the only matches of find that differ
}

func volatilePatterns() []volatilePattern {
	const (
		day   = `(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)`
		month = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`
	)
	return []volatilePattern{
		// temporary files
		{find: regexp.MustCompile(`\btmp\.?\w{6,}`), pattern: `[\w.]+`},
		// UUIDs
		{find: regexp.MustCompile(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`), pattern: `[[:xdigit:]-]{36}`},
		// dates in digits, with any time
		{find: regexp.MustCompile(`\d{4}[-/]\d\d[-/]\d\d(?:[T _]\d\d[-:]\d\d(?:[-:]\d\d)?(?:[.,]\d+)?)?`), pattern: `\d{4}[-/][\d/T _:.,-]*\d`},
		// dates with the name of the month
		{find: regexp.MustCompile(`\b(?:` + day + `,? +)?(?:` + month + ` +\d\d?,?|\d\d? ` + month + `)(?: \d{4})?(?: +\d\d:\d\d(?::\d\d)?(?: UTC)?(?: \d{4})?)?\b`), pattern: `\w[\w ,:]+\w`},
		// times of day
		{find: regexp.MustCompile(`\b\d\d?:\d\d:\d\d(?:[.,]\d+)?`), pattern: `[\d:.,]+`},
		// timestamps in file names
		{find: regexp.MustCompile(`\b20\d{6}[T_-]?\d{4,6}`), pattern: `\d{8}[T_-]?\d+`},
		// durations
		{find: regexp.MustCompile(`\b\d+(?:\.\d+)? ?(?:ns|µs|us|ms|s|seconds?)\b`), pattern: `[\d.]+ ?[a-zµ]+`},
		// hashes, and times since 1970
		{find: regexp.MustCompile(`\b[0-9a-f]{7,}\b`), pattern: `[0-9a-f]+`},
		// process ids
		{find: regexp.MustCompile(`(?i)\bpid\W{1,3}\d+`), pattern: `(?i:pid)\W+\d+`},
	}
}

// split divides a text into literals, the values of variables, and what will differ in the next run.
func (g *generator) split(text string) segments {
	var parts segments
	for _, s := range g.splitAtVariables(text) {
		parts = append(parts, g.hideSecrets(s)...)
	}
	// A date or a hash that was given as an argument will be the same next time.
	inArguments := func(found string) bool {
		return slices.ContainsFunc(g.Args, func(arg string) bool { return strings.Contains(arg, found) })
	}
	for _, v := range g.volatile {
		parts = parts.replace(v.find, segment{pattern: v.pattern}, func(found string) bool {
			return v.only != nil && !v.only[found] || inArguments(found)
		})
	}
	// To a regular expression, a byte that is not UTF-8 is the replacement character.
	return parts.replace(regexp.MustCompile(`\x{FFFD}+`), segment{pattern: `.+`}, nil)
}

// splitAtVariables divides a text into literals and the values of variables.
// It looks for the longest value first, so that {project} wins over {box_root}.
func (g *generator) splitAtVariables(text string) segments {
	const minValueBytes = 4 // a shorter value could occur by chance
	longestFirst := func(a, b string) int {
		return cmp.Or(len(g.Values[b])-len(g.Values[a]), strings.Compare(a, b))
	}
	parts := segments{{literal: text}}
	for _, name := range slices.SortedFunc(maps.Keys(g.Values), longestFirst) {
		value := g.Values[name]
		if len(value) < minValueBytes {
			continue
		}
		exact := regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(value, "?")))
		parts = parts.replace(exact, segment{variable: name}, nil)
	}
	return parts
}

// secretPattern stands for a secret, which may span lines.
const secretPattern = `(?s:.*)`

// hideSecrets replaces the part of a literal that masking would change with a pattern that matches anything.
func (g *generator) hideSecrets(s segment) segments {
	text := s.literal
	masked := g.Mask(text)
	if masked == text {
		return segments{s}
	}
	// Count the bytes that the two have in common at each end.
	limit := min(len(text), len(masked))
	var prefix, suffix int
	for prefix < limit && text[prefix] == masked[prefix] {
		prefix++
	}
	for prefix+suffix < limit && text[len(text)-1-suffix] == masked[len(masked)-1-suffix] {
		suffix++
	}
	return segments{
		{literal: strings.ToValidUTF8(text[:prefix], "")},
		{pattern: secretPattern},
		{literal: strings.ToValidUTF8(text[len(text)-suffix:], "")},
	}
}

// replace puts a segment in place of each match of re in the literals.
// If keep is not nil, the matches for which it returns true stay as they are.
func (parts segments) replace(re *regexp.Regexp, with segment, keep func(string) bool) segments {
	var out segments
	for _, s := range parts {
		if s.literal == "" {
			out = append(out, s)
			continue
		}
		done := 0
		for _, match := range re.FindAllStringIndex(s.literal, -1) {
			start, end := match[0], match[1]
			if keep != nil && keep(s.literal[start:end]) {
				continue
			}
			out = append(out, segment{literal: s.literal[done:start]}, with)
			done = end
		}
		out = append(out, segment{literal: s.literal[done:]})
	}
	return slices.DeleteFunc(out, func(s segment) bool { return s == segment{} })
}

// head returns the start of the text, up to that many lines and bytes of literals, and reports whether that is all of it.
func (parts segments) head(lines, size int) (start segments, complete bool) {
	for i, s := range parts {
		for offset, c := range s.literal {
			size -= utf8.RuneLen(c)
			if lines == 0 || size < 0 {
				return append(parts[:i:i], segment{literal: s.literal[:offset]}), false
			}
			if c == '\n' {
				lines--
			}
		}
	}
	return parts, true
}
