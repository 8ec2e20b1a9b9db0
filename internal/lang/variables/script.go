package variables

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/shellword"
)

var (
	// plainWord matches a value that has no special meaning to a shell, in any quotes and however often it is parsed.
	plainWord = lazy.Regexp(`^[\w./:@+,=-]+$`)
	// parameterName matches a $NAME at the end of a text, which a value that follows would make longer.
	parameterName = lazy.Regexp(`\$\w*$`)
)

// scriptRenderer writes values into a shell script.
//
// Where quoting is exact, a value is quoted in place, so that the script reads well in a report.
// Elsewhere (heredocs, backquotes, ${…}) no quoting holds for every value. There it is assigned
// to a shell variable at the start of the script, and a shell never parses a variable's value.
type scriptRenderer struct {
	names       []string
	contexts    shellContexts
	values      []string
	assignments strings.Builder
}

func renderScript(t template, shell string, value valueFunc) (string, error) {
	if strings.ContainsAny(strings.Join(t.texts, ""), markerOpen+markerClose) {
		return "", errors.New("a script with placeholders cannot hold the noncharacters U+FDD0 and U+FDD1")
	}
	// The script is parsed with a marker in place of each placeholder, to learn how each one is quoted.
	marked, _ := t.join(func(i int, _ string) (string, error) { return markerOpen + strconv.Itoa(i) + markerClose, nil })
	found, err := findContexts(marked, shell, len(t.names))
	if err != nil {
		return "", err
	}
	s := &scriptRenderer{names: t.names, contexts: found, values: make([]string, len(found))}
	for i := range s.contexts {
		if err := s.fetchValue(i, t.texts[i], value); err != nil {
			return "", err
		}
	}
	t.texts = marker().Split(s.unquoteHeredocs(marked), -1)
	for i, where := range s.contexts {
		t.texts[i] = fixTrailingBackslash(t.texts[i], where)
	}
	body, _ := t.join(func(i int, before string) (string, error) { return s.quoteValue(i, before, t.texts[i+1]), nil })
	return s.assignments.String() + body, nil
}

