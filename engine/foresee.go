package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/lang/values"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

// unforeseen stands for a value that only a run can know. No argument or path can hold it.
const unforeseen = "\x00"

// foresight follows a row's steps without running them.
type foresight struct {
	view
	followed map[string]bool // calls of flows, with their params
}

// foresee gives the view of a row before its first step.
func (s *Session) foresee(row *Row) foresight {
	v, _ := s.rowScope(row.journey, row.params) // Plan has refused a --var of the wrong type
	saved := map[string]any{}
	for _, cp := range s.cat.Chain(row.base) {
		for step := range s.cat.Walk(cp.Steps, cp.Audit) {
			for name := range step.Save {
				saved[name] = unforeseen
			}
		}
	}
	v.layers[checkpointLayer].values = saved
	return newForesight(v, row.journey.Names)
}

func newForesight(v *scope, names *variables.Names) foresight {
	for _, name := range []string{"project", "home", "tmp", "box_root", "box_id", "stage", "nonce", "port"} {
		v.save(name, unforeseen)
	}
	return foresight{view{scope: v, names: names}, map[string]bool{}}
}

// lenient gives placeholders that never lack a value.
func (f foresight) lenient() variables.Scope {
	scope := f.placeholders()
	scope.Lookup = func(name string) (any, bool, error) {
		if value, found, err := f.lookup(name); found && err == nil {
			return value, true, nil
		}
		return unforeseen, true, nil
	}
	return scope
}

func (f foresight) expand(list ...string) (out []string) {
	for _, written := range list {
		words, err := f.lenient().Argv([]string{written})
		if err != nil {
			words = []string{unforeseen}
		}
		out = append(out, words...)
	}
	return out
}

// never says that a condition is false whatever the run does.
func (f foresight) never(condition string) bool {
	if condition == "" {
		return false
	}
	program, err := f.s.cat.Expressions.Compile(condition)
	if err != nil || slices.ContainsFunc(program.Names(), func(name string) bool {
		value, found, err := f.lookup(name)
		return !found || err != nil || strings.Contains(values.JSON(value), `\u0000`)
	}) {
		return false
	}
	value, err := program.Value(f.env())
	holds, isBool := value.(bool)
	return err == nil && isBool && !holds
}

// walk visits the steps that may run, with their effects' reads and the steps of their flows, until visit says false.
func (f foresight) walk(list []*catalogue.Step, visit func(foresight, *catalogue.Step) bool) bool {
	for _, step := range list {
		if f.never(step.If) {
			continue
		}
		for _, effect := range step.Effects {
			f.walk([]*catalogue.Step{effect.Read}, visit)
		}
		if caller, ok := step.Kind.(steps.FlowCaller); ok {
			if flow, inner := f.enter(caller); flow != nil && !inner.walk(flow.Steps, visit) {
				return false
			}
		}
		if !visit(f, step) {
			return false
		}
		for name := range step.Save {
			f.save(name, unforeseen)
		}
	}
	return true
}

// enter gives a flow and the view inside it, or no flow where that same call has been followed.
func (f foresight) enter(caller steps.FlowCaller) (*catalogue.Flow, foresight) {
	name, with := caller.Calls()
	params := map[string]any{}
	maps.Copy(params, f.params)
	for param, written := range with {
		var err error
		if params[param], err = f.lenient().Data(written); err != nil {
			params[param] = unforeseen
		}
	}
	flow, call := f.s.cat.Flows[name], name+values.JSON(params)
	if flow == nil || f.followed[call] {
		return nil, f
	}
	f.followed[call], f.names, f.params = true, flow.Names, params
	return flow, f
}
