package catalogue

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/suggest"
)

// link runs between decoding and checking. It indexes the files by name, reports cycles,
// and works out the variables of each file.
func (l *loader) link() {
	l.nameJourneys()
	for _, s := range l.sources {
		l.byModel[s.model] = s
		switch m := s.model.(type) {
		case *Project:
			l.projectInvalid = len(s.Problems) > 0
		case *Journey:
			l.Journeys = append(l.Journeys, m)
		case *Checkpoint:
			register(l, s, "checkpoint", l.Checkpoints, m.Name)
			l.namesIncomplete = l.namesIncomplete || !s.parsed
			for key, value := range m.Provides {
				l.provided[key] = append(l.provided[key], value)
			}
		case *Flow:
			register(l, s, "flow", l.Flows, m.Name)
			l.namesIncomplete = l.namesIncomplete || !s.parsed
		case *Scenario:
			register(l, s, "scenario", l.Scenarios, m.Name)
		}
	}
	slices.SortStableFunc(l.Journeys, func(a, b *Journey) int { return cmp.Compare(a.Name, b.Name) })
	for _, s := range l.sources {
		if file, ok := s.model.(*otboxQuarantine); ok {
			l.applyOtboxQuarantine(s, file)
		}
	}
	l.checkParents()
	visited := map[*Flow]bool{}
	for _, name := range slices.Sorted(maps.Keys(l.Flows)) {
		l.checkFlowCycles(l.Flows[name], nil, visited)
	}
	l.assignNames()
}

// register adds a file to byName, and reports a name that is taken or invalid. noun is what messages call the file.
func register[T any](l *loader, s *source, noun string, byName map[string]*T, name string) {
	first := byName[name]
	if first == nil {
		byName[name] = s.model.(*T)
	}
	if !s.parsed {
		return
	}
	if first != nil {
		s.Errorf(s.root.Key("name"), "the %s in %s is already named %q: rename one of the two", noun, l.byModel[first].displayPath, name)
	}
	if !isPlainName(name) || isTOML(name) {
		s.Errorf(s.root.Key("name"), "%q cannot be a %s's name: %s, and not end in .toml", name, noun, plainNameRule)
	}
}

const plainNameRule = "it must have no slash or control character, not start with a dot, and be at most 200 bytes"

// isPlainName reports whether a name can be one part of a path, and so cannot lead out of its folder.
func isPlainName(name string) bool {
	return name != "" && len(name) <= 200 && name[0] != '.' &&
		!strings.ContainsFunc(name, func(r rune) bool { return r == '/' || r == '\\' || r < ' ' || r == 0x7f })
}

// checkParents reports a composed_from that names no checkpoint, or that closes a cycle.
func (l *loader) checkParents() {
	names := slices.Sorted(maps.Keys(l.Checkpoints))
	// reachedFrom holds the start of the walk that first reached each checkpoint.
	// A walk that comes to a checkpoint that it reached itself has found a cycle.
	reachedFrom := map[*Checkpoint]string{}
	for _, name := range names {
		cp := l.Checkpoints[name]
		if cp.ComposedFrom != "" && l.Checkpoints[cp.ComposedFrom] == nil {
			s := l.byModel[cp]
			s.Errorf(s.root.Key("composed_from"), "there is no checkpoint %q%s", cp.ComposedFrom, suggest.Hint(cp.ComposedFrom, names))
		}
		var path []string
		for ; cp != nil && reachedFrom[cp] == ""; cp = l.Checkpoints[cp.ComposedFrom] {
			reachedFrom[cp] = name
			path = append(path, cp.Name)
		}
		if cp != nil && reachedFrom[cp] == name {
			s := l.byModel[cp]
			cycle := append(path[slices.Index(path, cp.Name):], cp.Name)
			s.Errorf(s.root.Key("composed_from"), "checkpoints are composed in a cycle: %s", strings.Join(cycle, " -> "))
		}
	}
}

// checkFlowCycles reports each call that leads back to a flow on path, the chain of calls that led to flow.
func (l *loader) checkFlowCycles(flow *Flow, path []string, visited map[*Flow]bool) {
	if visited[flow] {
		return
	}
	visited[flow] = true
	path = append(path, flow.Name)
	for step := range walkWithoutFlows(flow.Steps) {
		next := l.calledFlow(step)
		if next == nil {
			continue
		}
		if i := slices.Index(path, next.Name); i >= 0 {
			s := l.byModel[flow]
			s.Problems = append(s.Problems, Problem{Pos: step.Pos,
				Message: "flows call each other in a cycle: " + strings.Join(path[i:], " -> ") + " -> " + next.Name})
		}
		l.checkFlowCycles(next, path, visited)
	}
}
