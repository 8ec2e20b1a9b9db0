package catalogue

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/variables"
)

// checkStrings checks every string of the struct at ptr, as its `as` tag requires.
// extraNames are the names, besides variables, that its expressions may use.
func (c *checker) checkStrings(at tomlfile.Location, ptr any, extraNames []string) {
	for field := range variables.Fields(ptr) {
		problemsBefore := len(c.Problems)
		switch {
		case c.tooManyProblems():
			return
		case field.As == "step":
			c.checkStepRef(at.Path(field.Key), field.Text, true)
		case field.As == "expr" && field.Sees != "":
			c.checkExpression(at.Path(field.Key), field.Text, slices.Concat(strings.Split(field.Sees, ","), extraNames, c.requestFields(ptr)))
			c.checkHiddenVariables(at.Path(field.Key), field)
		case field.As == "expr":
			c.checkExpression(at.Path(field.Key), field.Text, extraNames)
		case field.As == "regexp" || strings.Contains(field.Text, "{"):
			c.checkPlaceholders(at.Path(field.Key), field)
		}
		if len(c.Problems) == problemsBefore {
			c.checkMeaning(at, field)
		}
	}
}

func (c *checker) checkPlaceholders(at tomlfile.Location, field variables.Field) {
	if c.checkSyntax(at, field) != nil {
		return
	}
	if field.As == "regexp" && !c.names.OtboxSyntax() {
		for _, rest := range strings.Split(field.Text, "^{")[1:] {
			if name, _, closed := strings.Cut(rest, "}"); closed && c.names.Has(name) {
				c.Warnf(at, warning.BraceAfterCaret, "a brace after ^ stays as written, so {%s} is not replaced: write ^(?:{%[1]s})", name)
			}
		}
	}
	for _, name := range c.names.Used(field) {
		if host, ok := strings.CutPrefix(name, "env."); ok {
			c.checkHostVariable(at, host)
		}
		// Check the member in each {axis.member}.
		if _, isAxis := c.axisValues(name); isAxis {
			for _, rest := range strings.Split(field.Text, "{"+name+".")[1:] {
				if end := strings.IndexAny(rest, ".}"); end > 0 {
					c.checkAxisMember(at, name, rest[:end])
				}
			}
		}
	}
}

// checkSyntax reports and returns the mistake that package variables finds in a field, if any.
// In a journey, a near miss of a name that only some other journey saves is not a mistake:
// adding a journey must not make the plain braces of another one invalid.
func (c *checker) checkSyntax(at tomlfile.Location, field variables.Field) error {
	err := c.names.Check(field)
	if _, isJourney := c.model.(*Journey); isJourney && err != nil {
		if c.ownNames == nil {
			own := append(c.ownVariables(), c.options.Vars...)
			for step := range c.Walk(c.allSteps()...) {
				own = appendSavedNames(step, own)
			}
			c.ownNames = c.Names.With(own...)
		}
		err = c.ownNames.With(c.names.Used(field)...).Check(field)
	}
	if err != nil {
		c.Errorf(at, "%v", err)
	}
	return err
}

// checkHostVariable checks that pass_env or secrets lets the host variable name into boxes.
func (c *checker) checkHostVariable(at tomlfile.Location, name string) {
	patterns := slices.Concat(c.Project.PassEnv, c.Project.Secrets, []string{"PATH"})
	for _, pattern := range patterns {
		if matched, _ := path.Match(pattern, name); matched {
			return
		}
	}
	if !c.projectInvalid {
		c.Errorf(at, "the host variable %s is not let in%s: add it to pass_env or secrets in journey.toml", name, suggest.Hint(name, patterns))
	}
}

