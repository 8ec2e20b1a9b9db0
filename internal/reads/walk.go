package reads

import (
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/values"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

// Unknown stands for a value that only a run can know. No real argument or path can contain it.
const Unknown = "\x00"

// unknownInJSON is how Unknown looks inside a value that is written as JSON.
const unknownInJSON = `\u0000`

// Variables is the variables of one row or checkpoint, before it has a box.
type Variables interface {
	// Save sets a variable, overriding every other source.
	Save(name string, value any)
	// SetCheckpointValues sets the variables that the row's checkpoint saved.
	SetCheckpointValues(values map[string]any)
	// Placeholders returns the variables as a file with these names sees them. In a flow, params are its parameters.
	Placeholders(names *variables.Names, params map[string]any) variables.Scope
	// Env returns the same variables as an expression sees them.
	Env(names *variables.Names, params map[string]any) expression.Env
}

// Walker follows steps without running them. One value stands for one file: the
// journey or checkpoint at the top, or one call of a flow.
type Walker struct {
	catalogue *catalogue.Catalogue
	vars      Variables
	names     *variables.Names // the variables that the current file may name
	params    map[string]any   // the parameters of the current flow
	followed  map[string]bool  // the calls already walked, by flow and parameters
	everyStep bool             // conditions are not evaluated
}

// NewWalker returns a Walker for a file that may use names and starts from the named
// checkpoint, or from an empty box if that is "". The Walker changes vars, so they
// must not be used for a real run afterwards.
func NewWalker(cat *catalogue.Catalogue, vars Variables, names *variables.Names, checkpoint string) Walker {
	saved := map[string]any{}
	for _, name := range savedByChain(cat, checkpoint) {
		saved[name] = Unknown
	}
	vars.SetCheckpointValues(saved)
	for _, name := range []string{"project", "home", "tmp", "box_root", "box_id", "stage", "nonce", "port"} {
		vars.Save(name, Unknown)
	}
	return Walker{catalogue: cat, vars: vars, names: names, followed: map[string]bool{}}
}

// savedByChain returns the names of the variables that a checkpoint and its ancestors save.
func savedByChain(cat *catalogue.Catalogue, checkpoint string) []string {
	var names []string
	for _, cp := range cat.Chain(checkpoint) {
		for step := range cat.Walk(cp.Steps, cp.Audit) {
			names = slices.AppendSeq(names, maps.Keys(step.Save))
		}
	}
	return names
}

// Walk calls visit for each step that may run, with the Walker of the file that the step
// is in. The reads of a step's effects and the steps of the flow that it calls come
// before the step itself. Walk stops when visit returns false, and reports whether it
// reached the end of the list.
func (w Walker) Walk(list []*catalogue.Step, visit func(Walker, *catalogue.Step) bool) bool {
	for _, step := range list {
		if !w.everyStep && w.isAlwaysFalse(step.If) {
			continue
		}
		for _, effect := range step.Effects {
			w.Walk([]*catalogue.Step{effect.Read}, visit)
		}
		if caller, ok := step.Kind.(steps.FlowCaller); ok && !w.walkFlow(caller, visit) {
			return false
		}
		if !visit(w, step) {
			return false
		}
		for name := range step.Save {
			w.vars.Save(name, Unknown)
		}
	}
	return true
}

// walkFlow walks the flow that caller runs, unless it has been walked with the same parameters.
func (w Walker) walkFlow(caller steps.FlowCaller, visit func(Walker, *catalogue.Step) bool) bool {
	name, with := caller.Calls()
	params := map[string]any{}
	maps.Copy(params, w.params)
	for param, written := range with {
		value, err := w.placeholders().Data(written)
		if err != nil {
			value = Unknown
		}
		params[param] = value
	}
	flow := w.catalogue.Flows[name]
	call := name + values.JSON(params)
	if flow == nil || w.followed[call] {
		return true
	}
	w.followed[call] = true
	inner := w
	inner.names = flow.Names
	inner.params = params
	return inner.Walk(flow.Steps, visit)
}

// Expand replaces the placeholders of each text. A placeholder that has no value yet
// becomes Unknown, and a text that is only the placeholder of a list becomes its members.
func (w Walker) Expand(texts ...string) []string {
	var expanded []string
	for _, text := range texts {
		words, err := w.placeholders().Argv([]string{text})
		if err != nil {
			words = []string{Unknown}
		}
		expanded = append(expanded, words...)
	}
	return expanded
}

// placeholders returns a scope in which a variable that has no value is Unknown.
func (w Walker) placeholders() variables.Scope {
	scope := w.vars.Placeholders(w.names, w.params)
	lookup := scope.Lookup
	scope.Lookup = func(name string) (any, bool, error) {
		value, found, err := lookup(name)
		if !found || err != nil {
			value = Unknown
		}
		return value, true, nil
	}
	return scope
}

// isAlwaysFalse reports whether a step's condition is false whatever happens in the run.
func (w Walker) isAlwaysFalse(condition string) bool {
	if condition == "" {
		return false
	}
	program, err := w.catalogue.Expressions.Compile(condition)
	if err != nil || slices.ContainsFunc(program.Names(), w.isUnknown) {
		return false
	}
	value, err := program.Value(w.vars.Env(w.names, w.params))
	holds, isBool := value.(bool)
	return err == nil && isBool && !holds
}

// isUnknown reports whether only a run can know the variable's value, or a part of it.
func (w Walker) isUnknown(name string) bool {
	value, _, _ := w.placeholders().Lookup(name) // This lookup never fails.
	return strings.Contains(values.JSON(value), unknownInJSON)
}
