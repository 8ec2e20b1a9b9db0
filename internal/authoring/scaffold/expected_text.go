package scaffold

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/wildcard"
)

// asExpectedText returns a whole text as expect_stdout and expect_files have it, and reports whether
// that is possible. It is not for a text that is long, binary or secret, or that never stays the same.
func (g *generator) asExpectedText(text string) (string, bool) {
	const open = "\x00" // marks a wildcard until the rest is escaped
	parts, fits := g.split(text).head(maxCheckedLines, maxCheckedBytes)
	spansLines := func(s segment) bool { return s.pattern == secretPattern }
	if !fits || strings.Contains(text, open) || !utf8.ValidString(text) || slices.ContainsFunc(parts, spansLines) {
		return "", false
	}
	for i, s := range parts {
		if s.pattern != "" {
			parts[i] = segment{literal: open}
		}
	}
	written, ok := g.asText(parts)
	// Wildcards with no word beside them would accept more than a regular expression does.
	if !ok || strings.Contains(written, open) && !strings.ContainsFunc(written, unicode.IsLetter) {
		return "", false
	}
	// Alone in brackets, a wildcard would be read as its own escape.
	written = strings.ReplaceAll(wildcard.Escape(written), "["+open+"]", "["+open+open+"]")
	return strings.ReplaceAll(written, open, wildcard.AnyText), true
}

// formatArguments returns a step's arguments as cmd, or as argv where that needs less quoting.
func formatArguments(args []string) string {
	isAwkward := func(r rune) bool { return strings.ContainsRune(`'"\`, r) || !unicode.IsPrint(r) }
	if len(args) == 0 || strings.ContainsFunc(strings.Join(args, ""), isAwkward) {
		return "argv = " + formatList(args)
	}
	return "cmd = " + tomlfile.FormatString(shellword.Join(args...))
}
