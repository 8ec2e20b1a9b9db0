package variables

import (
	"fmt"
	"regexp"
	"strings"
)

// renderRegexp fills in a regular expression so that each value matches itself and nothing else.
func renderRegexp(t template, value valueFunc) (string, error) {
	return t.join(func(i int, before string) (string, error) {
		inClass, quoted := regexpState(before)
		if !quoted && endsInEscape(before) {
			return "", fmt.Errorf(`the backslash before {%s} would escape its value: to match the braces themselves, write \{%[1]s\}`, t.names[i])
		}
		text, err := value(t.names[i])
		text = regexp.QuoteMeta(text)
		isRepeated := strings.IndexAny(t.texts[i+1], "*+?{") == 0
		switch {
		case quoted:
			text = `\E` + text + `\Q`
		case inClass:
			text = strings.NewReplacer("-", `\-`, ":", `\:`).Replace(text)
		case isRepeated || strings.HasSuffix(before, "(?"):
			text = "(?:" + text + ")" // The group makes a repetition apply to the whole value.
		}
		return text, err
	})
}

// regexpState reports whether the start of a regular expression ends inside […] or inside \Q…\E.
func regexpState(text string) (inClass, quoted bool) {
	for text != "" {
		skip := 1
		switch {
		case strings.HasPrefix(text, `\Q`):
			skip = strings.Index(text, `\E`)
			if skip < 0 {
				return false, true
			}
		case text[0] == '\\':
			skip = 2
		case inClass && strings.HasPrefix(text, "[:") && strings.Contains(text, ":]"):
			skip = strings.Index(text, ":]") + 2
		case inClass:
			inClass = text[0] != ']'
		case text[0] == '[':
			// A ] at the start of a class is a member of it, and does not end it.
			inClass = true
			skip = len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text[1:], "^"), "]"))
		}
		text = text[min(skip, len(text)):]
	}
	return inClass, false
}
