package variables

import (
	"fmt"
	"regexp"
	"strings"
)

func renderRegexp(t template, value source) (string, error) {
	return t.join(func(i int, before string) (string, error) {
		inClass, quoted := regexpState(before)
		if !quoted && endsInEscape(before) {
			return "", fmt.Errorf(`the backslash before {%s} would escape its value: to match the braces themselves, write \{%[1]s\}`, t.names[i])
		}
		text, err := value(t.names[i])
		text = regexp.QuoteMeta(text)
		switch after := t.texts[i+1]; {
		case quoted:
			text = `\E` + text + `\Q`
		case inClass:
			text = strings.NewReplacer("-", `\-`, ":", `\:`).Replace(text)
		case strings.IndexAny(after, "*+?{") == 0 || strings.HasSuffix(before, "(?"):
			text = "(?:" + text + ")" // a repetition is of the whole value
		}
		return text, err
	})
}

// regexpState says whether the start of a regular expression ends inside […] or inside \Q…\E.
func regexpState(text string) (inClass, quoted bool) {
	for text != "" {
		skip := 1
		switch {
		case strings.HasPrefix(text, `\Q`):
			if skip = strings.Index(text, `\E`); skip < 0 {
				return false, true
			}
		case text[0] == '\\':
			skip = 2
		case inClass && strings.HasPrefix(text, "[:") && strings.Contains(text, ":]"):
			skip = strings.Index(text, ":]") + 2
		case inClass:
			inClass = text[0] != ']'
		case text[0] == '[':
			// A bracket that comes first is a member.
			inClass = true
			skip = len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text[1:], "^"), "]"))
		}
		text = text[min(skip, len(text)):]
	}
	return inClass, false
}
