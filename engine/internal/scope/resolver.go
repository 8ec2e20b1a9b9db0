package scope

import (
	"context"
	"fmt"
	"slices"

	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/variables"
)

// Resolver looks names up in a Scope, as one file sees it from one box.
type Resolver struct {
	Scope  *Scope
	Names  *variables.Names // the names that the file may use
	Params map[string]any   // a flow's parameters, which override the scope

	// Box is nil before there is one. Ctx bounds the calls that a lookup makes to it.
	Box Box
	Ctx context.Context
	// Stage is the value of {stage} while there is no box.
	Stage string

	// expanding lists the variables whose placeholders are being replaced, outermost first.
	expanding []definition
	// expansion is the work done for the outermost of them.
	expansion *expansion
}

// definition is a variable as one layer defines it.
type definition struct {
	name  string
	layer int
}

// CycleError reports a variable that is defined in terms of itself.
type CycleError struct{ name, through string }

func (e *CycleError) Error() string {
	return fmt.Sprintf("the variable %q is defined by itself, through {%s}", e.name, e.through)
}

// Placeholders returns what replaces {name} in the file's strings.
func (r Resolver) Placeholders() variables.Scope {
	return variables.Scope{Known: r.Names, Lookup: r.Lookup}
}

// Lookup returns the value of a variable, and reports whether it has one.
func (r Resolver) Lookup(name string) (any, bool, error) {
	if value, found := r.Params[name]; found {
		return value, true, nil
	}
	for at := layerCount - 1; at >= 0; at-- {
		l := r.Scope.layers[at]
		value, found := l.values[name]
		// A variable that names itself gets the value that it overrides.
		if !found || slices.Contains(r.expanding, definition{name, at}) {
			continue
		}
		if r.expansion != nil {
			if err := r.expansion.count(value); err != nil {
				return nil, true, err
			}
		}
		if !l.hasPlaceholders {
			return value, true, nil
		}
		inner := r
		if inner.expansion == nil {
			inner.expansion = &expansion{name: name}
		}
		inner.expanding = append(slices.Clip(r.expanding), definition{name, at})
		inner.Params = nil // the definition is outside the flow
		value, err := inner.Placeholders().Data(value)
		return value, true, err
	}
	if slices.ContainsFunc(r.expanding, func(d definition) bool { return d.name == name }) {
		return nil, false, &CycleError{name: name, through: r.expanding[len(r.expanding)-1].name}
	}
	return r.builtin(name)
}

// Env returns what an expression sees, except for the results of steps.
func (r Resolver) Env() expression.Env {
	env := expression.Env{Ctx: r.Ctx, Lookup: r.lookupInExpression, Mask: r.Scope.Secrets.MaskOutput}
	if r.Box != nil {
		env.Files = r.Box.Files(r.Ctx)
	}
	return env
}

func (r Resolver) lookupInExpression(name string) (any, bool, error) {
	switch name {
	case "ports":
		return prefixed{r, "port."}, true, nil
	case "env":
		return prefixed{r, "env."}, true, nil
	}
	value, found, err := r.Lookup(name)
	if !found && err == nil && r.Names.Has(name) {
		err = &variables.UnsetError{Name: name}
	}
	return value, found, err
}

// prefixed shows the variables port.NAME or env.NAME to an expression as the members of one object.
type prefixed struct {
	resolver Resolver
	prefix   string
}

func (p prefixed) Member(name string) (any, bool, error) { return p.resolver.Lookup(p.prefix + name) }