func (c *checker) checkExpression(at tomlfile.Location, source string, extraNames []string) {
	if !c.inRawStep && c.checkSyntax(at, variables.Field{As: "expr", Text: source}) != nil {
		return
	}
	program, err := c.Expressions.Compile(source)
	if err != nil {
		c.Errorf(at, "%v", err)
		return
	}
	for _, name := range program.Names() {
		switch {
		case name == "request" && slices.Contains(extraNames, name): // In a filter, a mistyped member would silently match nothing.
			known := []string{"method", "path", "query", "headers", "header_values", "body", "json", "at_ms", "status", "aborted"}
			for _, extra := range extraNames {
				if member, found := strings.CutPrefix(extra, "request."); found {
					known = append(known, member)
				}
			}
			for _, member := range program.Members(name) {
				if !slices.Contains(known, member) {
					c.Errorf(at, "a request has no %q%s", member, suggestOrList(member, known))
				}
			}
		case slices.Contains(extraNames, name), name == "ports", name == "steps":
		case name == "env":
			for _, host := range program.Members(name) {
				c.checkHostVariable(at, host)
			}
		case c.names.Has(name):
			for _, member := range program.Members(name) {
				c.checkAxisMember(at, name, member)
			}
		case name == "nonce": // This is a checkpoint, and checkCacheable reports it with the reason.
		case slices.ContainsFunc(program.Members(name), func(member string) bool { return c.names.Has(name + "." + member) }):
			// The variable has a dotted name, such as pid.web.
		case variables.Reserved(name):
			c.Errorf(at, `%s has no value yet where this is read: an earlier step's is steps["ID"].%s`, name, name)
		case !c.namesIncomplete:
			c.Errorf(at, "unknown name %q in an expression%s", name, suggest.Hint(name, slices.Concat(extraNames, c.names.All(), []string{"steps", "ports", "env"})))
		}
	}
	for _, id := range program.Steps() {
		c.checkStepRef(at, id, false)
	}
	mocks, _ := program.Mocks()
	for _, id := range mocks {
		c.checkMockRef(at, id)
	}
}

// checkPendingEnums checks the placeholders in keys that have an enum. For an axis of the matrix it
// checks every value. Any other variable is left for the step to check when it runs.
func (c *checker) checkPendingEnums() {
	for _, pending := range c.PendingEnums {
		hasPlaceholder := len(c.names.Used(variables.Field{Text: pending.Text})) > 0
		if !hasPlaceholder || !isInStep(pending.At) {
			c.Errorf(pending.At, "%s", pending.Message(pending.Text))
			continue
		}
		values, _ := c.axisValues(strings.TrimSuffix(strings.TrimPrefix(pending.Text, "{"), "}"))
		for _, value := range values {
			if table, ok := value.(map[string]any); ok {
				value = table["name"]
			}
			if text := variables.Format(value); !slices.Contains(pending.Enum, text) {
				c.Errorf(pending.At, "%s", pending.Message(text))
			}
		}
	}
}

// isInStep reports whether a location is inside a step or an assertion, where placeholders are replaced.
func isInStep(at tomlfile.Location) bool {
	return slices.Contains([]string{"setup", "steps", "assertions", "cleanup", "audit"}, at.TopKey())
}

func (c *checker) checkVariableNames(at tomlfile.Location, vars map[string]any) {
	for name := range vars {
		c.checkVariableName(at.Key(name), name)
	}
}

func (c *checker) checkVariableName(at tomlfile.Location, name string) {
	if err := validateVariableName(name); err != nil {
		c.Errorf(at, "%v", err)
	}
}

var variableName = lazy.Regexp(`^[\pL_][\pL\p{Nd}_-]*$`)

// validateVariableName returns an error if a file may not define a variable with this name.
func validateVariableName(name string) error {
	switch {
	case variables.Reserved(name):
		return fmt.Errorf("%q is built in, and cannot be defined: choose another name", name)
	case !variableName().MatchString(name):
		return fmt.Errorf("%q cannot be a variable's name: use letters, digits and _, and start with a letter", name)
	}
	return nil
}

// checkHiddenVariables warns where a filter seems to seek a variable's value, and gets a field of the call or the event instead.
func (c *checker) checkHiddenVariables(at tomlfile.Location, field variables.Field) {
	program, err := c.Expressions.Compile(field.Text)
	if err != nil {
		return
	}
	for name := range strings.SplitSeq(field.Sees, ",") {
		mayClash := slices.Contains([]string{"path", "stdin", "line"}, name)
		if mayClash && c.names.Has(name) && program.Seeks(name) {
			c.Warnf(at, warning.HiddenField, "%s is both a variable and a field here, and the field hides the variable: rename the variable", name)
		}
	}
}
