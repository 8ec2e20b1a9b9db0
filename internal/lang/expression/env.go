package expression

import (
	"context"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/values"
	"time"
)

// Object is a value whose members are computed only when an expression reads them.
type Object interface {
	Member(name string) (value any, found bool, err error)
}

// ObjectFunc adapts a function to the Object interface.
type ObjectFunc func(name string) (value any, found bool, err error)

// Member calls f.
func (f ObjectFunc) Member(name string) (any, bool, error) { return f(name) }

// Env is what an expression can read.
type Env struct {
	// Lookup returns a variable's value. If it is nil, there are no variables.
	Lookup func(name string) (value any, found bool, err error)
	Files  box.Files // nil where there is no box
	// Cwd is the folder in which the step ran, if the step chose one and the expression is its own.
	Cwd string
	// Requests returns what the mock with this id has recorded so far. It is nil where there is no box.
	Requests func(id string) ([]map[string]any, error)
	// Misses, if set, is told of each member that is read.
	Misses *Misses
	// Mask hides secrets in the values that a failure shows, before they are shortened.
	Mask values.Mask
	// OnEmpty decides what becomes of a check that looks for an empty text, which the named variables gave.
	// If it is nil, or returns an error, the check fails.
	OnEmpty func(names []string, why string) error

	Ctx     context.Context // ends an evaluation, and takes its warnings; may be nil
	Timeout time.Duration   // bounds each evaluation, unless it is 0
}

// With returns a copy of the environment with one more variable.
func (e Env) With(name string, value any) Env {
	return e.Over(ObjectFunc(func(asked string) (any, bool, error) { return value, asked == name, nil }))
}

// Over returns a copy of the environment in which the members of o are variables too.
// They hide variables of the same name.
func (e Env) Over(o Object) Env {
	outer := e
	e.Lookup = func(name string) (any, bool, error) {
		value, found, err := o.Member(name)
		if found || err != nil {
			return value, found, err
		}
		return outer.lookup(name)
	}
	return e
}

// Context returns e.Ctx, or a context that never ends if there is none.
func (e Env) Context() context.Context {
	if e.Ctx == nil {
		return context.Background()
	}
	return e.Ctx
}

// Fields returns a result as an expression reads it under ctx, where json may raise a warning.
func Fields(ctx context.Context, r *result.Result) Object {
	return ObjectFunc(func(name string) (any, bool, error) {
		if name == "json" {
			r.WarnOfJSON(ctx)
		}
		return r.Member(name)
	})
}

func (e Env) lookup(name string) (any, bool, error) {
	if e.Lookup == nil {
		return nil, false, nil
	}
	return e.Lookup(name)
}
