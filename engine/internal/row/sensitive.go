package row

import (
	"slices"
	"strings"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/picture"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/variables"
)

// A failure message may quote the values that its check read. So the message of a check that
// can read a sensitive step's result is redacted, and what such a step saves is a secret.
// This file decides that from what the check names, before it runs.

// redactedMessage stands for the message of such a check.
const redactedMessage = "it failed; what it saw is sensitive, and is not shown"

// stepReadsSensitive reports whether a step's expressions or effects can read a sensitive result.
func (f *callFrame) stepReadsSensitive(step *catalogue.Step) bool {
	for _, effect := range step.Effects {
		if effect.Read.Sensitive || f.stepReadsSensitive(effect.Read) {
			return true
		}
	}
	if !f.anyStep((*StepRun).Sensitive) {
		return false
	}
	programs := f.expressionsOf(step, step.Kind)
	for _, effect := range step.Effects {
		programs = append(programs, f.expressionsOf(effect)...)
	}
	return slices.ContainsFunc(programs, f.namesSensitiveStep)
}

// assertionReadsSensitive reports whether an assertion can read a sensitive result.
func (f *callFrame) assertionReadsSensitive(a *catalogue.Assertion) bool {
	if !f.anyStep((*StepRun).Sensitive) {
		return false
	}
	programs := f.expressionsOf(a, a.Check)
	if slices.ContainsFunc(programs, f.namesSensitiveStep) {
		return true
	}
	if referrer, ok := a.Check.(assertions.Referrer); ok && f.refersToSensitiveStep(referrer) {
		return true
	}
	if !f.isSensitive(a.Step) {
		return false
	}
	// A kind with an expression reads its step only through that.
	_, stepless := a.Check.(assertions.Stepless)
	if !stepless && len(f.expressionsOf(a.Check)) == 0 {
		return true
	}
	own, _ := f.find(a.Step)
	return slices.ContainsFunc(programs, func(program *expression.Program) bool {
		return slices.ContainsFunc(program.Names(), func(name string) bool { return hasField(own.Result, name) })
	})
}

// hasField reports whether name is a field of every result, or of this one, which may be nil.
func hasField(res *result.Result, name string) bool {
	return slices.Contains(result.FieldNames(), name) || res != nil && (res.Fields[name] != nil || name == picture.Variable || name == result.Variable)
}

func (f *callFrame) isSensitive(id string) bool {
	run, err := f.find(id)
	return err == nil && run.Sensitive()
}

// namesSensitiveStep reports whether an expression can reach a sensitive step, given that there is one.
// With a computed id, as in steps[name], it can reach any.
func (f *callFrame) namesSensitiveStep(program *expression.Program) bool {
	mocks, anyMock := program.Mocks()
	return program.UsesWhole("steps") || anyMock || slices.ContainsFunc(append(program.Steps(), mocks...), f.isSensitive)
}

// refersToSensitiveStep reports whether a key such as equals_var can reach a sensitive step, given that there is one.
// With a placeholder, as in "{name}:token", it can reach any.
func (f *callFrame) refersToSensitiveStep(referrer assertions.Referrer) bool {
	key, step, variable := referrer.Refers()
	if step != "" || variable != "" {
		return f.isSensitive(step)
	}
	for field := range variables.Fields(referrer) {
		if field.Key == key && strings.Contains(field.Text, "{") {
			return true
		}
	}
	return false
}

// expressionsOf returns the expressions among the keys of some structs.
func (f *callFrame) expressionsOf(structs ...any) []*expression.Program {
	var programs []*expression.Program
	for _, keys := range structs {
		for field := range variables.Fields(keys) {
			if field.As != "expr" || field.Text == "" {
				continue
			}
			if program, err := f.compile(field.Text); err == nil { // one that does not compile reads nothing
				programs = append(programs, program)
			}
		}
	}
	return programs
}
