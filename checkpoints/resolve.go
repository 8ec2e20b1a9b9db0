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
	Checkpoint *catalogue.Checkpoint // nil: the empty box
	Name       string
	Skip       string // why the row is a SKIP
}

// Candidate is a checkpoint weighed against a journey.
type Candidate struct {
	Name   string `json:"name"`
	Chosen bool   `json:"chosen"`
	Reason string `json:"reason"` // why it was chosen, or lost

	chain int
	unmet []string
}

// Resolve gives the checkpoints that a journey runs on, one for each row.
func Resolve(c *catalogue.Catalogue, j *catalogue.Journey) []Choice {
	var choices []Choice
	for _, name := range pins(j) {
		choice := Choice{Checkpoint: c.Checkpoints[name], Name: name}
		if choice.Checkpoint == nil {
			choice.Skip = fmt.Sprintf("the catalogue has no checkpoint %q", name)
		} else if unmet := weigh(c, name, j.Asks()).unmet; len(unmet) > 0 {
			choice.Skip = fmt.Sprintf("checkpoint %s does not meet the preconditions: %s", name, strings.Join(unmet, "; "))
		}
		choices = append(choices, choice)
	}
	if len(choices) > 0 {
		return choices
	}
	if len(j.Preconditions) == 0 {
		return []Choice{{}}
	}
	ranked := rank(c, j)
	if len(ranked) == 0 {
		return []Choice{{Skip: "no checkpoint meets the preconditions: " + strings.Join(weigh(c, "", j.Asks()).unmet, "; ")}}
	}
	best := ranked[0]
	if len(best.unmet) > 0 {
		return []Choice{{Skip: fmt.Sprintf("no checkpoint meets the preconditions; the nearest is %s: %s", best.Name, strings.Join(best.unmet, "; "))}}
	}
	return []Choice{{Checkpoint: c.Checkpoints[best.Name], Name: best.Name}}
}

// Candidates says why Resolve takes each checkpoint of the catalogue or leaves it, the best first.
func Candidates(c *catalogue.Catalogue, j *catalogue.Journey) []Candidate {
	pinned := pins(j)
	if len(pinned)+len(j.Preconditions) == 0 {
		return nil
	}
	ranked := rank(c, j)
	for i := range ranked {
		k, best := &ranked[i], ranked[0]
		switch {
		case len(pinned) > 0 && !slices.Contains(pinned, k.Name):
			k.Reason = "the journey pins " + strings.Join(pinned, ", ")
		case len(k.unmet) > 0:
			k.Reason = strings.Join(k.unmet, "; ")
		case len(pinned) > 0:
			k.Chosen, k.Reason = true, "the journey pins it"
		case i == 0 && c.Project.Otbox():
			k.Chosen, k.Reason = true, "the first by name that meets the preconditions"
		case i == 0:
			k.Chosen, k.Reason = true, "the shortest chain that meets the preconditions"
		case k.chain > best.chain:
			k.Reason = fmt.Sprintf("meets the preconditions, but its chain has %d checkpoints and that of %s has %d", k.chain, best.Name, best.chain)
		default:
			k.Reason = fmt.Sprintf("meets the preconditions, but %s comes first by name", best.Name)
		}
	}
	var chosen, lost []Candidate
	for _, k := range ranked {
		if k.Chosen {
			chosen = append(chosen, k)
		} else {
			lost = append(lost, k)
		}
	}
	return append(chosen, lost...)
}

func pins(j *catalogue.Journey) []string {
	if len(j.FromCheckpoints) == 0 && j.Seed != "" {
		return []string{j.Seed}
	}
	return j.FromCheckpoints
}

func rank(c *catalogue.Catalogue, j *catalogue.Journey) (ranked []Candidate) {
	asks := j.Asks()
	for name := range c.Checkpoints {
		ranked = append(ranked, weigh(c, name, asks))
	}
	slices.SortFunc(ranked, func(a, b Candidate) int {
		return cmp.Or(len(a.unmet)-len(b.unmet), a.chain-b.chain, strings.Compare(a.Name, b.Name))
	})
	return ranked
}

func weigh(c *catalogue.Catalogue, name string, asks []catalogue.Ask) Candidate {
	chain := c.Chain(name)
	k, provided := Candidate{Name: name}, provides(chain)
	if !c.Project.Otbox() {
		k.chain = len(chain)
	}
	for _, ask := range asks {
		if why := ask.Unmet(provided); why != "" {
			k.unmet = append(k.unmet, why)
		}
	}
	return k
}

// provides gives what the last checkpoint of a chain claims, with what it inherits.
func provides(chain []*catalogue.Checkpoint) map[string]any {
	all := map[string]any{}
	for _, cp := range chain {
		maps.Copy(all, cp.Provides)
	}
	return all
}
