package expression

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/values"
)

const (
	maxOperands = 8
	// memoryBudget counts list members, and lets the longest output that is read whole be split into lines.
	memoryBudget = 2 * result.TextLimit
)

// evaluation is one run of a program.
type evaluation struct {
	env     Env
	filter  bool
	notes   []note
	unequal []any // the two sides of the last ==, if it was false
	err     error // of the last hook, which expr-lang would reword
}

// note is a part of the expression with the value that it had.
type note struct {
	name  string
	value any
}

func (e *evaluation) note(name string, value any) any {
	if !e.filter {
		e.notes = append(e.notes, note{name, value})
	}
	return value
}

// Value evaluates the program. An error is a *result.Mismatch as well as its cause, which is
// a *variables.UnsetError for a variable with no value.
func (p *Program) Value(env Env) (any, error) {
	e := &evaluation{env: env}
	value, err := e.run(p.root)
	if err == nil {
		value, err = values.Normal(value)
	}
	if err != nil {
		return nil, failure{e.mismatch(p, err.Error()), err}
	}
	return value, nil
}

// Check returns nil when the program is true. Otherwise its error is a *result.Mismatch with
// the operands' values, and also the cause where the program could not be evaluated.
func (p *Program) Check(env Env) error {
	e := &evaluation{env: env}
	holds, err := e.truth(p.root)
	if err != nil {
		return failure{e.mismatch(p, err.Error()), err}
	}
	if holds {
		return nil
	}
	m := e.mismatch(p, p.source+" is false")
	if e.unequal != nil {
		m.Diff = env.Mask.DiffValues("right of ==", "left of ==", e.unequal[1], e.unequal[0])
	}
	return m
}

// Matches evaluates the program as a filter, in which a missing member is no match.
func (p *Program) Matches(env Env) (bool, error) {
	holds, err := (&evaluation{env: env, filter: true}).truth(p.root)
	if isMissing(err) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("%s: %w", p.source, err)
	}
	return holds, nil
}

func isMissing(err error) bool { return errors.Is(err, errMissing) || errors.Is(err, result.ErrNoJSON) }

// failure is an expression that could not be evaluated.
type failure struct {
	shown *result.Mismatch
	cause error
}

func (f failure) Error() string   { return f.shown.Message }
func (f failure) Unwrap() []error { return []error{f.shown, f.cause} }

func (e *evaluation) truth(c *clause) (bool, error) {
	value, err := e.run(c)
	holds, ok := value.(bool)
	switch {
	case err != nil || ok:
		return holds, err
	case value == nil:
		return false, noMatch{errors.New("the expression gives null, not true or false")}
	}
	return false, fmt.Errorf("the expression gives %s, not true or false: compare it with something", values.Kind(normal(value)))
}

func (e *evaluation) run(c *clause) (any, error) {
	if c.code == nil {
		before := len(e.notes)
		holds, err := e.truth(c.left)
		if err != nil && (!e.filter || !isMissing(err)) || holds == c.or {
			return holds, err
		}
		if holds {
			e.notes = e.notes[:before] // what held is not why it fails
		}
		return e.truth(c.right)
	}
	e.err, e.unequal = nil, nil
	machine := vm.VM{MemoryBudget: memoryBudget}
	value, err := machine.Run(c.code, e)
	var thrown *file.Error
	switch {
	case e.err != nil:
		return nil, e.err
	case errors.As(err, &thrown):
		return nil, errors.New(strings.Replace(thrown.Message, "interface conversion: interface {} is", "a value has the wrong type: it is", 1))
	}
	return value, err
}

func (e *evaluation) mismatch(p *Program, message string) *result.Mismatch {
	m := &result.Mismatch{Message: message, Expected: p.source}
	// From the last, as an operand comes after its parts and says more.
	for _, n := range slices.Backward(e.notes) {
		value, err := values.Normal(n.value)
		seen := slices.ContainsFunc(m.Operands, func(o result.Operand) bool { return o.Name == n.name })
		if err == nil && !seen && len(m.Operands) < maxOperands {
			m.Operands = append(m.Operands, result.Operand{Name: n.name, Value: e.env.Mask.Show(value)})
		}
	}
	slices.Reverse(m.Operands)
	return m
}
