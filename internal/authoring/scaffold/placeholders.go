package scaffold

import (
	"regexp"
	"strings"

	"github.com/journey/journey/internal/lang/variables"
)

// This file writes text for a journey, where braces around a name are a placeholder.

// Names are the variables that a journey may use, and the way that it escapes braces.
type Names struct {
	Known *variables.Names
}

// bracedName matches a name in braces.
const bracedName = `\{[\pL_][\pL\p{Nd}_.-]*\}`

// escape returns text with braces doubled as needed, so that nothing in it is read as a placeholder.
func (n Names) escape(text string) string { return n.Known.Escape(text) }

// hasBadPlaceholder reports whether a journey would be refused for a placeholder in text.
func (n Names) hasBadPlaceholder(text string) bool {
	return n.Known.Check(variables.Field{Text: text}) != nil
}

// Argument returns a command-line argument as a journey has it. Valid placeholders stay,
// and anything that would be refused as a mistyped one is escaped.
func (n Names) Argument(arg string) string {
	if !n.hasBadPlaceholder(arg) {
		return arg
	}
	if n.Known.OtboxSyntax() {
		return n.escape(arg)
	}
	return regexp.MustCompile(`\{`+bracedName+`\}|[$^@]?`+bracedName).ReplaceAllStringFunc(arg, func(found string) string {
		if n.hasBadPlaceholder(found) {
			return "{" + found + "}"
		}
		return found
	})
}

// disablesPlaceholder reports whether a placeholder that directly follows before would be read as plain text.
func disablesPlaceholder(before string) bool {
	return strings.TrimRight(before, "$^@{") != before
}

// asText returns the segments as a text with placeholders, and reports whether that is possible.
// It is not if one of them is a pattern, or if the text before a placeholder would disable it.
func (g *generator) asText(parts segments) (string, bool) {
	text := ""
	for _, s := range parts {
		switch {
		case s.pattern != "", s.variable != "" && disablesPlaceholder(text):
			return "", false
		case s.variable != "":
			text += "{" + s.variable + "}"
		default:
			text += g.escape(s.literal)
		}
	}
	return text, true
}

// longestStableText returns the longest run of segments that asText can write.
func (g *generator) longestStableText(parts segments) string {
	longest := ""
	for start := range parts {
		for end := start + 1; end <= len(parts); end++ {
			text, ok := g.asText(parts[start:end])
			if !ok {
				break
			}
			if len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}

// asRegexp returns the segments as a regular expression with placeholders.
func (g *generator) asRegexp(parts segments) string {
	re := ""
	for _, s := range parts {
		switch {
		case s.variable != "" && disablesPlaceholder(re):
			re += "(?:{" + s.variable + "})"
		case s.variable != "":
			re += "{" + s.variable + "}"
		default:
			re += g.escape(s.pattern + regexp.QuoteMeta(s.literal))
		}
	}
	return re
}

// asAnchoredRegexp is like asRegexp, but the expression must match a whole text.
func (g *generator) asAnchoredRegexp(parts segments) string {
	if parts[0].variable != "" {
		// The group keeps the ^ from disabling the placeholder.
		return "^(?:" + g.asRegexp(parts[:1]) + ")" + g.asRegexp(parts[1:]) + "$"
	}
	return "^" + g.asRegexp(parts) + "$"
}

// asGlob returns a glob that matches the file at path in any run, and reports whether it needed a wildcard.
func (g *generator) asGlob(path string) (glob string, hasWildcard bool) {
	quote := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
	for _, s := range g.split(path) {
		endsInWildcard := strings.HasSuffix(glob, "*") && !strings.HasSuffix(glob, `\*`)
		switch {
		case s.literal != "":
			glob += g.escape(quote.Replace(s.literal))
		case s.variable != "" && strings.Contains(g.Values[s.variable], "/"):
			glob += "**"
			hasWildcard = true
		case !endsInWildcard:
			glob += "*"
			hasWildcard = true
		}
	}
	return glob, hasWildcard
}
