package variables

import (
	"fmt"
	"strings"
	"unicode"
)

// template is a string split at its placeholders: texts[0], names[0], texts[1] and so on.
// It always ends with a text, which may be empty.
type template struct {
	undefined []string // see UndefinedError

	texts []string
	names []string
	// err is the first mistake in the string. Only Check reads it.
	err error
}

// parse splits text at its placeholders, in the syntax that known uses.
// Looking for mistyped names is slow, so it is done only if findTypos is true.
func parse(text string, known *Names, findTypos bool) template {
	if known.OtboxSyntax() {
		return parsePythonFormat(text, known)
	}
	return parseBraces(text, known, findTypos)
}

// addPlaceholder appends a placeholder, and the literal text that comes before it.
func (t *template) addPlaceholder(before, name string) {
	t.texts = append(t.texts, before)
	t.names = append(t.names, name)
}

// isLonePlaceholder reports whether the text is one placeholder and nothing else.
func (t template) isLonePlaceholder() bool {
	return len(t.names) == 1 && t.texts[0] == "" && t.texts[1] == ""
}

// join builds the string. It calls insert for the text of each placeholder, and passes it all the output so far.
func (t template) join(insert func(i int, before string) (string, error)) (string, error) {
	if len(t.names) == 0 {
		return t.texts[0], nil
	}
	var out strings.Builder
	for i := range t.names {
		out.WriteString(t.texts[i])
		value, err := insert(i, out.String())
		if err != nil {
			return "", err
		}
		out.WriteString(value)
	}
	out.WriteString(t.texts[len(t.names)])
	return out.String(), nil
}

// cutPlaceholder returns name if text starts with {name}, and reports whether it does.
func cutPlaceholder(text string) (string, bool) {
	if !strings.HasPrefix(text, "{") {
		return "", false
	}
	for i, r := range text[1:] {
		switch {
		case r == '}':
			return text[1 : 1+i], i > 0
		case r == '_' || unicode.IsLetter(r):
		case i > 0 && (r == '.' || r == '-' || unicode.IsDigit(r)):
		default:
			return "", false
		}
	}
	return "", false
}

// cutEscapedPlaceholder returns name if text starts with {{name}}, and reports whether it does.
func cutEscapedPlaceholder(text string) (string, bool) {
	name, ok := cutPlaceholder(text[1:])
	return name, ok && strings.HasPrefix(text[len(name)+3:], "}")
}

// parseBraces reads our own dialect, in which a brace is special only around a variable's name.
func parseBraces(text string, known *Names, findTypos bool) template {
	var t template
	var literal strings.Builder
	copied := 0 // text[:copied] is in t or in literal already
	for at := 0; at < len(text); at++ {
		if text[at] != '{' {
			continue
		}
		// ${x} belongs to the shell, and ^{x} and @{x} belong to git.
		otherSyntax := at > 0 && strings.IndexByte("$^@", text[at-1]) >= 0
		if name, ok := cutEscapedPlaceholder(text[at:]); ok {
			if !otherSyntax && (known.Has(name) || typoError(name, known) != nil) {
				literal.WriteString(text[copied:at] + "{" + name + "}")
				copied = at + len(name) + 4
			}
			at += len(name) + 3
			continue
		}
		name, ok := cutPlaceholder(text[at:])
		switch {
		case !ok || otherSyntax:
		case known.Has(name):
			literal.WriteString(text[copied:at])
			t.addPlaceholder(literal.String(), name)
			literal.Reset()
			copied = at + len(name) + 2
		case findTypos && t.err == nil:
			t.err = typoError(name, known)
		}
	}
	t.texts = append(t.texts, literal.String()+text[copied:])
	return t
}

// typoError returns an error if name, which is not a variable, looks like a misspelling of one.
func typoError(name string, known *Names) error {
	if near, ok := known.nearest(name); ok {
		return fmt.Errorf("{%s} is not a variable (did you mean {%s}?): for the text itself, write {{%[1]s}}", name, near)
	}
	if id, ok := strings.CutPrefix(name, "pid."); ok {
		return fmt.Errorf("{%s} is not a variable, as no service has the id %q: for the text itself, write {{%[1]s}}", name, id)
	}
	return nil
}

// endsInEscape reports whether text ends in a backslash that is not itself escaped.
func endsInEscape(text string) bool {
	return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1
}
