package catalogue

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/steps"
)

// link runs between the passes. It files everything under its name, refuses cycles, and gives each file its variables.
func (l *loader) link() {
	l.byModel, l.provided, l.callers = map[any]*source{}, map[string][]any{}, map[*Flow][]*source{}
	journeys := make(map[string]*Journey, len(l.sources))
	for _, s := range l.sources {
		l.byModel[s.model] = s
		switch m := s.model.(type) {
		case *Project:
			l.faultyProject = len(s.Problems) > 0
		case *Journey:
			l.Journeys = append(l.Journeys, m)
			if !s.given {
				register(l, s, "journey", journeys, m.Name)
			}
		case *Checkpoint:
			register(l, s, "checkpoint", l.Checkpoints, m.Name)
			l.incomplete = l.incomplete || !s.parsed
			for key, value := range m.Provides {
				l.provided[key] = append(l.provided[key], value)
			}
		case *Flow:
			register(l, s, "flow", l.Flows, m.Name)
			l.incomplete = l.incomplete || !s.parsed
		case *Scenario:
			register(l, s, "scenario", l.Scenarios, m.Name)
		}
	}
	slices.SortStableFunc(l.Journeys, func(a, b *Journey) int { return cmp.Compare(a.Name, b.Name) })
	l.linkParents()
	visited := map[*Flow]bool{}
	for _, name := range slices.Sorted(maps.Keys(l.Flows)) {
		l.refuseFlowCycles(l.Flows[name], nil, visited)
	}
	l.linkNames()
}

func register[T any](l *loader, s *source, noun string, byName map[string]*T, name string) {
	first := byName[name]
	if first == nil {
		byName[name] = s.model.(*T)
	}
	if !s.parsed {
		return
	}
	if first != nil {
		s.Fault(s.root.Key("name"), "the %s in %s is already named %q: rename one of the two", noun, l.byModel[first].shown, name)
	}
	if !isPlainName(name) || isTOML(name) {
		s.Fault(s.root.Key("name"), "%q cannot be a %s's name: %s, and not end in .toml", name, noun, plainNameRule)
	}
}

const plainNameRule = "it must have no slash or control character, not start with a dot, and be at most 200 bytes"

// isPlainName says whether a name can be one part of a path, and so cannot lead out of its folder.
func isPlainName(name string) bool {
	return name != "" && len(name) <= 200 && name[0] != '.' &&
		!strings.ContainsFunc(name, func(r rune) bool { return r == '/' || r == '\\' || r < ' ' || r == 0x7f })
}

func (l *loader) linkParents() {
	names := slices.Sorted(maps.Keys(l.Checkpoints))
	reachedFrom := map[*Checkpoint]string{}
	for _, name := range names {
		cp := l.Checkpoints[name]
		if s := l.byModel[cp]; cp.ComposedFrom != "" && l.Checkpoints[cp.ComposedFrom] == nil {
			s.Fault(s.root.Key("composed_from"), "there is no checkpoint %q%s", cp.ComposedFrom, suggest.Hint(cp.ComposedFrom, names))
		}
		var path []string
		for ; cp != nil && reachedFrom[cp] == ""; cp = l.Checkpoints[cp.ComposedFrom] {
			reachedFrom[cp], path = name, append(path, cp.Name)
		}
		if cp != nil && reachedFrom[cp] == name {
			s, cycle := l.byModel[cp], append(path[slices.Index(path, cp.Name):], cp.Name)
			s.Fault(s.root.Key("composed_from"), "checkpoints are composed in a cycle: %s", strings.Join(cycle, " -> "))
		}
	}
}

func (l *loader) refuseFlowCycles(flow *Flow, path []string, visited map[*Flow]bool) {
	if visited[flow] {
		return
	}
	visited[flow], path = true, append(path, flow.Name)
	for step := range ownSteps(flow.Steps) {
		next := l.called(step)
		if next == nil {
			continue
		}
		if i := slices.Index(path, next.Name); i >= 0 {
			s := l.byModel[flow]
			s.Problems = append(s.Problems, Problem{Pos: step.Pos,
				Message: "flows call each other in a cycle: " + strings.Join(path[i:], " -> ") + " -> " + next.Name})
		}
		l.refuseFlowCycles(next, path, visited)
	}
}

// ownSteps is Walk without the steps of flows.
func ownSteps(lists ...[]*Step) iter.Seq[*Step] {
	return new(Catalogue).Walk(lists...)
}

func (s *source) allSteps() [][]*Step {
	var all [][]*Step
	for _, list := range s.lists() {
		all = append(all, list.steps)
	}
	return all
}

// saves adds the variables that a step sets to names.
func saves(step *Step, names []string) []string {
	for name := range step.Save {
		names = append(names, name)
	}
	if definer, ok := step.Kind.(steps.Definer); ok {
		defined, _ := definer.Defines(step.ID)
		names = append(names, defined...)
	}
	return names
}

// ownVariables gives the variables that a file has before any of its steps runs.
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

// linkNames gives each file its variables. A name that any step saves is known to every
// journey, so that where it has no value it fails, and is not left as written.
// A checkpoint knows nothing of journeys, or its cache key could not cover what it sees.
func (l *loader) linkNames() {
	var byCheckpoints, byOthers []string
	for _, s := range l.sources {
		_, isCheckpoint := s.model.(*Checkpoint)
		for step := range l.Walk(s.allSteps()...) {
			if isCheckpoint {
				byCheckpoints = saves(step, byCheckpoints)
			} else {
				byOthers = saves(step, byOthers)
			}
			if flow := l.called(step); flow != nil {
				l.callers[flow] = append(l.callers[flow], s)
			}
		}
	}
	l.Names = l.Names.With(slices.AppendSeq(byCheckpoints, maps.Keys(l.Project.Vars))...)
	cacheable := l.Names.Without("nonce")
	everything := l.Names.With(append(byOthers, l.options.Vars...)...)
	for _, s := range l.sources {
		switch m := s.model.(type) {
		case *Journey:
			m.Names = everything.With(s.ownVariables()...)
		case *Checkpoint:
			m.Names = cacheable
		case *Flow:
			names := slices.Clone(m.Params)
			for _, caller := range l.callers[m] {
				names = append(names, caller.ownVariables()...)
			}
			m.Names = everything.With(names...)
		case *Scenario:
			m.Names = everything
		case *Trajectories:
			m.Names = l.Names
		}
	}
}
