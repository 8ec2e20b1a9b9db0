package catalogue

import (
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

func (c *checker) checkSteps(key string, list []*Step) {
	at := c.root.Key(key)
	for i, step := range list {
		c.checkStep(at.Index(i), step, nil)
	}
}

// checkStep checks one step. For the read of an effect, extraNames are the names besides variables
// that its expressions may use. For any other step it is nil, and they are the fields of its result.
func (c *checker) checkStep(at tomlfile.Location, step *Step, extraNames []string) {
	if c.tooManyProblems() {
		return
	}
	defer func(outer bool) { c.inRawStep = outer }(c.inRawStep)
	c.inRawStep = step.Raw
	c.checkShortKeys(at, step)
	if step.If != "" {
		c.checkExpression(at.Key("if"), step.If, nil)
		c.checkCondition(at.Key("if"), step.If, nil)
	}
	// Every key but if may refer to the step itself.
	c.earlierSteps[step.ID] = step
	c.checkStrings(at, step.Kind, nil)
	withoutIf := *step
	withoutIf.If = ""
	if extraNames == nil {
		extraNames = c.resultFields(step)
	}
	c.checkStrings(at, &withoutIf, extraNames)
	for name := range step.Save {
		c.checkVariableName(at.Key("save").Key(name), name)
	}
	c.checkEnvNames(at.Key("env"), step.Env)
	if at.Key("id").Exists() && strings.ContainsFunc(step.ID, func(r rune) bool { return r == '/' || r < ' ' }) {
		c.Errorf(at.Key("id"), "%q cannot be a step's id: it names files, so it must have no slash or control character", step.ID)
	}
	if step.Challenge != nil && !*step.Challenge && strings.TrimSpace(step.Reason) == "" {
		c.Errorf(at.Key("challenge"), `challenge = false needs a reason: add reason = "…"`)
	}
	zeroWithin := step.Retry != nil && step.Retry.Within == 0 && at.Path("retry.within").Exists()
	if zeroWithin && len(c.Problems) == 0 {
		c.Errorf(at.Path("retry.within"), "within must be more than 0")
	}
	if at.Key("refusal").Exists() && step.Refusal == "" {
		c.Errorf(at.Key("refusal"), "refusal needs the text that the product refuses with")
	}
	if step.Refusal != "" && slices.Contains(step.ExpectReturncode.Codes, 0) {
		c.Errorf(at.Key("expect_returncode"), "a refusal asks for a non-zero exit, so expect_returncode cannot hold 0")
	}
	for i, effect := range step.Effects {
		c.checkEffect(at.Key("effects").Index(i), effect, step)
	}
	c.checkIgnoredStepKeys(at, step)
	if step.Kind != nil {
		c.checkKind(at, step)
	}
}

// stepNamer is a kind with a key that holds a step's id among other text.
type stepNamer interface{ NamesStep() (key, id string) }

// checkpointForker is a kind that may start from a checkpoint.
type checkpointForker interface{ ForksFrom() string }

const noProduct = `this step runs the product, but journey.toml gives none: add [cli] argv = ["PROGRAM"], or use type = "shell"`

// checkKind checks whatever a step's type refers to, such as files, steps and flows.
func (c *checker) checkKind(at tomlfile.Location, step *Step) {
	if _, ok := step.Kind.(steps.ProcessStarter); !ok {
		for _, key := range processKeys() {
			if at.Key(key).Exists() {
				c.ErrorUnlessLenient(at.Key(key), warning.IgnoredKey, "a %s step starts no process, so it takes no %s", step.Type, key)
			}
		}
	}
	hasProduct := len(c.Project.CLI.Argv) > 0 || c.options.Product
	if !hasProduct && runsProduct(step) && c.needsProduct() {
		c.ErrorUnlessLenient(at, warning.MissingReference, noProduct)
	}
	if player, ok := step.Kind.(cassettePlayer); ok {
		c.checkCassette(at, player)
	} else if reader, ok := step.Kind.(steps.Reader); ok {
		for _, name := range reader.Reads() {
			c.checkFileExists(at.Key("from"), name)
		}
	}
	if namer, ok := step.Kind.(stepNamer); ok {
		if key, id := namer.NamesStep(); id != "" {
			c.checkStepRef(at.Path(key), id, true)
		}
	}
	if forker, ok := step.Kind.(checkpointForker); ok && !strings.Contains(forker.ForksFrom(), "{") {
		c.checkCheckpointName(at.Key("from"), forker.ForksFrom())
	}
	if caller, ok := step.Kind.(steps.FlowCaller); ok {
		c.checkFlowCall(at, caller)
		if step.Refusal != "" {
			c.Errorf(at.Key("refusal"), "a flow ends at its first failing step: put refusal on the step inside it that is refused")
		}
	}
}

// needsProduct reports whether a missing [cli] is a problem of this file. It is not if the file
// never runs, or if journey.toml has errors of its own that may explain it.
func (c *checker) needsProduct() bool {
	j, isJourney := c.model.(*Journey)
	return !c.projectInvalid && (!isJourney || j.Disposition == "")
}

func (c *checker) checkFlowCall(at tomlfile.Location, caller steps.FlowCaller) {
	name, with := caller.Calls()
	flow := c.Flows[name]
	if flow == nil && at.Key("name").Exists() {
		c.Errorf(at.Key("name"), "there is no flow %q%s", name, suggestOrList(name, slices.Sorted(maps.Keys(c.Flows))))
	}
	if flow == nil || !c.byModel[flow].parsed {
		return
	}
	var misspelled []string
	for param := range with {
		if !slices.Contains(flow.Params, param) {
			c.Errorf(at.Key("with").Key(param), "the flow %q has no param %q%s", name, param, suggestOrList(param, flow.Params))
			nearest, _ := suggest.Nearest(param, flow.Params)
			misspelled = append(misspelled, nearest)
		}
	}
	for _, param := range flow.Params {
		if _, given := with[param]; !given && !slices.Contains(misspelled, param) {
			c.Errorf(at.Key("with"), "the flow %q needs its param %q: add with = { %s = … }", name, param, param)
		}
	}
}

func (c *checker) checkEffect(at tomlfile.Location, e *Effect, owner *Step) {
	switch {
	case e.After != "" && e.Unchanged:
		c.Errorf(at.Key("unchanged"), "an effect takes after or unchanged, not both")
	case e.After != "" && owner.Refusal != "":
		c.Errorf(at.Key("after"), "a refusal asks for every effect unchanged, so this one cannot have after")
	}
	extraNames := c.resultFields(e.Read)
	c.checkStrings(at, e, extraNames)
	if e.Read == nil {
		return
	}
	for step := range c.Walk([]*Step{e.Read}) {
		if _, ok := step.Kind.(steps.ProductCall); ok {
			c.Errorf(at.Key("read"), `an effect's read cannot be a %s step, or a flow with one, since the product's own word proves nothing: use another type, such as type = "shell"`, step.Type)
			break
		}
	}
	if len(e.Read.Effects) > 0 || e.Read.Refusal != "" {
		c.Errorf(at.Key("read"), "an effect's read cannot have effects or a refusal of its own")
		return
	}
	// Later steps cannot refer to a read, so its id is removed again.
	shadowed := c.earlierSteps[e.Read.ID]
	c.checkStep(at.Key("read"), e.Read, extraNames)
	c.earlierSteps[e.Read.ID] = shadowed
	if shadowed == nil {
		delete(c.earlierSteps, e.Read.ID)
	}
}

// resultStep returns the step whose result a step has. The step may be nil.
func (c *checker) resultStep(step *Step) *Step {
	// A flow's result is its last step's. The bound ends a cycle of flows, which link has reported.
	for hops := len(c.Flows); step != nil && hops > 0; hops-- {
		flow := c.calledFlow(step)
		if flow == nil || len(flow.Steps) == 0 {
			break
		}
		step = flow.Steps[len(flow.Steps)-1]
	}
	return step
}

// resultFields returns the fields of a step's result. The step may be nil.
func (c *checker) resultFields(step *Step) []string {
	step = c.resultStep(step)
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

// variablesUsedBy returns the variables that a step reads, directly or through the project's [vars].
func (c *checker) variablesUsedBy(step *Step) []string {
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
	// used grows during the loop. Each variable is followed only once, so a cycle ends.
	for i := 0; i < len(used); i++ {
		value, inProject := c.Project.Vars[used[i]]
		if inProject && slices.Index(used, used[i]) == i {
			add(&value)
		}
	}
	return used
}
