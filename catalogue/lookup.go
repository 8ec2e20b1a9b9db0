package catalogue

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/steps"
)

// Find returns the one journey that FindAll returns. It is an error if there are several.
func (c *Catalogue) Find(nameOrPath string) (*Journey, error) {
	found, err := c.FindAll(nameOrPath)
	if err != nil {
		return nil, err
	}
	if len(found) > 1 {
		return nil, fmt.Errorf("%s has %d cases: name one, such as %s", nameOrPath, len(found), found[0].Name)
	}
	return found[0], nil
}

// FindAll returns a journey, or all the cases of a file. It takes a name, with or without its
// folders, or a path that is in the catalogue or was given to Load. PATH/CASE is one case.
func (c *Catalogue) FindAll(nameOrPath string) ([]*Journey, error) {
	i, isName := slices.BinarySearchFunc(c.Journeys, nameOrPath, func(j *Journey, name string) int { return cmp.Compare(j.Name, name) })
	if isName {
		return c.Journeys[i : i+1 : i+1], nil
	}
	file, oneCase := cutCase(nameOrPath)
	path := c.relativePath(paths.Resolve(c.workDir, file))
	var found []*Journey
	var names, inFolders []string
	for _, j := range c.Journeys {
		fileName, fullFileName := strings.TrimSuffix(j.Name, "/"+j.Case), strings.TrimSuffix(j.FullName, "/"+j.Case)
		hasPath := IsPath(nameOrPath) && j.Path == path && (oneCase == "" || oneCase == j.Case)
		if hasPath || nameOrPath == j.FullName || nameOrPath == fileName || nameOrPath == fullFileName {
			found = append(found, j)
		} else if strings.HasSuffix(j.Name, "/"+nameOrPath) || strings.HasSuffix(fileName, "/"+nameOrPath) {
			inFolders = append(inFolders, j.Name)
		}
		names = append(names, j.Name)
	}
	switch {
	case len(found) > 0:
		return found, nil
	case file != nameOrPath || IsPath(nameOrPath) && !mayBeName(nameOrPath):
		return nil, fmt.Errorf("%s is not a journey: `journey list` shows them", nameOrPath)
	case len(inFolders) > 0:
		return nil, fmt.Errorf("no journey is named just %q: give the whole name, such as %s", nameOrPath, strings.Join(inFolders[:min(len(inFolders), 3)], " or "))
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
