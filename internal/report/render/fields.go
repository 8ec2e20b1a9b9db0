package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/report"
)

// field is one labelled value in the details of a row, such as "stdout" or "hint".
// Every format shows the same fields, each in its own way.
type field struct {
	label string
	text  string
	kind  fieldKind
}

// fieldKind decides how a field's text is shown.
type fieldKind int

const (
	textField    fieldKind = iota // written by us or by the journey's author
	outputField                   // printed by the product, so every byte matters
	diffField                     // a unified diff
	listField                     // lines of ours, already escaped, that the user asked to see whole
	screenField                   // a terminal's screen, escaped already, with our own sequences for its styles
	operandField                  // the value of a part of an expression, which is its label
)

// fields is a list of fields, in the order that they are shown.
type fields []field

// add appends a text field, unless the text is empty.
func (f *fields) add(label, text string) { f.addKind(label, text, textField) }

// addKind appends a field of the given kind, unless the text is empty.
func (f *fields) addKind(label, text string, kind fieldKind) {
	if text != "" {
		*f = append(*f, field{label, text, kind})
	}
}

// addMismatch appends what a failed check expected and what it got.
func (f *fields) addMismatch(c *report.Check) {
	prefix, redundant := messageIsRedundant(c)
	if !redundant {
		f.add("problem", c.Message)
	}
	diffSaysAll := c.Diff != "" && !redundant && len(c.Operands) == 0
	sides := diffedSides(c)
	if !diffSaysAll {
		f.addValue("expected", prefix+c.Expected, textField)
		f.addValue("got", c.Actual, textField)
	}
	for _, operand := range c.Operands {
		if !slices.Contains(sides, operand.Name) {
			f.addValue(operand.Name, operand.Value, operandField)
		}
	}
	f.addKind("diff", c.Diff, diffField)
}

// diffedSides returns the operands that the check's diff compares, and so shows.
func diffedSides(c *report.Check) (names []string) {
	for _, operand := range c.Operands {
		if strings.Contains(c.Diff, "--- expected: "+operand.Name+"\n") || strings.Contains(c.Diff, "\n+++ got: "+operand.Name+"\n") {
			names = append(names, operand.Name)
		}
	}
	return names
}

// messageIsRedundant reports whether the check's message only negates what was expected.
// prefix is what the message says before that, such as "after the step: ".
func messageIsRedundant(c *report.Check) (prefix string, redundant bool) {
	if c.Expected == "" {
		return "", false
	}
	if prefix, found := strings.CutSuffix(c.Message, c.Expected+" is false"); found {
		return prefix, true
	}
	if strings.ReplaceAll(c.Message+"\n", " is false\n", "\n") == c.Expected+"\n" { // several expressions
		return "", true
	}
	for _, verb := range []struct{ positive, negative string }{
		{" contains ", " does not contain "},
		{" matches ", " does not match "},
		{" exists", " does not exist"},
	} {
		negated := strings.Replace(c.Expected, verb.positive, verb.negative, 1)
		if negated != c.Expected && negated == c.Message {
			return "", true
		}
	}
	return "", c.Actual != "" && strings.HasPrefix(c.Message, c.Actual+", expected ")
}

// addValue appends a value that a check saw. A long quoted string of several lines is easier to read unquoted.
func (f *fields) addValue(label, text string, kind fieldKind) {
	const maxQuoted = 70
	if len(text) > maxQuoted && text[0] == '"' {
		unquoted, err := strconv.Unquote(text)
		if err == nil && len(splitLines(unquoted)) > 1 {
			f.addKind(label, unquoted, outputField)
			return
		}
	}
	f.addKind(label, text, kind)
}

// addResult appends a step's exit code and output, except what the check c already shows.
func (f *fields) addResult(step *report.Step, c *report.Check) {
	if step.Attempts > 1 {
		f.add("attempts", strconv.Itoa(step.Attempts))
	}
	if step.Sensitive {
		f.add("output", "not shown: the step is sensitive")
		return
	}
	r := step.Result
	if r == nil {
		return
	}
	code := strconv.Itoa(r.Returncode)
	codeShown := checkShows(c, code) || checkShows(c, "returncode "+code)
	if r.Returncode != 0 && !r.TimedOut && !codeShown {
		f.add("returned", code)
	}
	if !f.addFailedScreen(r) {
		f.addStream("stdout", r.Stdout, r.StdoutBytes, c)
	}
	f.addStream("stderr", r.Stderr, r.StderrBytes, c)
}

// addStream appends one output stream, unless the check c already shows it. fullSize is its size before it was shortened.
func (f *fields) addStream(name, text string, fullSize int64, c *report.Check) {
	inDiff := strings.Contains(c.Diff, "\n+++ "+name+"\n") || strings.Contains(c.Diff, "\n+++ got: "+name+"\n")
	if !inDiff && !checkShows(c, text) {
		f.addKind(name, text, outputField)
	}
	if fullSize > int64(len(text)) {
		f.add("", fmt.Sprintf("(%s was %d bytes in all)", name, fullSize))
	}
}

// checkShows reports whether text is the check's actual value or one of its operands, quoted or not.
func checkShows(c *report.Check, text string) bool {
	isText := func(value string) bool {
		unquoted, _ := strconv.Unquote(value)
		// Runes are compared, because a report read from JSON has lost any bytes that were not UTF-8.
		return value == text || slices.Equal([]rune(unquoted), []rune(text))
	}
	return isText(c.Actual) || slices.ContainsFunc(c.Operands, func(o result.Operand) bool { return isText(o.Value) })
}

// addEffects appends each of the step's effects, with what it read before and after the step.
func (f *fields) addEffects(step *report.Step) {
	for _, effect := range step.Effects {
		heading := effect.Read
		if effect.Line > 0 {
			heading = position(&effect.Check) + "  " + heading
		}
		*f = append(*f, field{"effect", heading, textField})
		if !effect.OK {
			f.addMismatch(&effect.Check)
		}
		// These are appended directly, because an empty read is worth showing.
		*f = append(*f, field{"before", effect.Before, outputField})
		if !effect.Skipped {
			*f = append(*f, field{"after", effect.After, outputField})
		}
		if effect.Restored != nil {
			*f = append(*f, field{"restored", *effect.Restored, outputField})
		}
		if effect.Hint != step.Hint {
			f.add("hint", effect.Hint)
		}
	}
}
