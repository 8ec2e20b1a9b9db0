package variables

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Check returns the first mistake in a field that can be found before anything runs: a misspelled
// variable, a bad regular expression, a placeholder in an expression, or a placeholder at a
// point in a script where its value cannot be quoted.
func (n *Names) Check(f Field) error {
	if f.As == "expr" && hasBrace(f.Text) {
		if t := parseBraces(f.Text, n, false); len(t.names) > 0 {
			return fmt.Errorf("an expression takes no placeholders: in place of {%s}, write %s outside the quotes, and join texts with +",
				t.names[0], expressionName(t.names[0]))
		}
	}
	if !f.takesPlaceholders() || (f.As != "regexp" && !hasBrace(f.Text)) {
		return nil
	}
	t := parse(f.Text, n, true)
	if t.err != nil {
		return t.err
	}
	// The trial value is an integer, because that is valid wherever any value is.
	text, err := render(t, f, func(string) (string, error) { return "1", nil })
	if err != nil || f.As != "regexp" {
		return err
	}
	if _, err := regexp.Compile(text); err != nil {
		return fmt.Errorf("not a regular expression: %s", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return nil
}

// expressionName returns how an expression writes the placeholder name.
func expressionName(name string) string {
	if port, ok := strings.CutPrefix(name, "port."); ok {
		return "ports." + port
	}
	return name
}

// Used returns the variables that a field's placeholders read, by the names that a Lookup is called with.
func (n *Names) Used(f Field) []string {
	if !f.takesPlaceholders() || !hasBrace(f.Text) {
		return nil
	}
	var used []string
	for _, name := range parse(f.Text, n, false).names {
		variable, _ := n.variableOf(name)
		if !slices.Contains(used, variable) {
			used = append(used, variable)
		}
	}
	return used
}
