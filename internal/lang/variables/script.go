package variables

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/lazy"
)

var (
	// inert values mean nothing to a shell in any quotes, however often it reads them.
	inert = lazy.Regexp(`^[\w./:@+,=-]+$`)
	// parameterName at the end of a text would take in the letters that follow it.
	parameterName = lazy.Regexp(`\$\w*$`)
)

// script writes values into a shell script.
//
// Where quoting is exact, a value is quoted in place, so that the script reads well in a report.
// Elsewhere (heredocs, backquotes, ${…}) no quoting holds for every value. There it is assigned
// to a shell variable at the start of the script, and a shell never parses what a variable gives.
type script struct {
	names       []string
	places      places
	values      []string
	assignments strings.Builder
}

func renderScript(t template, shell string, value source) (string, error) {
	if strings.ContainsAny(strings.Join(t.texts, ""), markOpen+markClose) {
		return "", errors.New("a script with placeholders cannot hold the noncharacters U+FDD0 and U+FDD1")
	}
	marked, _ := t.join(func(i int, _ string) (string, error) { return markOpen + strconv.Itoa(i) + markClose, nil })
	found, err := findPlaces(marked, shell, len(t.names))
	if err != nil {
		return "", err
	}
	s := &script{names: t.names, places: found, values: make([]string, len(found))}
	for i := range s.places {
		if err := s.fetch(i, t.texts[i], value); err != nil {
			return "", err
		}
	}
	t.texts = mark().Split(s.unquoteHeredocs(marked), -1)
	for i, at := range s.places {
		t.texts[i] = disarm(t.texts[i], at)
	}
	body, _ := t.join(func(i int, before string) (string, error) { return s.insert(i, before, t.texts[i+1]), nil })
	return s.assignments.String() + body, nil
}

// fetch gets the value of one placeholder, if it can be data where it stands.
func (s *script) fetch(i int, before string, value source) (err error) {
	at, name := s.places[i], s.names[i]
	literal := at.quoting == single || at.quoting == verbatim
	switch {
	case at.quoting == comment:
		s.values[i] = "{" + name + "}"
		return nil
	case at.quoting == nowhere:
		return fmt.Errorf("{%s} stands where the shell reads a name, a pattern or other syntax, not data: move it, or write {{%[1]s}} for the text itself", name)
	case at.backquoted && (at.quoting == verbatim || strings.HasSuffix(before, `\`)):
		return fmt.Errorf("{%s} cannot stay data at this place between backquotes: use $(…)", name)
	case !literal && strings.HasSuffix(before, "$") && !endsInEscape(before[:len(before)-1]):
		return fmt.Errorf(`the $ before {%s} would make its value syntax: write \$ for a dollar sign, or ${{%[1]s}} for the shell's variable`, name)
	}
	if s.values[i], err = value(name); err != nil {
		return err
	}
	if strings.Contains(s.values[i], "\x00") {
		return fmt.Errorf("{%s} holds a NUL byte, which a shell cannot take: pass it in stdin or a file", name)
	}
	if at.integer {
		n, err := strconv.ParseInt(s.values[i], 10, 64)
		if err != nil {
			return fmt.Errorf("{%s} stands in arithmetic, so it must be an integer, and it is %q", name, s.values[i])
		}
		s.values[i] = strconv.FormatInt(n, 10) // a leading zero would make it octal
	}
	return nil
}

// disarm keeps a backslash at the end of text from escaping the quote that follows it.
func disarm(text string, at place) string {
	switch {
	case !endsInEscape(text) || at.quoting == single || at.quoting == verbatim || at.quoting == comment:
		return text
	case at.quoting == bare:
		return text[:len(text)-1] // it would quote what is quoted already
	}
	return text + `\`
}

func (s *script) insert(i int, before, after string) string {
	at, value := s.places[i], s.values[i]
	// Neither x--1 nor ${x:-1} has a negative number in it.
	if at.integer && value[0] == '-' && (strings.HasSuffix(before, "-") || strings.HasSuffix(before, ":")) {
		value = "(" + value + ")"
	}
	extendsName := parameterName().MatchString(before[max(0, len(before)-256):])
	harmless := inert().MatchString(value) && !couldEndHeredoc(value, at) && !extendsName
	exact := !at.backquoted && !at.braced && len(at.heredocs) == 0
	switch at.quoting {
	case comment, verbatim:
		return value
	case arithmetic:
		if extendsName || couldEndHeredoc(value, at) {
			return s.variable(i, value)
		}
		return value
	case expanded:
		if !harmless {
			return s.variable(i, value)
		}
		return value
	case single, double:
		if harmless {
			return value
		}
	case bare:
		if _, err := strconv.Atoi(value); err == nil && harmless && (strings.HasSuffix(before, "..") || strings.HasPrefix(after, "..")) {
			return value // bash's {1..3} takes no quotes
		}
	}
	var word string
	switch {
	case exact || harmless:
		word = singleQuoted(value)
	case at.quoting == double:
		return s.variable(i, value)
	default:
		word = `"` + s.variable(i, value) + `"`
	}
	switch at.quoting {
	case single:
		return `'` + word + `'`
	case dollarSingle:
		return `'` + word + `$'`
	case double:
		return `"` + word + `"`
	}
	return word
}

// variable assigns value before the script's first line, and gives its expansion.
func (s *script) variable(i int, value string) string {
	name := "_journey_" + strconv.Itoa(i+1)
	s.assignments.WriteString(name + "=" + singleQuoted(value) + "; ")
	return "${" + name + "}"
}

func singleQuoted(value string) string { return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'" }

func couldEndHeredoc(value string, at place) bool {
	return slices.ContainsFunc(at.heredocs, func(heredoc *syntax.Redirect) bool {
		line, _ := delimiter(heredoc)
		return strings.Contains(line, value)
	})
}

// unquoteHeredocs rewrites each quoted heredoc that cannot take one of its values as it is
// to an unquoted one with the same text, in which a variable can stand.
func (s *script) unquoteHeredocs(marked string) string {
	type edit struct {
		start, end int
		text       string
	}
	var edits []edit
	for i, at := range s.places {
		if at.quoting != verbatim || inert().MatchString(s.values[i]) && !couldEndHeredoc(s.values[i], at) {
			continue
		}
		heredoc := at.heredocs[len(at.heredocs)-1]
		for j, other := range s.places {
			if other.quoting == verbatim && slices.Contains(other.heredocs, heredoc) {
				s.places[j].quoting = expanded
			}
		}
		fresh := "END_" + strconv.Itoa(i+1)
		for strings.Contains(marked, fresh) {
			fresh += "_"
		}
		start := int(heredoc.Hdoc.Pos().Offset())
		body, length := heredocBody(marked[start:], heredoc)
		body = strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`").Replace(body)
		edits = append(edits,
			edit{int(heredoc.Word.Pos().Offset()), int(heredoc.Word.End().Offset()), fresh},
			edit{start, start + length, body + fresh})
	}
	slices.SortFunc(edits, func(a, b edit) int { return b.start - a.start })
	for _, e := range edits {
		marked = marked[:e.start] + e.text + marked[e.end:]
	}
	return marked
}

// heredocBody gives the body with which text starts, and its length together with the delimiter.
func heredocBody(text string, heredoc *syntax.Redirect) (body string, length int) {
	last, _ := delimiter(heredoc)
	for line := range strings.Lines(text) {
		content := strings.TrimSuffix(line, "\n")
		if content == last || heredoc.Op == syntax.DashHdoc && strings.TrimLeft(content, "\t") == last {
			return text[:length], length + len(content)
		}
		length += len(line)
	}
	return text, length
}
