package catalogue

import (
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

func (c *checker) steps(key string, list []*Step) {
	at := c.root.Key(key)
	for i, step := range list {
		c.step(at.Index(i), step, nil)
	}
}

// step checks one step. sees are more names for its checks, where it is an effect's read.
func (c *checker) step(at tomlfile.Place, step *Step, sees []string) {
	if c.exhausted() {
		return
	}
	if step.If != "" {
		c.expression(at.Key("if"), step.If, nil)
	}
	// All its other keys may name the step itself.
	c.earlier[step.ID] = step
	c.fields(at, step.Kind, nil)
	checks := *step
	checks.If = ""
	if sees == nil {
		sees = c.resultNames(step)
	}
	c.fields(at, &checks, sees)
	for name := range step.Save {
		c.definition(at.Key("save").Key(name), name)
	}
	c.environment(at.Key("env"), step.Env)
	if at.Key("id").Given() && strings.ContainsFunc(step.ID, func(r rune) bool { return r == '/' || r < ' ' }) {
		c.Fault(at.Key("id"), "%q cannot be a step's id: it names files, so it must have no slash or control character", step.ID)
	}
	if step.Challenge != nil && !*step.Challenge && strings.TrimSpace(step.Reason) == "" {
		c.Fault(at.Key("challenge"), `challenge = false needs a reason: add reason = "…"`)
	}
	if step.Retry != nil && step.Retry.Within == 0 && at.Path("retry.within").Given() && len(c.Problems) == 0 {
		c.Fault(at.Path("retry.within"), "within must be more than 0")
	}
	if at.Key("refusal").Given() && step.Refusal == "" {
		c.Fault(at.Key("refusal"), "refusal needs the text that the product refuses with")
	}
	if step.Refusal != "" && slices.Contains(step.ExpectReturncode.Codes, 0) {
		c.Fault(at.Key("expect_returncode"), "a refusal asks for a non-zero exit, so expect_returncode cannot hold 0")
	}
	for i, effect := range step.Effects {
		c.effect(at.Key("effects").Index(i), effect, step)
	}
	if step.Kind != nil {
		c.kind(at, step)
	}
}

// stepNamer is a kind with a key that holds a step's id among other text.
type stepNamer interface{ NamesStep() (key, id string) }

// forker is a kind that may start from a checkpoint.
type forker interface{ ForksFrom() string }

// kind checks what a step's type says of itself against the rest of the catalogue.
func (c *checker) kind(at tomlfile.Place, step *Step) {
	if _, ok := step.Kind.(steps.ProcessStarter); !ok {
		for _, key := range processKeys() {
			if at.Key(key).Given() {
				c.Doubt(at.Key(key), "a %s step starts no process, so it takes no %s", step.Type, key)
			}
		}
	}
	if len(c.Project.CLI.Argv) == 0 && !c.options.Product && runsProduct(step) && c.needsProduct() {
		c.Doubt(at, `this step runs the product, but journey.toml gives none: add [cli] argv = ["PROGRAM"], or use type = "shell"`)
	}
	if reader, ok := step.Kind.(steps.Reader); ok {
		for _, name := range reader.Reads() {
			c.exists(at.Key("from"), name)
		}
	}
	if namer, ok := step.Kind.(stepNamer); ok {
		if key, id := namer.NamesStep(); id != "" {
			c.earlierStep(at.Path(key), id, true)
		}
	}
	if forker, ok := step.Kind.(forker); ok && !strings.Contains(forker.ForksFrom(), "{") {
		c.pin(at.Key("from"), forker.ForksFrom())
	}
	if caller, ok := step.Kind.(steps.FlowCaller); ok {
		c.call(at, caller)
		if step.Refusal != "" {
			c.Fault(at.Key("refusal"), "a flow ends at its first failing step: put refusal on the step inside it that is refused")
		}
	}
}

// needsProduct says whether this file's steps can run, and a missing [cli] is not just a fault of journey.toml.
func (c *checker) needsProduct() bool {
	j, isJourney := c.model.(*Journey)
	return !c.faultyProject && (!isJourney || j.Disposition == "")
}

func (c *checker) call(at tomlfile.Place, caller steps.FlowCaller) {
	name, with := caller.Calls()
	flow := c.Flows[name]
	if flow == nil && at.Key("name").Given() {
		c.Fault(at.Key("name"), "there is no flow %q%s", name, orList(name, slices.Sorted(maps.Keys(c.Flows))))
	}
	if flow == nil || !c.byModel[flow].parsed {
		return
	}
	var meant []string
	for param := range with {
		if !slices.Contains(flow.Params, param) {
			c.Fault(at.Key("with").Key(param), "the flow %q has no param %q%s", name, param, orList(param, flow.Params))
			nearest, _ := suggest.Nearest(param, flow.Params)
			meant = append(meant, nearest)
		}
	}
	for _, param := range flow.Params {
		if _, given := with[param]; !given && !slices.Contains(meant, param) {
			c.Fault(at.Key("with"), "the flow %q needs its param %q: add with = { %s = … }", name, param, param)
		}
	}
}

func (c *checker) effect(at tomlfile.Place, e *Effect, of *Step) {
	switch {
	case e.After != "" && e.Unchanged:
		c.Fault(at.Key("unchanged"), "an effect takes after or unchanged, not both")
	case e.After != "" && of.Refusal != "":
		c.Fault(at.Key("after"), "a refusal asks for every effect unchanged, so this one cannot have after")
	}
	sees := c.resultNames(e.Read)
	c.fields(at, e, sees)
	if e.Read == nil {
		return
	}
	for step := range c.Walk([]*Step{e.Read}) {
		if _, ok := step.Kind.(steps.ProductCall); ok {
			c.Fault(at.Key("read"), `an effect's read cannot be a %s step, or a flow with one, since the product's own word proves nothing: use another type, such as type = "shell"`, step.Type)
			break
		}
	}
	if len(e.Read.Effects) > 0 || e.Read.Refusal != "" {
		c.Fault(at.Key("read"), "an effect's read cannot have effects or a refusal of its own")
		return
	}
	// A read's result is not kept among the steps'.
	shadowed := c.earlier[e.Read.ID]
	c.step(at.Key("read"), e.Read, sees)
	if c.earlier[e.Read.ID] = shadowed; shadowed == nil {
		delete(c.earlier, e.Read.ID)
	}
}

// resultNames gives the fields of a step's result. The step may be nil.
func (c *checker) resultNames(step *Step) []string {
	// A flow's result is its last step's. The bound is for a cycle, which has been refused.
	for hops := len(c.Flows); step != nil && hops > 0; hops-- {
		flow := c.called(step)
		if flow == nil || len(flow.Steps) == 0 {
			break
		}
		step = flow.Steps[len(flow.Steps)-1]
	}
	names := result.FieldNames()
	if step == nil {
		return names
	}
	if definer, ok := step.Kind.(steps.Definer); ok {
		_, fields := definer.Defines(step.ID)
		names = append(names, fields...)
	}
	return names
}

// earlierStep checks that a step with this id runs before the place that names it: one of this file, or
// for a flow one of its callers'. A flow's results end with it, but what it started, such as a service,
// lives on: for those, inFlows lets the steps of the flows that were called count too.
func (c *checker) earlierStep(at tomlfile.Place, id string, inFlows bool) {
	if c.earlier[id] != nil {
		return
	}
	lists := [][]*Step{slices.Collect(maps.Values(c.earlier))}
	if flow, ok := c.model.(*Flow); ok {
		for _, caller := range c.callers[flow] {
			lists = append(lists, caller.allSteps()...)
		}
	}
	reachable := ownSteps(lists...)
	if inFlows {
		reachable = c.Walk(lists...)
	}
	for step := range reachable {
		if step.ID == id && step.Pos.File != c.shown {
			return
		}
	}
	c.unknownStep(at, id)
}

func (c *checker) unknownStep(at tomlfile.Place, id string) {
	var inFlow *Step
	for step := range c.Walk(c.allSteps()...) {
		if step.ID == id && step.Pos.File == c.shown {
			c.Fault(at, "the step %q, on line %d, has no result yet where this is read", id, step.Pos.Line)
			return
		} else if step.ID == id {
			inFlow = step
		}
	}
	if inFlow != nil {
		c.Fault(at, "the step %q is in a flow (%s), and its result cannot be read here: name the flow step, or save a variable there", id, inFlow.Pos)
		return
	}
	c.Fault(at, "no earlier step has the id %q%s", id, orList(id, slices.Sorted(maps.Keys(c.earlier))))
}

// uses gives the variables that a step reads, and those that the project's [vars] read for it.
func (c *checker) uses(step *Step) []string {
	var used []string
	add := func(ptr any) {
		for field := range variables.Fields(ptr) {
			if field.As != "expr" {
				used = append(used, c.Names.Used(field)...)
			} else if program, err := c.Expressions.Compile(field.Text); err == nil {
				used = append(used, program.Names()...)
			}
		}
	}
	add(step)
	add(step.Kind)
	for _, effect := range step.Effects {
		add(effect)
	}
	for i := 0; i < len(used); i++ {
		if value, ok := c.Project.Vars[used[i]]; ok && slices.Index(used, used[i]) == i {
			add(&value)
		}
	}
	return used
}
