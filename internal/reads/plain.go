package reads

import (
	"maps"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/variables"
)

// plainVariables is a Variables whose values hold no placeholders.
type plainVariables map[string]any

// ProjectVariables returns the variables that the catalogue alone gives, for a caller
// that has no run. A value that is made from other variables is Unknown.
func ProjectVariables(cat *catalogue.Catalogue) Variables {
	vars := plainVariables{"repo_root": cat.Root, "catalogue": cat.Dir}
	for name, value := range cat.Project.Vars {
		if !strings.Contains(variables.Format(value), "{") {
			vars[name] = value
		}
	}
	return vars
}

func (v plainVariables) Save(name string, value any) { v[name] = value }

func (v plainVariables) SetCheckpointValues(values map[string]any) { maps.Copy(v, values) }

func (v plainVariables) Placeholders(names *variables.Names, params map[string]any) variables.Scope {
	return variables.Scope{Known: names, Lookup: v.lookup(params)}
}

func (v plainVariables) Env(_ *variables.Names, params map[string]any) expression.Env {
	return expression.Env{Lookup: v.lookup(params)}
}

func (v plainVariables) lookup(params map[string]any) func(string) (any, bool, error) {
	return func(name string) (any, bool, error) {
		value, found := params[name]
		if !found {
			value, found = v[name]
		}
		return value, found, nil
	}
}
