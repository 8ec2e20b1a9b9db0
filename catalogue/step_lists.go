package catalogue

import (
	"iter"
	"slices"
	"strconv"

	"github.com/journey/journey/internal/base/warning"
)

// stepList is one list of steps in a file.
type stepList struct {
	key   string
	steps []*Step
}

// stepLists returns a file's lists of steps in the order in which they run.
func (s *source) stepLists() []stepList {
	switch m := s.model.(type) {
	case *Journey:
		return []stepList{{"setup", m.Setup}, {"steps", m.Steps}, {"cleanup", m.Cleanup}}
	case *Checkpoint:
		return []stepList{{"steps", m.Steps}, {"audit", m.Audit}}
	case *Flow:
		return []stepList{{"steps", m.Steps}}
	case *Scenario:
		return []stepList{{"setup", m.Setup}, {"audit", m.Audit}}
	}
	return nil
}

// walkWithoutFlows is like Walk, but does not enter the flows that steps call.
func walkWithoutFlows(lists ...[]*Step) iter.Seq[*Step] {
	return new(Catalogue).Walk(lists...)
}

func (s *source) allSteps() [][]*Step {
	var all [][]*Step
	for _, list := range s.stepLists() {
		all = append(all, list.steps)
	}
	return all
}

// assignStepIDs makes sure that every step has an id that is unique in its file. [[steps]] is done first.
// If the default id of a step in another list is taken, it is prefixed with that list's key.
func (s *source) assignStepIDs() {
	lists := s.stepLists()
	if i := slices.IndexFunc(lists, func(l stepList) bool { return l.key == "steps" }); i > 0 {
		lists[0], lists[i] = lists[i], lists[0]
	}
	taken := map[string]*Step{}
	for _, list := range lists {
		for i, step := range list.steps {
			if step.ID == "" {
				step.ID = step.Type + "-" + strconv.Itoa(i)
				if list.key != "steps" && taken[step.ID] != nil {
					step.ID = list.key + "-" + step.ID
				}
			}
			if first := taken[step.ID]; first != nil {
				s.ErrorUnlessLenient(s.root.Key(list.key).Index(i).Key("id"), warning.RepeatedName,
					"the step on line %d already has the id %q: give each its own", first.Pos.Line, step.ID)
			}
			// Where a repeated id is only a warning, it keeps naming the first step.
			for taken[step.ID] != nil {
				step.ID += "#" + strconv.Itoa(i)
			}
			taken[step.ID] = step
			for n, effect := range step.Effects {
				if effect.Read != nil && effect.Read.ID == "" {
					effect.Read.ID = step.ID + "-effect-" + strconv.Itoa(n)
				}
			}
		}
	}
}
