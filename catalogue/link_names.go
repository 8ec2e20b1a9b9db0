package catalogue

import (
	"maps"
	"slices"

	"github.com/journey/journey/steps"
)

// appendSavedNames adds the variables that a step sets to names.
func appendSavedNames(step *Step, names []string) []string {
	for name := range step.Save {
		names = append(names, name)
	}
	if definer, ok := step.Kind.(steps.Definer); ok {
		defined, _ := definer.Defines(step.ID)
		names = append(names, defined...)
	}
	return names
}

// ownVariables returns the variables that a file has before any of its steps runs.
func (s *source) ownVariables() []string {
	switch m := s.model.(type) {
	case *Journey:
		names := slices.Collect(maps.Keys(m.Vars))
		for _, axis := range m.Matrix {
			names = append(names, axis.Name)
		}
		return names
	case *Flow:
		return m.Params
	}
	return nil
}

// assignNames sets the Names of each file.
//
// A name that any step saves is known to every journey. Where it has no value its placeholder
// then fails, and is not silently left as text. A checkpoint does not know the names that
// journeys save, because its cache key does not cover them.
func (l *loader) assignNames() {
	var savedByCheckpoints, savedByOthers []string
	for _, s := range l.sources {
		_, isCheckpoint := s.model.(*Checkpoint)
		for step := range l.Walk(s.allSteps()...) {
			if isCheckpoint {
				savedByCheckpoints = appendSavedNames(step, savedByCheckpoints)
			} else {
				savedByOthers = appendSavedNames(step, savedByOthers)
			}
			if flow := l.calledFlow(step); flow != nil {
				l.callers[flow] = append(l.callers[flow], s)
			}
		}
	}
	l.Names = l.Names.With(slices.AppendSeq(savedByCheckpoints, maps.Keys(l.Project.Vars))...)
	checkpointNames := l.Names.Without("nonce")
	allNames := l.Names.With(append(savedByOthers, l.options.Vars...)...)
	for _, s := range l.sources {
		switch m := s.model.(type) {
		case *Journey:
			m.Names = allNames.With(s.ownVariables()...)
			s.escapeRawSteps(m.Names)
		case *Checkpoint:
			m.Names = checkpointNames
			s.escapeRawSteps(m.Names)
		case *Flow:
			names := slices.Clone(m.Params)
			for _, caller := range l.callers[m] {
				names = append(names, caller.ownVariables()...)
			}
			m.Names = allNames.With(names...)
			s.escapeRawSteps(m.Names)
		case *Scenario:
			m.Names = allNames
			s.escapeRawSteps(m.Names)
		case *Trajectories:
			m.Names = l.Names
		}
	}
}
