package variables

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Check finds what can be known to be wrong with a field before anything runs: a near miss of
// a variable, a bad regular expression, and a placeholder in an expression or where a script
// cannot take data.
func (n *Names) Check(f Field) error {
	if f.As == "expr" && hasBrace(f.Text) {
		if t := parseBraces(f.Text, n, false); len(t.names) > 0 {
			return fmt.Errorf("an expression takes no placeholders: in place of {%s}, write %s outside the quotes, and join texts with +",
				t.names[0], inExpression(t.names[0]))
		}
	}
	if !f.takesPlaceholders() || f.As != "regexp" && !hasBrace(f.Text) {
		return nil
	}
	t := parse(f.Text, n, true)
	if t.fault != nil {
		return t.fault
	}
	// An integer may stand wherever any value may.
	text, err := render(t, f, func(string) (string, error) { return "1", nil })
	if err != nil || f.As != "regexp" {
		return err
	}
	if _, err := regexp.Compile(text); err != nil {
		return fmt.Errorf("not a regular expression: %s", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return nil
}

func inExpression(name string) string {
	if port, ok := strings.CutPrefix(name, "port."); ok {
		return "ports." + port
	}
	return name
}

// Used gives the variables that a field's placeholders name, as a Lookup is asked for them.
func (n *Names) Used(f Field) []string {
	if !f.takesPlaceholders() || !hasBrace(f.Text) {
		return nil
	}
	var used []string
	for _, name := range parse(f.Text, n, false).names {
		if variable, _ := n.variable(name); !slices.Contains(used, variable) {
			used = append(used, variable)
		}
	}
	return used
}
