package importing

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// word is one argument as it is written: unquoted and quoted parts in turn, starting with an unquoted one.
type word []string

// splitLine returns the words of a line, and the comment at its end.
func splitLine(line string) (words []word, comment string, err error) {
	for {
		line = strings.TrimLeft(line, " \t\r")
		if line == "" || line[0] == '#' {
			return words, line, nil
		}
		var w word
		for {
			end := strings.IndexAny(line+" ", " \t\r#'")
			w, line = append(w, line[:end]), line[end:]
			if !strings.HasPrefix(line, "'") {
				break
			}
			var quoted []string // a doubled quote separates these, and stands for one
			for strings.HasPrefix(line, "'") {
				part, rest, closed := strings.Cut(line[1:], "'")
				if !closed {
					return nil, "", errors.New("a quote is not closed")
				}
				quoted, line = append(quoted, part), rest
			}
			w = append(w, strings.Join(quoted, "'"))
		}
		words = append(words, w)
	}
}

// An expanded text may hold values that only a run knows, such as the box's folder. Each is the name of
// a variable of the journey between two marks. No argument, path or environment variable can have this byte.
const mark = "\x00"

func variable(name string) string { return mark + name + mark }

func hasVariable(text string) bool { return strings.Contains(text, mark) }

func (t *translator) expandWord(w word) (string, error) {
	var out strings.Builder
	for i, part := range w {
		if i%2 == 0 {
			var err error
			if part, err = t.expand(part); err != nil {
				return "", err
			}
		}
		out.WriteString(part)
	}
	return out.String(), nil
}

// expand replaces $NAME, ${NAME} and ${NAME@R}.
func (t *translator) expand(text string) (expanded string, err error) {
	expanded = os.Expand(text, func(name string) string {
		name, quoted := strings.CutSuffix(name, "@R")
		value, found := t.lookUp(name)
		if !found && environmentName().MatchString(name) {
			// The suite's Go code may set it, and an empty text in its place could make a check pass.
			err = fmt.Errorf("nothing sets $%s: add it to [env] in journey.toml, and import again", name)
		}
		if quoted {
			return mapParts(value, regexp.QuoteMeta, func(name string) string { return `\Q` + variable(name) + `\E` })
		}
		return value
	})
	return expanded, err
}

func (t *translator) lookUp(name string) (value string, found bool) {
	if value, found = t.env[name]; found {
		return value, true
	}
	if name == "PATH" || t.HasEnv != nil && t.HasEnv(name) && environmentName().MatchString(name) {
		return variable(t.addProbe("env_"+name, `printf %s "$`+name+`"`, "stdout")), true
	}
	value, found = map[string]string{
		"WORK": variable("project"), "HOME": variable("home"), "TMPDIR": variable("tmp"),
		"devnull": "/dev/null", "/": "/", ":": ":", "$": "$", "exe": "",
	}[name]
	return value, found
}

// mapParts rewrites the plain parts of an expanded text with one function, and its variables with another.
func mapParts(text string, plain, named func(string) string) string {
	var out strings.Builder
	for i, part := range strings.Split(text, mark) {
		if i%2 == 0 {
			out.WriteString(plain(part))
		} else {
			out.WriteString(named(part))
		}
	}
	return out.String()
}

// asExpression returns an expression whose value is an expanded text.
func asExpression(text string) string {
	var terms []string
	for i, part := range strings.Split(text, mark) {
		switch {
		case i%2 == 1:
			terms = append(terms, part)
		case part != "" || text == "":
			terms = append(terms, stringLiteral(part))
		}
	}
	return strings.Join(terms, " + ")
}

func stringLiteral(text string) string {
	needsEscape := func(r rune) bool { return r == '`' || !unicode.IsPrint(r) }
	if strings.ContainsAny(text, `\"`) && !strings.ContainsFunc(text, needsEscape) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}