// fetchValue stores the value of placeholder i. It fails if that value cannot be made safe in its context.
func (s *scriptRenderer) fetchValue(i int, before string, value valueFunc) (err error) {
	where := s.contexts[i]
	name := s.names[i]
	literal := where.quoting == singleQuoted || where.quoting == quotedHeredoc
	switch {
	case where.quoting == inComment:
		s.values[i] = "{" + name + "}"
		return nil
	case where.quoting == inSyntax:
		return fmt.Errorf("{%s} stands where the shell reads a name, a pattern or other syntax, not data: move it, or write {{%[1]s}} for the text itself", name)
	case where.backquoted && (where.quoting == quotedHeredoc || strings.HasSuffix(before, `\`)):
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
	if where.integer {
		n, err := strconv.ParseInt(s.values[i], 10, 64)
		if err != nil {
			return fmt.Errorf("{%s} stands in arithmetic, so it must be an integer, and it is %q", name, s.values[i])
		}
		s.values[i] = strconv.FormatInt(n, 10) // a leading zero would make it octal
	}
	return nil
}

// fixTrailingBackslash keeps a backslash at the end of text from escaping the quote that follows it.
func fixTrailingBackslash(text string, where shellContext) string {
	switch {
	case !endsInEscape(text) || where.quoting == singleQuoted || where.quoting == quotedHeredoc || where.quoting == inComment:
		return text
	case where.quoting == unquoted:
		return text[:len(text)-1] // The backslash is not needed, because the value is quoted anyway.
	}
	return text + `\`
}

// quoteValue returns the shell text for the value of placeholder i, given the script before and after it.
func (s *scriptRenderer) quoteValue(i int, before, after string) string {
	where := s.contexts[i]
	value := s.values[i]
	// Without parentheses, a negative number would change the operator: x--1, or ${x:-1}.
	if where.integer && value[0] == '-' && (strings.HasSuffix(before, "-") || strings.HasSuffix(before, ":")) {
		value = "(" + value + ")"
	}
	extendsName := parameterName().MatchString(before[max(0, len(before)-256):])
	harmless := plainWord().MatchString(value) && !couldEndHeredoc(value, where) && !extendsName
	quotingIsExact := !where.backquoted && !where.braced && len(where.heredocs) == 0
	switch where.quoting {
	case inComment, quotedHeredoc:
		return value
	case inArithmetic:
		if extendsName || couldEndHeredoc(value, where) {
			return s.viaVariable(i, value)
		}
		return value
	case expandedText:
		if !harmless {
			return s.viaVariable(i, value)
		}
		return value
	case singleQuoted, doubleQuoted:
		if harmless {
			return value
		}
	case unquoted:
		_, err := strconv.Atoi(value)
		inRange := strings.HasSuffix(before, "..") || strings.HasPrefix(after, "..")
		if err == nil && harmless && inRange {
			return value // bash's {1..3} takes no quotes
		}
	}
	var word string
	switch {
	case quotingIsExact || harmless:
		word = shellword.Quote(value)
	case where.quoting == doubleQuoted:
		return s.viaVariable(i, value)
	default:
		word = `"` + s.viaVariable(i, value) + `"`
	}
	// The surrounding quotes are closed before the word, and opened again after it.
	switch where.quoting {
	case singleQuoted:
		return `'` + word + `'`
	case dollarQuoted:
		return `'` + word + `$'`
	case doubleQuoted:
		return `"` + word + `"`
	}
	return word
}

// viaVariable assigns value before the script's first line, and returns the expansion of that variable.
func (s *scriptRenderer) viaVariable(i int, value string) string {
	name := "_journey_" + strconv.Itoa(i+1)
	s.assignments.WriteString(name + "=" + shellword.Quote(value) + "; ")
	return "${" + name + "}"
}

// couldEndHeredoc reports whether value could form part of the line that ends a heredoc around it.
func couldEndHeredoc(value string, where shellContext) bool {
	return slices.ContainsFunc(where.heredocs, func(heredoc *syntax.Redirect) bool {
		line, _ := heredocDelimiter(heredoc)
		return strings.Contains(line, value)
	})
}

// unquoteHeredocs finds the quoted heredocs with a value that is not safe to insert as it is. It rewrites
// each as an unquoted heredoc with the same text, so that the value can come from a shell variable.
func (s *scriptRenderer) unquoteHeredocs(marked string) string {
	type edit struct {
		start, end int
		text       string
	}
	var edits []edit
	for i, where := range s.contexts {
		if where.quoting != quotedHeredoc {
			continue
		}
		if plainWord().MatchString(s.values[i]) && !couldEndHeredoc(s.values[i], where) {
			continue
		}
		heredoc := where.heredocs[len(where.heredocs)-1]
		for j, other := range s.contexts {
			if other.quoting == quotedHeredoc && slices.Contains(other.heredocs, heredoc) {
				s.contexts[j].quoting = expandedText
			}
		}
		newDelimiter := "END_" + strconv.Itoa(i+1)
		for strings.Contains(marked, newDelimiter) {
			newDelimiter += "_"
		}
		start := int(heredoc.Hdoc.Pos().Offset())
		body, length := heredocBody(marked[start:], heredoc)
		body = strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`").Replace(body)
		edits = append(edits,
			edit{int(heredoc.Word.Pos().Offset()), int(heredoc.Word.End().Offset()), newDelimiter},
			edit{start, start + length, body + newDelimiter})
	}
	slices.SortFunc(edits, func(a, b edit) int { return b.start - a.start })
	for _, e := range edits {
		marked = marked[:e.start] + e.text + marked[e.end:]
	}
	return marked
}

// heredocBody returns the body with which text starts, and its length together with the delimiter.
func heredocBody(text string, heredoc *syntax.Redirect) (body string, length int) {
	last, _ := heredocDelimiter(heredoc)
	for line := range strings.Lines(text) {
		content := strings.TrimSuffix(line, "\n")
		if content == last || (heredoc.Op == syntax.DashHdoc && strings.TrimLeft(content, "\t") == last) {
			return text[:length], length + len(content)
		}
		length += len(line)
	}
	return text, length
}
