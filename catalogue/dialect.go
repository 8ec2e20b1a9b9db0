package catalogue

import (
	"github.com/journey/journey/assertions"
	"github.com/journey/journey/internal/lang/variables"
)

// dialect holds the rules in which the two ways of reading a catalogue differ: ours, and otbox's.
type dialect struct {
	// lenient turns unknown keys, repeated ids and references to missing things into warnings.
	lenient bool
	// builtins are the built-in variables. They also determine the syntax of placeholders.
	builtins *variables.Names
	// prepare, which may be nil, runs on each file's table before it is decoded. It leaves that table unchanged.
	prepare func(*source, map[string]any) map[string]any
	// complete runs on each decoded file, and fills in whatever depends on the dialect.
	complete func(*source)
}

// dialectOf returns the dialect that a project asks for.
func dialectOf(p *Project) dialect {
	if p.Otbox() {
		return otboxDialect()
	}
	return dialect{builtins: variables.Builtin(), complete: completeNative}
}

func completeNative(s *source) {
	if j, ok := s.model.(*Journey); ok {
		setDefaultStep(j.Assertions, j.Steps)
	}
}

// setDefaultStep points each assertion that needs a step, and names none, at the last of candidates.
func setDefaultStep(list []*Assertion, candidates []*Step) {
	if len(candidates) == 0 {
		return
	}
	for _, assertion := range list {
		_, stepless := assertion.Check.(assertions.Stepless)
		if assertion.Step == "" && !stepless {
			assertion.Step, assertion.StepIsDefault = candidates[len(candidates)-1].ID, true
		}
	}
}
