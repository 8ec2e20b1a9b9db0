package catalogue

import (
	"slices"
	"strings"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/values"
)

// journeyStrings are the top-level keys of a journey that take placeholders.
type journeyStrings struct {
	Requires []string          `toml:"requires"`
	Covers   []string          `toml:"covers"`
	Locks    []string          `toml:"locks"`
	Vars     map[string]any    `toml:"vars"`
	Env      map[string]string `toml:"env"`
}

func (c *checker) checkJourney(j *Journey) {
	// If decoding failed, [[steps]] or reason may only be mistyped, which has been reported already.
	decoded := len(c.Problems) == 0
	if decoded && len(j.Steps) == 0 && j.Disposition == "" {
		c.Errorf(c.root.Key("steps"), "a journey with no steps checks nothing: add [[steps]], or a disposition and a reason")
	} else if decoded && j.Disposition != "" && strings.TrimSpace(j.Reason) == "" {
		c.Errorf(c.root.Key("disposition"), `a disposition needs a reason: add reason = "…"`)
	}
	c.checkNamedCheckpoints(j)
	c.checkPreconditions(j)
	c.checkOtboxCapabilities(j)
	c.checkMatrix(j)
	c.checkVariableNames(c.root.Key("vars"), j.Vars)
	c.checkEnvNames(c.root.Key("env"), j.Env)
	c.checkSwallowedChecks(c.root, "env")
	c.checkGlobs(c.root.Key("covers"), j.Covers)
	c.checkStrings(c.root, &journeyStrings{j.Requires, j.Covers, j.Locks, j.Vars, j.Env}, nil)
	for i, name := range j.Record {
		c.checkVariableRef(c.root.Key("record").Index(i), "record", name)
	}
	for i := range j.Declared {
		c.checkDeclared(c.root.Key("declared").Index(i), &j.Declared[i], j)
	}
	c.checkSteps("setup", j.Setup)
	c.checkSteps("steps", j.Steps)
	for i, assertion := range j.Assertions {
		c.checkAssertion(c.root.Key("assertions").Index(i), assertion, j)
	}
	c.checkSteps("cleanup", j.Cleanup)
}

// checkVariableRef checks a key whose value is the name of a variable.
func (c *checker) checkVariableRef(at tomlfile.Location, key, name string) {
	if !c.names.Has(name) && !c.namesIncomplete {
		c.ErrorUnlessLenient(at, warning.MissingReference, "%s names %q, which is not a variable%s", key, name, suggest.Hint(name, c.names.All()))
	}
}

// checkNamedCheckpoints checks the keys seed and from_checkpoints.
func (c *checker) checkNamedCheckpoints(j *Journey) {
	c.checkCheckpointName(c.root.Key("seed"), j.Seed)
	if j.Seed != "" && len(j.FromCheckpoints) > 0 {
		c.ErrorUnlessLenient(c.root.Key("seed"), warning.IgnoredKey, "seed and from_checkpoints both choose the checkpoint: keep one")
	}
	for i, name := range j.FromCheckpoints {
		at := c.root.Key("from_checkpoints").Index(i)
		c.checkCheckpointName(at, name)
		if name == "" {
			c.Errorf(at, "from_checkpoints has an empty name")
		} else if slices.Index(j.FromCheckpoints, name) < i {
			c.ErrorUnlessLenient(at, warning.RepeatedName, "from_checkpoints has %q twice", name)
		}
	}
}

func (c *checker) checkDeclared(at tomlfile.Location, d *Declared, j *Journey) {
	if d.When != "" {
		c.checkExpression(at.Key("when"), d.When, []string{"checkpoint", "driver", "os"})
	}
	var ids []string
	for step := range c.Walk(j.Steps) {
		ids = append(ids, step.ID)
	}
	switch {
	case d.Support == "partial" && d.FailsAt == "":
		c.Errorf(at.Key("support"), `support = "partial" needs fails_at, the id of the step that fails`)
	case d.FailsAt != "" && (d.Support == "full" || d.Support == "none"):
		c.Errorf(at.Key("fails_at"), `fails_at goes only with support = "partial"`)
	case d.FailsAt != "" && !slices.Contains(ids, d.FailsAt):
		c.Errorf(at.Key("fails_at"), "fails_at names %q, which is not the id of one of [[steps]]%s", d.FailsAt, suggestOrList(d.FailsAt, ids))
	}
}

