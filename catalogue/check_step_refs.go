package catalogue

import (
	"maps"
	"slices"

	"github.com/journey/journey/internal/lang/tomlfile"
)

// checkStepRef checks that a step with this id runs before the location that refers to it.
// That is a step of this file or, in a flow, a step of one of its callers.
//
// A flow's results end with it, but what it started, such as a service, lives on. For a
// reference to such a thing, includeFlows accepts the steps of the flows called so far too.
func (c *checker) checkStepRef(at tomlfile.Location, id string, includeFlows bool) {
	if c.earlierSteps[id] == nil && len(c.stepsNamed(id, includeFlows)) == 0 {
		c.reportUnknownStep(at, id)
	}
}

// requestRecorder is a kind that serves requests, and records them for requests("ID").
type requestRecorder interface{ RecordsRequests() }

// checkMockRef checks that an earlier step with this id records requests.
func (c *checker) checkMockRef(at tomlfile.Location, id string) {
	named := c.stepsNamed(id, true)
	if len(named) == 0 {
		c.reportUnknownStep(at, id)
		return
	}
	for _, step := range named {
		_, records := step.Kind.(requestRecorder)
		if records || step.Kind == nil { // A step with no kind has been reported.
			return
		}
	}
	c.Errorf(at, "the step %q is of type %s, which records no requests: name a mock or a model", id, named[0].Type)
}

// stepsNamed returns the steps that a reference to id may mean. See checkStepRef.
func (c *checker) stepsNamed(id string, includeFlows bool) []*Step {
	var named []*Step
	if c.earlierSteps[id] != nil {
		named = append(named, c.earlierSteps[id])
	}
	lists := [][]*Step{slices.Collect(maps.Values(c.earlierSteps))}
	if flow, ok := c.model.(*Flow); ok {
		for _, caller := range c.callers[flow] {
			lists = append(lists, caller.allSteps()...)
		}
	}
	reachable := walkWithoutFlows(lists...)
	if includeFlows {
		reachable = c.Walk(lists...)
	}
	for step := range reachable {
		if step.ID == id && step.Pos.File != c.displayPath {
			named = append(named, step)
		}
	}
	return named
}

// reportUnknownStep reports a bad reference to a step, and says so if the step runs later or is inside a flow.
func (c *checker) reportUnknownStep(at tomlfile.Location, id string) {
	var inFlow *Step
	for step := range c.Walk(c.allSteps()...) {
		if step.ID == id && step.Pos.File == c.displayPath {
			c.Errorf(at, "the step %q, on line %d, has no result yet where this is read", id, step.Pos.Line)
			return
		}
		if step.ID == id {
			inFlow = step
		}
	}
	if inFlow != nil {
		c.Errorf(at, "the step %q is in a flow (%s), and its result cannot be read here: name the flow step, or save a variable there", id, inFlow.Pos)
		return
	}
	c.Errorf(at, "no earlier step has the id %q%s", id, suggestOrList(id, slices.Sorted(maps.Keys(c.earlierSteps))))
}
