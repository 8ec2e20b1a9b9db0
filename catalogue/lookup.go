package catalogue

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/steps"
)

// Find returns a journey by its name, or by a path that is in the catalogue or was given to Load.
func (c *Catalogue) Find(nameOrPath string) (*Journey, error) {
	if IsPath(nameOrPath) {
		path := c.relativePath(paths.Resolve(c.workDir, nameOrPath))
		if i := slices.IndexFunc(c.Journeys, func(j *Journey) bool { return j.Path == path }); i >= 0 {
			return c.Journeys[i], nil
		}
		return nil, fmt.Errorf("%s is not a journey: `journey list` shows them", nameOrPath)
	}
	i, found := slices.BinarySearchFunc(c.Journeys, nameOrPath, func(j *Journey, name string) int { return cmp.Compare(j.Name, name) })
	if found {
		return c.Journeys[i], nil
	}
	names := make([]string, len(c.Journeys))
	for i, j := range c.Journeys {
		names[i] = j.Name
	}
	return nil, fmt.Errorf("no journey is named %q%s", nameOrPath, cmp.Or(suggest.Hint(nameOrPath, names), ": `journey list` shows them"))
}

// Chain returns a checkpoint and its ancestors, the root first. It is empty for an unknown name.
func (c *Catalogue) Chain(checkpoint string) []*Checkpoint {
	var chain []*Checkpoint
	// The bound matters only while loading, before cycles have been refused.
	for cp := c.Checkpoints[checkpoint]; cp != nil && len(chain) < len(c.Checkpoints); cp = c.Checkpoints[cp.ComposedFrom] {
		chain = append(chain, cp)
	}
	slices.Reverse(chain)
	return chain
}

// Walk iterates over the steps of the lists, the reads of their effects, and the steps
// of the flows that they call. Each flow's steps come once, however often it is called.
func (c *Catalogue) Walk(lists ...[]*Step) iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		w := walker{c: c, yield: yield}
		for _, list := range lists {
			if !w.walk(list...) {
				return
			}
		}
	}
}

// walker holds the state of one Walk.
type walker struct {
	c     *Catalogue
	yield func(*Step) bool
	seen  map[*Flow]bool
}

// walk yields the steps and all that they contain, and reports whether to go on.
func (w *walker) walk(list ...*Step) bool {
	for _, step := range list {
		if !w.yield(step) {
			return false
		}
		for _, effect := range step.Effects {
			if effect.Read != nil && !w.walk(effect.Read) {
				return false
			}
		}
		if flow := w.c.calledFlow(step); flow != nil && !w.seen[flow] {
			if w.seen == nil {
				w.seen = map[*Flow]bool{}
			}
			w.seen[flow] = true
			if !w.walk(flow.Steps...) {
				return false
			}
		}
	}
	return true
}

// calledFlow returns the flow that a step runs, or nil.
func (c *Catalogue) calledFlow(step *Step) *Flow {
	if caller, ok := step.Kind.(steps.FlowCaller); ok {
		name, _ := caller.Calls()
		return c.Flows[name]
	}
	return nil
}
