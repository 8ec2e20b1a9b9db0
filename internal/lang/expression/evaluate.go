package expression

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/values"
)

const (
	// maxOperands is how many values a failure shows.
	maxOperands = 8
	// memoryBudget limits how many list members an expression may create. It is enough
	// to split the longest readable output into lines.
	memoryBudget = 2 * result.TextLimit
)

// operatorError matches expr-lang's message for an operator that cannot take the types of its operands.
var operatorError = lazy.Regexp(`^invalid operation: [^(]+$`)

// evaluation is the state of one run of a program.
type evaluation struct {
	env          Env
	checking     bool      // it is a check, as opposed to a condition or a value
	filter       bool      // a missing member means no match, and no operands are recorded
	operands     []operand // the values to show if the expression fails
	unequalSides []any     // the two sides of the last ==, if it was false
	doubts       doubts    // the warnings to raise if it is a check that holds
	loopsBegan   time.Time // when a predicate first ran
	skipped      bool      // a part of a filter was false because it read a missing member
	lacking      *[]string // if set, a missing member is nil, and is listed here
	hookErr      error     // the last hook's error, kept here because expr-lang rewords it
}

// operand is a part of the expression, with the value that it had.
type operand struct {
	name  string
	value any
}

// record remembers the value of a part of the expression, and returns that value.
func (e *evaluation) record(name string, value any) any {
	if !e.filter {
		e.operands = append(e.operands, operand{name, value})
	}
	return value
}

// checkTime returns an error if the evaluation must end. It is called for each member that
// a predicate visits, since nothing else in the language repeats.
func (e *evaluation) checkTime() error {
	if e.loopsBegan.IsZero() {
		e.loopsBegan = time.Now()
	}
	switch {
	case e.env.Context().Err() != nil:
		return context.Cause(e.env.Ctx)
	case e.env.Timeout > 0 && time.Since(e.loopsBegan) > e.env.Timeout:
		return fmt.Errorf("the expression timed out after %v: simplify it, or raise the timeout", e.env.Timeout.Round(time.Millisecond))
	}
	return nil
}

// Value evaluates the program. Its error wraps both a *result.Mismatch and the cause.
// For a variable with no value, the cause is a *variables.UnsetError.
func (p *Program) Value(env Env) (any, error) {
	e := &evaluation{env: env}
	value, err := e.run(p.root)
	if err == nil {
		value, err = values.Normalize(value)
	}
	if err != nil {
		return nil, e.failure(p, err)
	}
	return value, nil
}

// Check returns nil if the program is true. Otherwise it returns a *result.Mismatch that
// shows the operands. If evaluation failed, the error also wraps the cause.
func (p *Program) Check(env Env) error {
	e := &evaluation{env: env, checking: true}
	holds, err := e.runBool(p.root)
	if err != nil {
		return e.failure(p, err)
	}
	if holds {
		for _, w := range e.doubts.warnings() {
			warning.Raise(env.Context(), w.Name, "%s", w.Message)
		}
		p.warnOfWrappedText(env)
		return nil
	}
	m := e.mismatch(p, p.source+" is false")
	if e.unequalSides != nil && !slices.ContainsFunc(m.Operands, isWithheld) {
		m.Diff = e.diffSides()
	}
	return m
}

// diffSides returns a diff of the two sides of a false ==. The right one is what was expected,
// unless only that is a field of the step's result.
func (e *evaluation) diffSides() string {
	got, want := e.unequalSides[0], e.unequalSides[1]
	gotName, wantName := e.nameOf(got), e.nameOf(want)
	if fields := result.FieldNames(); slices.Contains(fields, wantName) && !slices.Contains(fields, gotName) {
		got, want, gotName, wantName = want, got, wantName, gotName
	}
	return e.env.Mask.DiffValues(strings.TrimSuffix("expected: "+wantName, ": "), strings.TrimSuffix("got: "+gotName, ": "), want, got)
}

// nameOf returns the last operand that had a value, or "" for a literal.
func (e *evaluation) nameOf(value any) string {
	for _, recorded := range slices.Backward(e.operands) {
		if values.Equal(normalOrSelf(recorded.value), value) {
			return recorded.name
		}
	}
	return ""
}

