package variables

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/journey/journey/internal/base/lazy"
)

// template is a text taken apart: texts[0], names[0], texts[1] and so on, ending with a text.
type template struct {
	texts []string
	names []string
	// fault is the first thing that makes the file invalid. Only Check asks for it.
	fault error
}

func parse(text string, known *Names, otbox bool) template {
	if otbox {
		return parseFormat(text, known)
	}
	return parseBraces(text, known, false)
}

// sole says whether the text is one placeholder and nothing else.
func (t template) sole() bool {
	return len(t.names) == 1 && t.texts[0] == "" && t.texts[1] == ""
}

// join puts the text together, asking insert for each placeholder with all that stands before it.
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

// braced gives the name of a text that starts with {name}.
func braced(text string) (string, bool) {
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

// doubled gives the name of a text that starts with {{name}}.
func doubled(text string) (string, bool) {
	name, ok := braced(text[1:])
	return name, ok && strings.HasPrefix(text[len(name)+3:], "}")
}

// parseBraces reads our own dialect, in which a brace is special only around a variable's name.
func parseBraces(text string, known *Names, findFaults bool) template {
	var t template
	var literal strings.Builder
	copied := 0
	for at := 0; at < len(text); at++ {
		if text[at] != '{' {
			continue
		}
		shielded := at > 0 && strings.IndexByte("$^@", text[at-1]) >= 0
		if name, ok := doubled(text[at:]); ok {
			if !shielded && (known.Has(name) || mistyped(name, known) != nil) {
				literal.WriteString(text[copied:at] + "{" + name + "}")
				copied = at + len(name) + 4
			}
			at += len(name) + 3
			continue
		}
		name, ok := braced(text[at:])
		switch {
		case !ok || shielded:
		case known.Has(name):
			literal.WriteString(text[copied:at])
			t.texts, t.names = append(t.texts, literal.String()), append(t.names, name)
			literal.Reset()
			copied = at + len(name) + 2
		case findFaults && t.fault == nil:
			t.fault = mistyped(name, known)
		}
	}
	t.texts = append(t.texts, literal.String()+text[copied:])
	return t
}

// mistyped reports a name that is no variable, but was surely meant as one.
func mistyped(name string, known *Names) error {
	if near, ok := known.near(name); ok {
		return fmt.Errorf("{%s} is not a variable (did you mean {%s}?): for the text itself, write {{%[1]s}}", name, near)
	}
	if id, ok := strings.CutPrefix(name, "pid."); ok {
		return fmt.Errorf("{%s} is not a variable, as no service has the id %q: for the text itself, write {{%[1]s}}", name, id)
	}
	return nil
}

// formatted is a field of str.format with an index, a conversion or a format specification.
var formatted = lazy.Regexp(`^(\w+)(\[\w+\])*(![rsa])?(:(.?[<>=^])?[-+]?#?\d*[,_]?(\.\d+)?[b-gnosxEFGX%]?)?$`)

// parseFormat reads otbox's dialect, Python's str.format. A text that it would refuse stays whole.
func parseFormat(text string, known *Names) template {
	var t template
	var literal strings.Builder
	whole := template{texts: []string{text}}
	for rest := text; ; {
		at := strings.IndexAny(rest, "{}")
		if at < 0 {
			t.texts = append(t.texts, literal.String()+rest)
			return t
		}
		literal.WriteString(rest[:at])
		brace := rest[at]
		rest = rest[at+1:]
		if rest != "" && rest[0] == brace {
			literal.WriteByte(brace)
			rest = rest[1:]
			continue
		}
		name, after, closed := strings.Cut(rest, "}")
		if brace == '}' || !closed {
			return whole
		}
		if !known.Has(name) || strings.Contains(name, "{") {
			if m := formatted().FindStringSubmatch(name); m != nil && known.Has(m[1]) {
				whole.fault = fmt.Errorf("{%s} formats its value, which is not supported: write {%s}, and format it in a save expression", name, m[1])
			}
			return whole
		}
		t.texts, t.names = append(t.texts, literal.String()), append(t.names, name)
		literal.Reset()
		rest = after
	}
}

// endsInEscape says whether text ends in a backslash that is not itself escaped.
func endsInEscape(text string) bool {
	return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1
}
