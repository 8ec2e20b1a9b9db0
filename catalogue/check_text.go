package catalogue

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/variables"
)

// fields checks every string of a struct. sees are the names, besides variables, that its expressions see.
func (c *checker) fields(at tomlfile.Place, ptr any, sees []string) {
	for field := range variables.Fields(ptr) {
		switch {
		case c.exhausted():
			return
		case field.As == "step":
			c.earlierStep(at.Path(field.Key), field.Text, true)
		case field.As == "expr" && field.Sees != "":
			c.expression(at.Path(field.Key), field.Text, append(strings.Split(field.Sees, ","), sees...))
		case field.As == "expr":
			c.expression(at.Path(field.Key), field.Text, sees)
		case field.As == "regexp" || strings.Contains(field.Text, "{"):
			c.placeholders(at.Path(field.Key), field)
		}
	}
}

func (c *checker) placeholders(at tomlfile.Place, field variables.Field) {
	if c.text(at, field) != nil {
		return
	}
	if field.As == "regexp" && !c.names.OtboxSyntax() {
		for _, rest := range strings.Split(field.Text, "^{")[1:] {
			if name, _, closed := strings.Cut(rest, "}"); closed && c.names.Has(name) {
				c.Warn(at, "a brace after ^ stays as written, so {%s} is not replaced: write ^(?:{%[1]s})", name)
			}
		}
	}
	for _, name := range c.names.Used(field) {
		if host, ok := strings.CutPrefix(name, "env."); ok {
			c.hostVariable(at, host)
		}
		if _, isAxis := c.axisValues(name); isAxis {
			for _, rest := range strings.Split(field.Text, "{"+name+".")[1:] {
				if end := strings.IndexAny(rest, ".}"); end > 0 {
					c.axisMember(at, name, rest[:end])
				}
			}
		}
	}
}

// text reports a fault that package variables finds. A near miss of what only some other
// journey saves is not one: adding a journey must not make the plain braces of another invalid.
func (c *checker) text(at tomlfile.Place, field variables.Field) error {
	err := c.names.Check(field)
	if _, isJourney := c.model.(*Journey); isJourney && err != nil {
		if c.near == nil {
			own := append(c.ownVariables(), c.options.Vars...)
			for step := range c.Walk(c.allSteps()...) {
				own = saves(step, own)
			}
			c.near = c.Names.With(own...)
		}
		err = c.near.With(c.names.Used(field)...).Check(field)
	}
	if err != nil {
		c.Fault(at, "%v", err)
	}
	return err
}

// hostVariable checks that env.NAME is let in.
func (c *checker) hostVariable(at tomlfile.Place, name string) {
	patterns := slices.Concat(c.Project.PassEnv, c.Project.Secrets, []string{"PATH"})
	for _, pattern := range patterns {
		if matched, _ := path.Match(pattern, name); matched {
			return
		}
	}
	if !c.faultyProject {
		c.Fault(at, "the host variable %s is not let in%s: add it to pass_env or secrets in journey.toml", name, suggest.Hint(name, patterns))
	}
}

func (c *checker) expression(at tomlfile.Place, source string, sees []string) {
	if c.text(at, variables.Field{As: "expr", Text: source}) != nil {
		return
	}
	program, err := c.Expressions.Compile(source)
	if err != nil {
		c.Fault(at, "%v", err)
		return
	}
	for _, name := range program.Names() {
		switch {
		case name == "request" && slices.Contains(sees, name): // in a filter, a mistyped member would quietly match nothing
			known := []string{"method", "path", "query", "headers", "body", "json"}
			for _, member := range program.Members(name) {
				if !slices.Contains(known, member) {
					c.Fault(at, "a request has no %q%s", member, orList(member, known))
				}
			}
		case slices.Contains(sees, name), name == "ports", name == "steps":
		case name == "env":
			for _, host := range program.Members(name) {
				c.hostVariable(at, host)
			}
		case c.names.Has(name):
			for _, member := range program.Members(name) {
				c.axisMember(at, name, member)
			}
		case name == "nonce": // in a checkpoint, which is refused with the reason
		case slices.ContainsFunc(program.Members(name), func(member string) bool { return c.names.Has(name + "." + member) }):
		case variables.Reserved(name):
			c.Fault(at, `%s has no value yet where this is read: an earlier step's is steps["ID"].%s`, name, name)
		case !c.incomplete:
			c.Fault(at, "unknown name %q in an expression%s", name, suggest.Hint(name, slices.Concat(sees, c.names.All(), []string{"steps", "ports", "env"})))
		}
	}
	for _, id := range program.Steps() {
		c.earlierStep(at, id, false)
	}
}

// choices judges the placeholders given for keys that take one of a few values.
// One that is an axis is checked for every row; another is its step's to refuse.
func (c *checker) choices() {
	for _, choice := range c.Choices {
		if len(c.names.Used(variables.Field{Text: choice.Text})) == 0 || !c.inStep(choice.At) {
			c.Fault(choice.At, "%s", choice.Fault(choice.Text))
			continue
		}
		values, _ := c.axisValues(strings.TrimSuffix(strings.TrimPrefix(choice.Text, "{"), "}"))
		for _, value := range values {
			if table, ok := value.(map[string]any); ok {
				value = table["name"]
			}
			if text := variables.Format(value); !slices.Contains(choice.Enum, text) {
				c.Fault(choice.At, "%s", choice.Fault(text))
			}
		}
	}
}

// inStep says whether a place is inside a step or an assertion, where placeholders are replaced.
func (c *checker) inStep(at tomlfile.Place) bool {
	return slices.Contains([]string{"setup", "steps", "assertions", "cleanup", "audit"}, at.Top())
}

func (c *checker) definitions(at tomlfile.Place, vars map[string]any) {
	for name := range vars {
		c.definition(at.Key(name), name)
	}
}

func (c *checker) definition(at tomlfile.Place, name string) {
	if fault := nameFault(name); fault != "" {
		c.Fault(at, "%s", fault)
	}
}

var variableName = lazy.Regexp(`^[\pL_][\pL\p{Nd}_-]*$`)

// nameFault says why a variable cannot have this name, or gives "".
func nameFault(name string) string {
	switch {
	case variables.Reserved(name):
		return fmt.Sprintf("%q is built in, and cannot be defined: choose another name", name)
	case !variableName().MatchString(name):
		return fmt.Sprintf("%q cannot be a variable's name: use letters, digits and _, and start with a letter", name)
	}
	return ""
}
