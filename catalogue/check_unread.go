package catalogue

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/variables"
)

// checkUnread warns of variables that are given a value which nothing reads. It looks into flows, so
// it must wait until checkFile has finished with them.
func (l *loader) checkUnread(s *source) {
	if !s.parsed || len(s.Problems) > 0 || l.namesIncomplete {
		return
	}
	c := &checker{loader: l, source: s}
	if j, ok := s.model.(*Journey); ok {
		texts := sync.OnceValue(func() []string { return c.journeyTexts(j) }) // Most journeys never need them.
		c.checkSavedConditions(j, texts)
		c.checkUnreadVariables(j, texts)
	}
	for _, list := range s.stepLists() {
		for i, step := range list.steps {
			flow := l.calledFlow(step)
			if flow == nil || len(flow.Params) == 0 {
				continue
			}
			texts := c.stepTexts(flow.Steps)
			for _, name := range flow.Params {
				if !mentions(texts, name) {
					c.Warnf(c.root.Key(list.key).Index(i).Key("with").Key(name), warning.IgnoredKey, "the flow %s never reads %s: use it there, or remove it from params and with", flow.Name, name)
				}
			}
		}
	}
}

// checkSavedConditions warns of a condition that a step saves and nothing reads, so that it may be false unnoticed.
func (c *checker) checkSavedConditions(j *Journey, texts func() []string) {
	for i, step := range j.Steps {
		for name, source := range step.Save {
			program, err := c.Expressions.Compile(source)
			if err != nil || !program.IsCondition() || mentions(texts(), name) {
				continue
			}
			if at := c.root.Key("steps").Index(i).Key("save").Key(name); at.Exists() {
				c.Warnf(at, warning.IgnoredKey, "nothing reads %s, so it may be false unnoticed: move the condition to expect", name)
			}
		}
	}
}

// checkUnreadVariables warns of a variable that nothing reads, where the journey reads a default of a similar name.
// Any other may be a label for --where. A case answers only for its own, since other cases may read the file's.
func (c *checker) checkUnreadVariables(j *Journey, texts func() []string) {
	own := c.caseVars
	if j.Case == "" {
		own = slices.Collect(maps.Keys(j.Vars))
	}
	if len(own) == 0 {
		return
	}
	defaults := slices.AppendSeq(slices.Collect(maps.Keys(c.Project.Vars)), maps.Keys(j.Vars))
	defaults = slices.DeleteFunc(defaults, func(name string) bool { return slices.Contains(own, name) || !mentions(texts(), name) })
	for _, name := range slices.Sorted(slices.Values(own)) {
		if _, overrides := c.Project.Vars[name]; overrides || mentions(texts(), name) {
			continue
		}
		if meant, isNear := suggest.Nearest(name, defaults); isNear {
			c.Warnf(c.root.Key("vars").Key(name), warning.IgnoredKey, "nothing reads %s, and %s keeps its default: correct the name, or remove it", name, meant)
		}
	}
}

// journeyTexts returns every string that a journey's rows can evaluate.
func (c *checker) journeyTexts(j *Journey) []string {
	tables := []any{
		&journeyStrings{j.Requires, j.Covers, j.Locks, j.Vars, j.Env}, &j.Matrix, &j.Declared, &j.Record,
		&c.Project.Vars, &c.Project.Env, &c.Project.CLI, &c.Project.Capabilities,
	}
	for _, a := range j.Assertions {
		tables = append(tables, a, a.Check)
	}
	return append(c.stepTexts(append(c.allSteps(), c.stepsOfFiles())...), textsOf(tables...)...)
}

// stepTexts returns every string of the steps, and of the flows that they call.
func (c *checker) stepTexts(lists ...[]*Step) (texts []string) {
	for step := range c.Walk(lists...) {
		texts = append(texts, textsOf(step, step.Kind)...)
		for _, effect := range step.Effects {
			texts = append(texts, textsOf(effect)...)
		}
	}
	return texts
}

func textsOf(tables ...any) (texts []string) {
	for _, table := range tables {
		for field := range variables.Fields(table) {
			texts = append(texts, field.Text)
		}
	}
	return texts
}

// mentions reports whether name is a word in one of the texts.
func mentions(texts []string, name string) bool {
	for _, text := range texts {
		for before, after, found := strings.Cut(text, name); found && name != ""; before, after, found = strings.Cut(after, name) {
			if (before == "" || !rewrite.IsWordByte(before[len(before)-1])) && (after == "" || !rewrite.IsWordByte(after[0])) {
				return true
			}
		}
	}
	return false
}
