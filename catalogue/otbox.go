package catalogue

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

// This file translates the otbox dialect as files are loaded, so that the code which
// runs them sees ordinary steps and assertions. docs/guides/from-otbox.md lists what the dialect changes.

// Otbox reports whether the files are read in otbox's dialect. It is for what cannot be translated
// at load: how checkpoints are ranked, a box's OTBOX_BOX_ID, and the turns of a scenario.
func (p *Project) Otbox() bool { return p.Dialect == "otbox" }

// otboxKind is a step type that behaves differently in otbox.
type otboxKind interface{ UseOtboxBehaviour() }

// otboxDialect returns the rules for reading otbox's files.
func otboxDialect() dialect {
	return dialect{
		// otbox ignores unknown keys and allows a repeated step id, and its checkpoints are ported one at a time.
		lenient:  true,
		builtins: variables.Builtin().WithOtboxSyntax(),
		prepare:  prepareOtbox,
		complete: translateOtbox,
	}
}

// prepareOtbox returns a file's table as our decoder takes it.
func prepareOtbox(s *source, table map[string]any) map[string]any {
	table = maps.Clone(table)
	if list, ok := tablesOf(table["steps"]); ok {
		for _, step := range list {
			if env, ok := step["env"].(map[string]any); ok {
				step["env"] = withTextValues(env)
			}
		}
		table["steps"] = list
	}
	if scenario, ok := s.model.(*Scenario); ok {
		prepareOtboxScenario(scenario, table)
	}
	return table
}

// tablesOf returns a copy of each table of a list, and reports whether raw is a list of tables.
func tablesOf(raw any) (list []map[string]any, ok bool) {
	switch raw := raw.(type) {
	case []map[string]any:
		for _, table := range raw {
			list = append(list, maps.Clone(table))
		}
	case []any:
		for _, member := range raw {
			table, ok := member.(map[string]any)
			if !ok {
				return nil, false
			}
			list = append(list, maps.Clone(table))
		}
	}
	return list, len(list) > 0
}

// withTextValues writes numbers and true as Python's str does. false stays, since it unsets a variable.
func withTextValues(env map[string]any) map[string]any {
	env = maps.Clone(env)
	for name, value := range env {
		switch value := value.(type) {
		case int64:
			env[name] = strconv.FormatInt(value, 10)
		case float64:
			text := strconv.FormatFloat(value, 'f', -1, 64)
			if value == math.Trunc(value) {
				text += ".0"
			}
			env[name] = text
		case bool:
			if value {
				env[name] = "True"
			}
		}
	}
	return env
}

// translateOtbox rewrites a decoded file so that it means to us what it means to otbox.
func translateOtbox(s *source) {
	for step := range walkWithoutFlows(s.allSteps()...) {
		if kind, ok := step.Kind.(otboxKind); ok {
			kind.UseOtboxBehaviour()
		}
	}
	if scenario, ok := s.model.(*Scenario); ok {
		translateOtboxScenario(s, scenario)
	}
	j, ok := s.model.(*Journey)
	if !ok {
		return
	}
	// A precondition that is false asks for nothing.
	maps.DeleteFunc(j.Preconditions, func(_ string, value any) bool { return value == false })
	// By default an assertion reads the last step that runs something.
	setDefaultStep(j.Assertions, slices.DeleteFunc(slices.Clone(j.Steps), isPassive))
}

func isPassive(step *Step) bool {
	_, passive := step.Kind.(steps.Passive)
	return passive
}

// checkOtboxCapabilities warns of otbox's capabilities that the project has yet to define.
// Each would be taken for a missing program, and so skip the journey everywhere.
func (c *checker) checkOtboxCapabilities(j *Journey) {
	for i, name := range j.Requires {
		isOtboxs := c.Project.Otbox() && slices.Contains([]string{"real_repl", "live_hf", "fetched_artifacts"}, name)
		if isOtboxs && c.Project.Capabilities[name] == nil && !c.projectInvalid {
			c.Warnf(c.root.Key("requires").Index(i), warning.MissingReference, "there is no capability %q, so this is always skipped: add it to [capabilities] in journey.toml", name)
		}
	}
}