// Matches reports whether the program is true. It treats the program as a filter, so
// reading a missing member gives false and not an error.
func (p *Program) Matches(env Env) (bool, error) {
	e := &evaluation{env: env, filter: true}
	holds, err := e.runBool(p.root)
	if isMissing(err) || err == nil && !holds && e.skipped {
		p.doubtSkip(env)
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("%s: %w", p.source, err)
	}
	return holds, nil
}

// isMissing reports whether err comes from reading something that is not there.
func isMissing(err error) bool { return errors.Is(err, errMissing) || errors.Is(err, result.ErrNoJSON) }

// evalError is the error of an expression that could not be evaluated.
type evalError struct {
	shown *result.Mismatch
	cause error
}

func (e evalError) Error() string   { return e.shown.Message }
func (e evalError) Unwrap() []error { return []error{e.shown, e.cause} }

// contentError is the error of a function that reads or converts what the product gave.
type contentError struct{ error }

func (c contentError) Unwrap() error { return c.error }

// IsMistake reports whether err is that of an expression which could not be evaluated, other than because
// something that it reads is missing or has the wrong content. An operand of the wrong type is such a mistake.
func IsMistake(err error) bool {
	failed, ok := errors.AsType[evalError](err)
	_, ofContent := errors.AsType[contentError](err)
	return ok && !ofContent && !isMissing(failed.cause)
}

// runBool evaluates a clause that must give true or false.
func (e *evaluation) runBool(c *clause) (bool, error) {
	value, err := e.run(c)
	if err != nil {
		return false, err
	}
	switch value := value.(type) {
	case bool:
		return value, nil
	case nil:
		return false, nullError{errors.New("the expression gives null, not true or false")}
	}
	return false, fmt.Errorf("the expression gives %s, not true or false: compare it with something", values.Kind(normalOrSelf(value)))
}

// run evaluates a clause.
func (e *evaluation) run(c *clause) (any, error) {
	if c.code == nil {
		return e.runLogical(c)
	}
	e.hookErr = nil
	e.unequalSides = nil
	machine := vm.VM{MemoryBudget: memoryBudget}
	value, err := machine.Run(c.code, e)
	if e.hookErr != nil {
		return nil, e.hookErr
	}
	if vmErr, ok := errors.AsType[*file.Error](err); ok {
		err = errors.New(strings.Replace(vmErr.Message, "interface conversion: interface {} is", "a value has the wrong type: it is", 1))
		if !operatorError().MatchString(vmErr.Message) || strings.Contains(vmErr.Message, "nil") {
			err = contentError{err} // as from int() of a word
		}
		return nil, err
	}
	return value, err
}

// runLogical evaluates && or ||. In a filter, a left side that reads a missing member is false.
func (e *evaluation) runLogical(c *clause) (bool, error) {
	recordedBefore, doubtsBefore := len(e.operands), maps.Clone(e.doubts)
	left, err := e.runBool(c.left)
	countsAsFalse := e.filter && isMissing(err)
	e.skipped = e.skipped || countsAsFalse
	if err != nil && !countsAsFalse {
		return false, err
	}
	if left == c.or {
		return left, err // Either true || x or false && x, so the right side is not needed.
	}
	if left {
		// The left side of && was true, so its operands do not explain a failure.
		e.operands = e.operands[:recordedBefore]
	} else {
		e.doubts = doubtsBefore // The left side of || was false, so it does not help the check to hold.
	}
	return e.runBool(c.right)
}

// mismatch returns a failure with the message and the recorded operands.
func (e *evaluation) mismatch(p *Program, message string) *result.Mismatch {
	m := &result.Mismatch{Message: message, Expected: p.source}
	// Prefer the last operands. An operand is recorded after its parts, and explains more.
	firstSecret := slices.IndexFunc(e.operands, e.holdsSecret)
	for i, recorded := range slices.Backward(e.operands) {
		value, err := values.Normalize(recorded.value)
		seen := slices.ContainsFunc(m.Operands, func(o result.Operand) bool { return o.Name == recorded.name })
		if err == nil && !seen && len(m.Operands) < maxOperands {
			shown := withheld
			if firstSecret < 0 || i <= firstSecret || !p.mayDisguise(recorded.name, value) {
				shown = e.env.Mask.Show(value)
			}
			m.Operands = append(m.Operands, result.Operand{Name: recorded.name, Value: shown})
		}
	}
	slices.Reverse(m.Operands)
	return m
}
