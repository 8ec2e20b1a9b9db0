package expression

import (
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/values"
)

// Object is a value whose members are made only when an expression reads them.
type Object interface {
	Member(name string) (value any, found bool, err error)
}

// ObjectFunc is an Object made of a function.
type ObjectFunc func(name string) (value any, found bool, err error)

// Member calls f.
func (f ObjectFunc) Member(name string) (any, bool, error) { return f(name) }

// Env is what an expression sees.
type Env struct {
	Lookup func(name string) (value any, found bool, err error)
	Files  box.Files // nil where there is no box
	// Mask hides secrets in the values that a failure shows, before they are shortened.
	Mask values.Mask
}

// With gives the environment with one more name.
func (e Env) With(name string, value any) Env {
	return e.Over(ObjectFunc(func(asked string) (any, bool, error) { return value, asked == name, nil }))
}

// Over gives the environment with the members of o in front of its own names.
func (e Env) Over(o Object) Env {
	below := e
	e.Lookup = func(name string) (any, bool, error) {
		if value, found, err := o.Member(name); found || err != nil {
			return value, found, err
		}
		return below.lookup(name)
	}
	return e
}

func (e Env) lookup(name string) (any, bool, error) {
	if e.Lookup == nil {
		return nil, false, nil
	}
	return e.Lookup(name)
}
