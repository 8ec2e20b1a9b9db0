package plan

import (
	"fmt"
	"maps"
	"runtime"
	"slices"

	"github.com/journey/journey/engine/internal/scope"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/values"
)

// where returns the rows for which an expression is true. A name that a row
// lacks is nil for that row, and a name that every row lacks is an error.
func (p Planner) where(rows []*Row, source string) ([]*Row, error) {
	program, err := p.Project.Catalogue.Expressions.Compile(source)
	if err != nil {
		return nil, err
	}
	var kept []*Row
	known := map[string]bool{}
	for _, row := range rows {
		vars, err := p.Project.ForRow(row.Journey, row.Params)
		if err != nil {
			return nil, err
		}
		env := p.filterEnv(row, vars)
		lacksName := false
		for _, name := range program.Names() {
			if _, found, _ := env.Lookup(name); found {
				known[name] = true
			} else {
				env = env.With(name, nil)
				lacksName = true
			}
		}
		matches, err := program.Matches(env)
		if err != nil && !lacksName {
			return nil, fmt.Errorf("for %s: %w", row.ID, err)
		}
		if matches {
			kept = append(kept, row)
		}
	}
	for _, name := range program.Names() {
		if !known[name] && len(rows) > 0 {
			return nil, fmt.Errorf("no row has %q%s", name, suggest.Hint(name, p.filterNames(rows)))
		}
	}
	return kept, nil
}

// filterNames returns names that a filter can use, as suggestions for a mistyped one.
func (p Planner) filterNames(rows []*Row) []string {
	names := slices.Collect(maps.Keys(p.attributes(rows[0])))
	for _, row := range rows {
		names = slices.AppendSeq(names, maps.Keys(row.Params))
	}
	return names
}

// attributes returns what a filter sees of a row, beside its variables.
func (p Planner) attributes(row *Row) map[string]any {
	j := row.Journey
	list := func(texts []string) any {
		members, _ := values.Normalize(texts) // a list of strings always converts
		return members
	}
	return map[string]any{
		"journey":      j.Name,
		"name":         j.Name,
		"checkpoint":   row.CheckpointName,
		"lane":         j.Lane,
		"ci_lane":      j.CILane,
		"tier":         int64(j.Tier),
		"tier_label":   j.TierLabel,
		"persona":      j.Persona,
		"manual":       j.Manual,
		"tags":         list(j.Tags),
		"trajectories": list(j.Trajectories),
		"params":       row.Params,
		"driver":       p.Driver,
		"os":           runtime.GOOS,
	}
}

// filterEnv returns what --where and the `when` of [[declared]] see. A variable overrides an attribute.
func (p Planner) filterEnv(row *Row, vars *scope.Scope) expression.Env {
	attributes := p.attributes(row)
	resolver := scope.Resolver{Scope: vars, Names: row.Journey.Names}
	return expression.Env{Lookup: func(name string) (any, bool, error) {
		if value, found, err := resolver.Lookup(name); found || err != nil {
			return value, found, err
		}
		if value, found := attributes[name]; found {
			return value, true, nil
		}
		return resolver.Env().Lookup(name)
	}}
}
