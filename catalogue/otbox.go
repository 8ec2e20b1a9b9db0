package catalogue

import (
	"maps"
	"slices"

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
		complete: translateOtbox,
	}
}

// translateOtbox rewrites a decoded file so that it means to us what it means to otbox.
func translateOtbox(s *source) {
	for step := range walkWithoutFlows(s.allSteps()...) {
		if kind, ok := step.Kind.(otboxKind); ok {
			kind.UseOtboxBehaviour()
		}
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
