package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

// failure describes one failed step or assertion. Every format builds on it, so that all say the same.
type failure struct {
	pos     keys.Pos
	title   string // such as: step "subject"
	command string
	message string
	fields  fields
	step    *report.Step // the step whose output is in fields, if any
	source  []report.SourceLine
}

// rowFailures returns what failed in a row, in the order that it ran.
func rowFailures(row *report.Row) []failure {
	c := failureCollector{outputShown: map[*report.Step]bool{}}
	c.addSteps(row.Steps, nil)
	for _, assertion := range row.Assertions {
		if !assertion.OK && !blockedByFailedStep(row, assertion) {
			c.addAssertion(row, assertion)
		}
	}
	c.hideRepeatedOutput()
	return c.failures
}

// failureCollector gathers the failures of one row.
type failureCollector struct {
	failures    []failure
	outputShown map[*report.Step]bool // a step's output is shown once, however many checks read it
}

// addSteps adds the steps that failed. callers are the flow steps that led to them, outermost first.
func (c *failureCollector) addSteps(steps, callers []*report.Step) {
	for _, step := range steps {
		before := len(c.failures)
		c.addSteps(step.Steps, append(slices.Clip(callers), step))
		failedInside := len(c.failures) > before
		effectFailed := slices.ContainsFunc(step.Effects, func(e *report.Effect) bool { return !e.OK })
		switch {
		case failedInside:
			// The step inside the flow is the failure. Its caller adds only a hint.
			if !step.OK {
				c.failures[len(c.failures)-1].fields.add("hint", step.Hint)
			}
			c.outputShown[step] = true
		case !step.OK || effectFailed:
			c.failures = append(c.failures, stepFailure(step, callers))
			c.outputShown[step] = true
		}
	}
}

func stepFailure(step *report.Step, callers []*report.Step) failure {
	f := failure{pos: step.Pos, title: stepTitle(step), command: stepCommand(step), message: step.Message, step: step, source: step.Source}
	for _, caller := range slices.Backward(callers) {
		f.fields.add("caller", position(&caller.Check)+"  "+stepTitle(caller))
	}
	// A step that failed because of an effect repeats that effect's message, which addEffects shows.
	repeatsEffect := slices.ContainsFunc(step.Effects, func(e *report.Effect) bool {
		return !e.OK && eitherContains(step.Message, e.Message)
	})
	if !repeatsEffect {
		f.fields.addMismatch(&step.Check)
	}
	f.fields.addResult(step, &step.Check)
	f.fields.addEffects(step)
	f.fields.add("hint", step.Hint)
	return f
}

// addAssertion adds a failed assertion, with the command and output of the step that it read.
func (c *failureCollector) addAssertion(row *report.Row, assertion *report.Assertion) {
	f := failure{pos: assertion.Pos, title: assertionTitle(assertion), message: assertion.Message, source: assertion.Source}
	f.fields.addMismatch(&assertion.Check)
	i := slices.IndexFunc(row.Steps, func(s *report.Step) bool { return s.StepID == assertion.Step })
	if i >= 0 {
		step := row.Steps[i]
		f.command = stepCommand(step)
		if !c.outputShown[step] {
			f.step = step
			f.fields.addResult(step, &assertion.Check)
		}
		c.outputShown[step] = true
	}
	f.fields.add("hint", assertion.Hint)
	c.failures = append(c.failures, f)
}

// hideRepeatedOutput replaces a long output with "as above" each time that it occurs again.
func (c *failureCollector) hideRepeatedOutput() {
	const minLines = 3
	seen := map[string]bool{}
	for _, failed := range c.failures {
		for i, f := range failed.fields {
			if f.kind != outputField || strings.Count(f.text, "\n") < minLines {
				continue
			}
			if seen[f.text] {
				failed.fields[i] = field{f.label, "as above", textField}
			}
			seen[f.text] = true
		}
	}
}

// blockedByFailedStep reports whether an assertion failed only because a failure kept its step from running.
func blockedByFailedStep(row *report.Row, a *report.Assertion) bool {
	if a.OK || !strings.HasSuffix(a.Message, fmt.Sprintf("step %q never ran", a.Step)) {
		return false
	}
	return slices.ContainsFunc(row.Steps, func(s *report.Step) bool { return !s.OK })
}

// eitherContains reports whether one text contains the other, and neither is empty.
func eitherContains(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	return strings.Contains(a, b) || strings.Contains(b, a)
}

// rowHeadline returns one line that says why a row did not simply pass.
func rowHeadline(row *report.Row) string {
	const maxBytes = 300
	text := row.Reason
	failures := rowFailures(row)
	if text == "" && len(failures) > 0 {
		text = failures[0].title + ": " + failures[0].message
	}
	if text == "" && row.FirstTry != nil {
		text = "the first try: " + rowHeadline(row.FirstTry)
	}
	firstLine := splitLines(cmp.Or(text, row.Outcome))[0]
	return shorten(escape.Line(firstLine), maxBytes)
}
