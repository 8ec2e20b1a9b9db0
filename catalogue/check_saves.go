package catalogue

import (
	"regexp"
	"slices"

	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/variables"
)

// checkSavedConditions warns of a condition that a step saves and nothing reads, so that it may be false unnoticed.
func (c *checker) checkSavedConditions(j *Journey) {
	for i, step := range j.Steps {
		for name, source := range step.Save {
			program, err := c.Expressions.Compile(source)
			if err != nil || !program.IsCondition() || c.mentions(j, name) {
				continue
			}
			if at := c.root.Key("steps").Index(i).Key("save").Key(name); at.Exists() {
				c.Warnf(at, warning.IgnoredKey, "nothing reads %s, so it may be false unnoticed: move the condition to expect", name)
			}
		}
	}
}

// mentions reports whether a name is a word in any string that a journey's rows can evaluate.
func (c *checker) mentions(j *Journey, name string) bool {
	tables := []any{&j.Vars, &j.Env, &c.Project.Vars, &c.Project.Env}
	for step := range c.Walk(c.allSteps()...) {
		tables = append(tables, step, step.Kind)
		for _, effect := range step.Effects {
			tables = append(tables, effect)
		}
	}
	for _, a := range j.Assertions {
		tables = append(tables, a, a.Check)
	}
	word, err := regexp.Compile(`\b` + regexp.QuoteMeta(name) + `\b`)
	return err != nil || slices.Contains(j.Record, name) || slices.ContainsFunc(tables, func(table any) bool {
		if table == nil {
			return false
		}
		for field := range variables.Fields(table) {
			if word.MatchString(field.Text) {
				return true
			}
		}
		return false
	})
}
