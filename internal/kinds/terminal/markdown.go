package terminal

import (
	"regexp"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

// maxRendered is the length of the longest text whose rendering is looked for as one piece.
const maxRendered = 16 << 10

// markup matches what a program may drop or replace when it shows a prompt as Markdown: a fence with its
// language, a bullet, a link's target, and the signs of emphasis, code, headings, links and escapes.
var markup = lazy.Regexp("(?m)^\\s*```\\w*|^\\s*[-+*]\\s|\\]\\([^)\\s]*\\)|[`*_~#\\[\\]\\\\]")

// renderings returns patterns for a prompt as it may look when it is rendered, without its layout.
// There is one for the whole, and one for each line that has several words.
func renderings(prompt string) (patterns []*regexp.Regexp) {
	texts := []string{prompt}
	for line := range strings.Lines(prompt) {
		if line != prompt && len(strings.Fields(markup().ReplaceAllString(line, ""))) > 1 {
			texts = append(texts, line)
		}
	}
	for _, text := range texts {
		marks := markup().FindAllStringIndex(text, -1)
		if len(marks) == 0 || len(text) > maxRendered || stripLayout(markup().ReplaceAllString(text, "")) == "" {
			continue
		}
		var source strings.Builder
		at := 0
		for _, mark := range marks {
			source.WriteString(literal(text[at:mark[0]]))
			switch sign := stripLayout(text[mark[0]:mark[1]]); {
			case strings.HasPrefix(sign, "]("):
				source.WriteString(`\]?(?:[(<]?` + literal(sign[2:len(sign)-1]) + `\)?)?`)
			case strings.Contains("-+*", sign):
				source.WriteString(`[-+*•◦●·]?`)
			case strings.HasPrefix(sign, "```"):
				source.WriteString("(?:```)?(?:" + literal(sign[3:]) + ")?")
			default:
				source.WriteString(literal(sign) + "?")
			}
			at = mark[1]
		}
		source.WriteString(literal(text[at:]))
		if pattern, err := regexp.Compile(source.String()); err == nil {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

func literal(text string) string { return regexp.QuoteMeta(stripLayout(text)) }

// maskRendered masks the copies of the prompt that have lost some of its Markdown, if they could pass the turn.
// Only the first is an echo, unless the program redraws.
func (e *echo) maskRendered(output *maskedText, couldMatch func(shown string) bool, redrawn bool) {
	if e.consumed && !redrawn {
		return
	}
	typed := stripLayout(e.prompt)
	for _, pattern := range e.renderings() {
		for _, found := range pattern.FindAllStringIndex(output.stripped, -1) {
			start, end := output.span(found[0], found[1]-found[0])
			lead, trail := output.around(start, end)
			asTyped := strings.Contains(typed, output.stripped[found[0]:found[1]]) && output.masked[start]
			if asTyped || splitsWord(lead, output.text[start:]) || splitsWord(output.text[:end], trail) {
				continue
			}
			rendered := !markup().MatchString(output.text[start:end]) || !strings.Contains(typed, output.stripped[found[0]:found[1]])
			if rendered && couldMatch(output.text[start:end]) {
				output.mask(start, end)
				if !redrawn {
					break
				}
			}
		}
	}
}
