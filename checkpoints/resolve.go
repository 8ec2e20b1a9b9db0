package checkpoints

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
)

// Choice is the checkpoint of one row.
type Choice struct {
	Checkpoint *catalogue.Checkpoint // nil for an empty box
	Name       string
	Skip       string // if not empty, why the row is skipped
}

// Candidate is a checkpoint, with the reason why a journey does or does not run on it.
type Candidate struct {
	Name   string `json:"name"`
	Chosen bool   `json:"chosen"`
	Reason string `json:"reason"` // why it was chosen, or lost

	chainLength int      // always 0 in the otbox dialect, which chooses by name alone
	unmet       []string // a sentence for each precondition that it does not meet
}

// Resolve returns the checkpoints that a journey runs on, one for each row. They are those that
// the journey names, or else the one with the shortest chain that meets its preconditions.
func Resolve(cat *catalogue.Catalogue, journey *catalogue.Journey) []Choice {
	var choices []Choice
	for _, name := range pinnedCheckpoints(journey) {
		choices = append(choices, choosePinned(cat, journey, name))
	}
	if len(choices) > 0 {
		return choices
	}
	return []Choice{chooseBest(cat, journey)}
}

// choosePinned returns the choice for a checkpoint that the journey names.
func choosePinned(cat *catalogue.Catalogue, journey *catalogue.Journey, name string) Choice {
	choice := Choice{Checkpoint: cat.Checkpoints[name], Name: name}
	if choice.Checkpoint == nil {
		choice.Skip = fmt.Sprintf("the catalogue has no checkpoint %q", name)
		return choice
	}
	if unmet := evaluate(cat, name, journey.Asks()).unmet; len(unmet) > 0 {
		choice.Skip = fmt.Sprintf("checkpoint %s does not meet the preconditions: %s", name, strings.Join(unmet, "; "))
	}
	return choice
}

// chooseBest returns the choice for a journey that names no checkpoint.
func chooseBest(cat *catalogue.Catalogue, journey *catalogue.Journey) Choice {
	if len(journey.Preconditions) == 0 {
		return Choice{}
	}
	ranked := rank(cat, journey)
	if len(ranked) == 0 {
		emptyBox := evaluate(cat, "", journey.Asks())
		return Choice{Skip: "no checkpoint meets the preconditions: " + strings.Join(emptyBox.unmet, "; ")}
	}
	best := ranked[0]
	if len(best.unmet) > 0 {
		return Choice{Skip: fmt.Sprintf("no checkpoint meets the preconditions; the nearest is %s: %s", best.Name, strings.Join(best.unmet, "; "))}
	}
	return Choice{Checkpoint: cat.Checkpoints[best.Name], Name: best.Name}
}

// Candidates returns every checkpoint of the catalogue, with the reason why Resolve does or does not
// choose it. The chosen ones come first. It returns nil for a journey that starts from an empty box.
func Candidates(cat *catalogue.Catalogue, journey *catalogue.Journey) []Candidate {
	pinned := pinnedCheckpoints(journey)
	if len(pinned) == 0 && len(journey.Preconditions) == 0 {
		return nil
	}
	ranked := rank(cat, journey)
	for i := range ranked {
		candidate, best := &ranked[i], ranked[0]
		switch {
		case len(pinned) > 0 && !slices.Contains(pinned, candidate.Name):
			candidate.Reason = "the journey pins " + strings.Join(pinned, ", ")
		case len(candidate.unmet) > 0:
			candidate.Reason = strings.Join(candidate.unmet, "; ")
		case len(pinned) > 0:
			candidate.Chosen = true
			candidate.Reason = "the journey pins it"
		case i == 0 && cat.Project.Otbox():
			candidate.Chosen = true
			candidate.Reason = "the first by name that meets the preconditions"
		case i == 0:
			candidate.Chosen = true
			candidate.Reason = "the shortest chain that meets the preconditions"
		case candidate.chainLength > best.chainLength:
			candidate.Reason = fmt.Sprintf("meets the preconditions, but its chain has %d checkpoints and that of %s has %d", candidate.chainLength, best.Name, best.chainLength)
		default:
			candidate.Reason = fmt.Sprintf("meets the preconditions, but %s comes first by name", best.Name)
		}
	}
	var chosen, lost []Candidate
	for _, candidate := range ranked {
		if candidate.Chosen {
			chosen = append(chosen, candidate)
		} else {
			lost = append(lost, candidate)
		}
	}
	return append(chosen, lost...)
}

// pinnedCheckpoints returns the checkpoints that a journey names.
func pinnedCheckpoints(journey *catalogue.Journey) []string {
	if len(journey.FromCheckpoints) == 0 && journey.Seed != "" {
		return []string{journey.Seed}
	}
	return journey.FromCheckpoints
}

// rank returns all checkpoints, the best first: by fewest unmet preconditions, shortest chain, and name.
func rank(cat *catalogue.Catalogue, journey *catalogue.Journey) (ranked []Candidate) {
	asks := journey.Asks()
	for name := range cat.Checkpoints {
		ranked = append(ranked, evaluate(cat, name, asks))
	}
	slices.SortFunc(ranked, func(a, b Candidate) int {
		return cmp.Or(len(a.unmet)-len(b.unmet), a.chainLength-b.chainLength, strings.Compare(a.Name, b.Name))
	})
	return ranked
}

// evaluate checks the named checkpoint against a journey's preconditions.
func evaluate(cat *catalogue.Catalogue, name string, asks []catalogue.Ask) Candidate {
	chain := cat.Chain(name)
	candidate := Candidate{Name: name}
	provided := provides(chain)
	if !cat.Project.Otbox() {
		candidate.chainLength = len(chain)
	}
	for _, ask := range asks {
		if why := ask.Unmet(provided); why != "" {
			candidate.unmet = append(candidate.unmet, why)
		}
	}
	return candidate
}

// provides returns the provides table of the last checkpoint in a chain, including what it inherits.
func provides(chain []*catalogue.Checkpoint) map[string]any {
	all := map[string]any{}
	for _, cp := range chain {
		maps.Copy(all, cp.Provides)
	}
	return all
}
