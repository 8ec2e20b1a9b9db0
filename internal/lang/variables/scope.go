package variables

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/journey/journey/internal/lang/values"
)

// Lookup returns a variable's value. It is asked for "port.web", "env.X" and "pid.ID"
// whole, and for {shell.argv} it is asked for "shell".
type Lookup func(name string) (value any, found bool, err error)

// Scope is the variables of one row at one moment.
type Scope struct {
	Known  *Names
	Lookup Lookup

	escapes bool // strings are escaped, and not expanded
}

// UnsetError is a known variable that has no value in this row.
type UnsetError struct{ Name string }

func (e *UnsetError) Error() string {
	if name, ok := strings.CutPrefix(e.Name, "env."); ok {
		return fmt.Sprintf("%s has no value: set %s on the host, and list it under pass_env or secrets in journey.toml", e.Name, name)
	}
	return fmt.Sprintf("the variable %q has no value in this row: nothing that ran has saved it", e.Name)
}

// Text replaces the placeholders of plain text.
func (s Scope) Text(text string) (string, error) { return s.expand(text, Field{}) }

// Regexp replaces the placeholders of a regular expression, so that each value matches literally.
func (s Scope) Regexp(text string) (string, error) { return s.expand(text, Field{As: "regexp"}) }

// Script replaces the placeholders of a script for shell ("" is sh), so that each value is one piece of data.
func (s Scope) Script(text, shell string) (string, error) {
	return s.expand(text, Field{As: "script", Shell: shell})
}

// Argv replaces the placeholders of a command line. A list that is a whole argument is spliced in.
func (s Scope) Argv(argv []string) ([]string, error) {
	if argv == nil {
		return nil, nil
	}
	out := make([]string, 0, len(argv))
	for _, arg := range argv {
		value, err := s.expandTyped(arg)
		if err != nil {
			return nil, err
		}
		list, ok := value.([]any)
		if !ok {
			out = append(out, Format(value))
		}
		for _, member := range list {
			out = append(out, Format(member))
		}
	}
	return out, nil
}

// Data replaces the placeholders in all the strings of a value, which it does not
// change. A string that is exactly one placeholder becomes the variable's value.
func (s Scope) Data(value any) (any, error) {
	err := s.replace(reflect.ValueOf(&value).Elem(), Field{As: "data"})
	return value, err
}

// expandTyped returns the variable's value if text is a lone placeholder, and otherwise the expanded string.
func (s Scope) expandTyped(text string) (any, error) {
	if !hasBrace(text) {
		return text, nil
	}
	if s.escapes {
		return s.Known.Escape(text), nil
	}
	t, err := s.parse(text)
	if err != nil {
		return nil, err
	}
	if t.isLonePlaceholder() {
		return s.value(t.names[0])
	}
	return render(t, Field{}, s.formattedValue)
}

func (s Scope) expand(text string, f Field) (string, error) {
	if !hasBrace(text) {
		return text, nil
	}
	if s.escapes {
		return s.Known.Escape(text), nil
	}
	t, err := s.parse(text)
	if err != nil {
		return "", err
	}
	return render(t, f, s.formattedValue)
}

func (s Scope) parse(text string) (template, error) {
	t := parse(text, s.Known, false)
	if len(t.undefined) > 0 {
		return t, &UndefinedError{Name: t.undefined[0]}
	}
	return t, nil
}

func hasBrace(text string) bool {
	return strings.IndexByte(text, '{') >= 0 || strings.IndexByte(text, '}') >= 0
}

// valueFunc returns the text of a placeholder's value.
type valueFunc func(name string) (string, error)

// render fills in a template, and escapes the values as the field's `as` tag requires.
func render(t template, f Field, value valueFunc) (string, error) {
	switch {
	case len(t.names) == 0:
		return t.texts[0], nil
	case f.As == "script":
		return renderScript(t, f.Shell, value)
	case f.As == "regexp":
		return renderRegexp(t, value)
	case f.As == "glob":
		return renderGlob(t, value)
	case f.As == "address":
		return renderAddress(t, value)
	case f.As == "url":
		return renderURL(t, value)
	}
	return t.join(func(i int, _ string) (string, error) { return value(t.names[i]) })
}

func (s Scope) formattedValue(name string) (string, error) {
	value, err := s.value(name)
	return Format(value), err
}

// value returns the value of a placeholder, which may be a member of a variable.
func (s Scope) value(name string) (any, error) {
	variable, _ := s.Known.variableOf(name)
	if s.Lookup == nil {
		return nil, &UnsetError{Name: variable}
	}
	value, found, err := s.Lookup(variable)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, &UnsetError{Name: variable}
	}
	value, err = values.Normalize(value)
	if err != nil || variable == name {
		return value, err
	}
	member, err := values.At(value, name[len(variable)+1:])
	if err != nil {
		return nil, fmt.Errorf("{%s}: %w", name, err)
	}
	return member, nil
}
