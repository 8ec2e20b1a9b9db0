package catalogue

import (
	"cmp"
	"slices"
	"strings"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/scriptcheck"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

// This file finds what is valid, but cannot fail or does not mean what it seems to.

// checkMeaning checks one string, of a step or an assertion, that has no mistake of syntax.
func (c *checker) checkMeaning(table tomlfile.Location, field variables.Field) {
	// In otbox's syntax one unknown name keeps a whole string as it is, wherever that stands.
	anywhere := c.names.OtboxSyntax() && field.As != "expr"
	if field.As == "" && !c.inAssertion && !anywhere {
		return
	}
	at := table.Path(field.Key)
	switch field.As {
	case "script":
		for _, w := range scriptcheck.Warnings(field.Text, field.Shell) {
			c.Warnf(at, w.Name, "%s", w.Message)
		}
	case "path":
		if w, found := warning.OfPath(field.Text); found {
			c.Warnf(at, w.Name, "%s", w.Message)
		}
	case "expr":
		// These keys are the checks. The others choose, compute or filter.
		path := strings.Split(field.Key, ".")
		if len(path) > 2 && path[0] == "turns" {
			path = path[2:]
		}
		if slices.Contains([]string{"expect", "expr", "before", "after"}, path[0]) {
			c.checkExpressionCanFail(at, field.Text)
		}
		c.checkConstants(at, path[len(path)-1], field)
	case "regexp":
		if !field.IsOperand() || !keys.MatchesAnything(field.Text) {
			break
		}
		const message = "%q matches in any text, so it checks nothing: make it ask for at least one character"
		if c.inAssertion {
			c.ErrorUnlessLenient(at, warning.AlwaysTrue, message, field.Text)
		} else {
			c.Warnf(at, warning.AlwaysTrue, message, field.Text)
		}
	}
	if c.inAssertion || field.As == "path" || anywhere {
		c.warnOfUnknownNames(at, field)
	}
}

// afterAt matches a name in braces after the @ of an address or a version.
var afterAt = lazy.Regexp(`[a-z0-9}]@\{(\w+)\}`)

func (c *checker) warnOfUnknownNames(at tomlfile.Location, field variables.Field) {
	if c.namesIncomplete || !strings.Contains(field.Text, "{") {
		return
	}
	for _, match := range afterAt().FindAllStringSubmatch(field.Text, -1) {
		if field.As != "expr" && c.names.Has(match[1]) {
			c.Warnf(at, warning.UnknownPlaceholder, `{%s} stays as written after @: put the @ in a variable, as in at = "@", and write {at}{%[1]s}`, match[1])
		}
	}
	for _, name := range c.names.Unknown(field) {
		if slices.Contains(c.names.Undefined(field), name) {
			c.Warnf(at, warning.UnknownPlaceholder, "%v", &variables.UndefinedError{Name: name})
			continue
		}
		c.Warnf(at, warning.UnknownPlaceholder, "{%s} is not a variable%s, so it stays as written: name a variable, or allow this if the braces are meant",
			name, suggest.Hint(name, c.names.All()))
	}
}

// checkConstants warns of a constant that keeps the expression of a key from ever matching.
func (c *checker) checkConstants(at tomlfile.Location, key string, field variables.Field) {
	program, err := c.Expressions.Compile(field.Text)
	if err != nil {
		return
	}
	if why := cmp.Or(program.Impossible(key == "where" || key == "when"), program.ImpossibleOfRequest(field.Sees == "request")); why != "" {
		c.Warnf(at, warning.NeverEqual, "%s", why)
	}
	if (key == "where" || key == "never") && program.String() == "false" {
		c.Warnf(at, warning.AlwaysTrue, "%s = false matches nothing, so it checks nothing: say what must not come", key)
	}
}

func (c *checker) checkExpressionCanFail(at tomlfile.Location, source string) {
	program, err := c.Expressions.Compile(source)
	if err != nil {
		return
	}
	inspection := program.Inspection()
	if inspection.Fixed != "" {
		c.Warnf(at, warning.AlwaysTrue, "this does not depend on what happened, since %s: compare the result with what it should be", inspection.Fixed)
	}
	for _, read := range inspection.Reads {
		// With ?. before it, a mistyped field would be nil. The fields of a flow depend on which of its steps run.
		step := c.earlierSteps[read.Step]
		if step == nil || step.Kind == nil || c.calledFlow(step) != nil {
			continue
		}
		if fields := c.resultFields(step); !slices.Contains(fields, read.Field) {
			c.Warnf(at, warning.MissingReference, "the result of step %q has no %s%s", step.ID, read.Field, suggestOrList(read.Field, fields))
		}
	}
	for _, text := range inspection.Absent {
		c.warnOfUnknownNames(at, variables.Field{Text: text})
	}
}

// checkIgnoredStepKeys warns of the keys that every step has, where they do nothing.
func (c *checker) checkIgnoredStepKeys(at tomlfile.Location, step *Step) {
	if step.Expect != nil && len(step.Expect) == 0 {
		c.Warnf(at.Key("expect"), warning.IgnoredKey, "expect is an empty list, so it checks nothing: add an expression, or remove it")
	}
	c.checkSwallowedChecks(at, "env", "headers", "query", "form", "json", "send")
	_, isJourney := c.model.(*Journey)
	_, isFlow := c.model.(*Flow)
	for i, effect := range step.Effects {
		if effect.Restored && !isJourney && !isFlow {
			c.Warnf(at.Key("effects").Index(i).Key("restored"), warning.IgnoredKey, "only a journey has a cleanup after which to read again: remove restored")
		}
	}
}

// checkSwallowedChecks warns of a check that stands below the header of one of the tables, and so is data.
func (c *checker) checkSwallowedChecks(owner tomlfile.Location, tables ...string) {
	for _, name := range tables {
		table := owner.Key(name)
		if !table.Exists() {
			continue
		}
		checks := []string{"expect", "expect_stdout", "expect_stderr", "expect_returncode", "expect_status", "refusal"}
		for _, key := range checks {
			at := table.Key(key)
			// Expect is an HTTP header, and a model's message has a member named refusal.
			isData := name == "headers" && key == "expect" || (name == "json" || name == "send") && key == "refusal"
			if at.Exists() && at.Pos().Line > table.Pos().Line && !isData { // An inline table has no header.
				c.Warnf(at, warning.IgnoredKey, "%s is a member of %s here, and checks nothing: move it above that table's header, or allow this if it is data", key, name)
			}
		}
	}
}

// checkAssertionMeaning checks that an assertion looks at the step that it seems to. step is nil if it has none.
func (c *checker) checkAssertionMeaning(at tomlfile.Location, a *Assertion, step *Step, j *Journey) {
	if a.Check == nil || len(j.Steps) == 0 {
		return
	}
	readsResult, readsBox := c.subjectsOf(a, step)
	if a.On != "" && !readsBox && !c.usesPlaceholders(a) {
		c.Warnf(at.Key("on"), warning.IgnoredKey, "a %s assertion reads a step's result, wherever that ran: remove on, and name the step with step", a.Kind)
	}
	last := j.Steps[len(j.Steps)-1]
	if at.Key("step").Exists() {
		reader, isReader := a.Check.(assertions.FileReader)
		keepsFile := isReader && reader.ReadsFile() != ""
		if step != nil && step != last && !readsResult && !keepsFile && a.If == "" && len(a.Hint) == 0 {
			c.Warnf(at.Key("step"), warning.IgnoredKey, "this reads nothing of step %q, and is checked after the last step: remove step, or make it an expect of that step", step.ID)
		} else if lab := c.labOf(step); lab != "" && a.On == "" && (keepsFile || c.looksForFiles(a, readsResult)) {
			c.Warnf(at.Key("step"), warning.MisplacedAssertion, "step %q runs on %s, but this looks for files in the row's own box: add on = %[2]q", step.ID, lab)
		}
		return
	}
	if readsResult && step != nil {
		last = step
	}
	isBetween := j.Steps[0].Pos.Line < a.Pos.Line && a.Pos.Line < last.Pos.Line
	switch {
	case isBetween && readsResult:
		c.Warnf(at, warning.MisplacedAssertion, `this reads the last step, %q, and not the one above it: give that one an id, and write step = "ID"`, last.ID)
	case isBetween:
		c.Warnf(at, warning.MisplacedAssertion, "this is checked after the last step, %q, and not where it stands: move it to the end, or make it an expect of the step above it", last.ID)
	case readsResult && step != nil && len(j.Steps) > 1 && c.collectsNothing(step):
		c.Warnf(at, warning.MisplacedAssertion, `this reads the last step, %q, which runs no program: write step = "ID" for the one that is meant`, step.ID)
	}
}

// subjectsOf reports whether an assertion reads the result of its step, and whether it can read a box.
func (c *checker) subjectsOf(a *Assertion, step *Step) (readsResult, readsBox bool) {
	if _, stepless := a.Check.(assertions.Stepless); stepless {
		return false, true
	}
	if reader, ok := a.Check.(assertions.FileReader); ok && reader.ReadsFile() != "" {
		return false, true
	}
	for field := range variables.Fields(a.Check) {
		if field.As != "expr" {
			continue
		}
		program, err := c.Expressions.Compile(field.Text)
		if err != nil {
			return true, true
		}
		fields := c.resultFields(step)
		return slices.ContainsFunc(program.Names(), func(name string) bool { return slices.Contains(fields, name) }), true
	}
	_, readsCatalogue := a.Check.(assertions.Reader)
	return true, readsCatalogue || a.If != ""
}

// labOf returns the lab that a step runs in, or in which all the steps of its flow do, or "". step may be nil.
func (c *checker) labOf(step *Step) string {
	if step == nil {
		return ""
	}
	flow := c.calledFlow(step)
	if step.On != "" || flow == nil || len(flow.Steps) == 0 {
		return step.On
	}
	lab := flow.Steps[0].On
	if strings.Contains(lab, "{") || slices.ContainsFunc(flow.Steps, func(inner *Step) bool { return inner.On != lab }) {
		return ""
	}
	return lab
}

// looksForFiles reports whether an expression of an assertion seems to mean the files that its step left.
// One that reads a file and the step's result may compare the two.
func (c *checker) looksForFiles(a *Assertion, readsResult bool) bool {
	for field := range variables.Fields(a.Check) {
		if field.As != "expr" {
			continue
		}
		if program, err := c.Expressions.Compile(field.Text); err == nil && (program.Calls("exists", "glob") || !readsResult && program.Calls("read")) {
			return true
		}
	}
	return false
}

// usesPlaceholders reports whether an assertion names a variable, whose value may depend on the box.
func (c *checker) usesPlaceholders(a *Assertion) bool {
	for field := range variables.Fields(a.Check) {
		if len(c.names.Used(field)) > 0 {
			return true
		}
	}
	return false
}

func (c *checker) collectsNothing(step *Step) bool {
	collector, ok := c.resultStep(step).Kind.(steps.Collector)
	if !ok {
		return false
	}
	stdout, stderr := collector.Collects()
	return !stdout && !stderr
}