func (c *checker) checkAssertion(at tomlfile.Location, a *Assertion, j *Journey) {
	if c.tooManyProblems() {
		return
	}
	if _, stepless := a.Check.(assertions.Stepless); stepless && a.Step != "" {
		c.ErrorUnlessLenient(at.Key("step"), warning.IgnoredKey, "a %s assertion reads no step's result: remove step", a.Kind)
		a.Step = ""
	}
	var step *Step
	if a.Step != "" {
		step = c.earlierSteps[a.Step]
		if step != nil {
			markNeeds(step, a.Check)
			if reader, ok := a.Check.(assertions.FileReader); ok && reader.ReadsFile() != "" && at.Key("step").Exists() && !isLastStep(step, j) {
				step.FileChecks = append(step.FileChecks, a)
				a.AfterItsStep = true
			}
		} else if j.Disposition == "" {
			c.reportUnknownStep(at.Key("step"), a.Step)
		}
	}
	if referrer, ok := a.Check.(assertions.Referrer); ok {
		key, stepID, variable := referrer.Refers()
		if stepID != "" {
			c.checkStepRef(at.Key(key), stepID, false)
		} else if variable != "" {
			c.checkVariableRef(at.Key(key), key, variable)
		}
	}
	resultFields := c.resultFields(step)
	c.checkStrings(at, a, resultFields)
	c.checkCondition(at.Key("if"), a.If, resultFields)
	c.inAssertion = true
	c.checkStrings(at, a.Check, resultFields)
	c.inAssertion = false
	c.checkAssertionMeaning(at, a, step, j)
}

func isLastStep(step *Step, j *Journey) bool {
	return len(j.Steps) > 0 && step == j.Steps[len(j.Steps)-1]
}

// markNeeds records on a step what an assertion on its result needs when the step runs.
func markNeeds(step *Step, check assertions.Kind) {
	_, checksReturncode := check.(assertions.ReturncodeJudge)
	if checksReturncode && !step.ExpectReturncode.Given() {
		step.ExpectReturncode.Any = true
		step.Lenient = true
	}
	if _, ok := check.(assertions.ChangeReader); ok {
		step.Compared = true
	}
	if _, ok := check.(assertions.MemoryReader); ok {
		step.Measured = true
	}
}

func (c *checker) checkPreconditions(j *Journey) {
	for _, ask := range j.Asks() {
		at := c.root.Key("preconditions").Key(ask.Key)
		form, names := ask.parse()
		_, isList := ask.Value.([]any)
		_, isBool := ask.Value.(bool)
		var provided []any
		for _, name := range names {
			provided = append(provided, c.provided[name]...)
		}
		sameType := func(value any) bool { return values.Kind(value) == values.Kind(ask.Value) }
		switch {
		case form == compareAtLeast && !isNumber(ask.Value):
			c.Errorf(at, "%s must be a number", ask.Key)
		case form == compareRequires && !isList && !isBool:
			c.Errorf(at, "%s must be true, or a list of the members that it needs; for a number, write min_%s", ask.Key, names[0])
		case c.namesIncomplete, slices.ContainsFunc(provided, sameType):
			// Some checkpoint may satisfy it.
		case len(provided) > 0: // Asking for "3" where 3 is provided would skip every row.
			c.ErrorUnlessLenient(at, warning.MissingReference, "%s asks for %s, but checkpoints provide only such as %s: write both as one type", ask.Key, values.Kind(ask.Value), values.JSON(provided[0]))
		default:
			// The suggestion is a key in the form that was written.
			var spellings []string
			for name := range c.provided {
				spellings = append(spellings, name, "min_"+name, "requires_"+name, "requires_"+name+"_min",
					"requires_"+strings.TrimPrefix(name, "has_"))
			}
			c.ErrorUnlessLenient(at, warning.MissingReference, "no checkpoint provides %q%s", names[len(names)-1], suggest.Hint(ask.Key, spellings))
		}
	}
}
