package scope

import (
	"fmt"
	"maps"

	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/variables"
)

// The layers of a scope. Later ones override earlier ones.
const (
	projectLayer    = iota // [vars] in journey.toml
	checkpointLayer        // saved by the checkpoint's steps
	journeyLayer           // [vars] in the journey
	matrixLayer
	flagLayer  // --var
	savedLayer // saved by the row's steps
	layerCount
)

// layer is one source of variables.
type layer struct {
	values map[string]any
	// hasPlaceholders is true for values written in a file, which may name other variables.
	hasPlaceholders bool
}

// Scope is the variables of one row, checkpoint or scenario.
type Scope struct {
	// SeesSecrets is true if {env.NAME} may be one of the declared secrets.
	SeesSecrets bool
	// Secrets are the declared ones, and those that this scope and its checkpoints have saved.
	Secrets *secrets.Set

	project *Project
	layers  [layerCount]layer
	nonce   string
}

// HasNonce reports whether {nonce} has a value, which it has everywhere except in a checkpoint.
func (s *Scope) HasNonce() bool { return s.nonce != "" }

// SetCheckpointValues sets the variables that the box's checkpoint saved.
func (s *Scope) SetCheckpointValues(values map[string]any) {
	s.layers[checkpointLayer].values = values
}

// ApplyOverrides converts each --var to the type of the variable that it overrides.
// Call it again after SetCheckpointValues, which may bring that variable.
func (s *Scope) ApplyOverrides() error {
	if len(s.project.Overrides) == 0 || !s.HasNonce() {
		return nil
	}
	typed := map[string]any{}
	for name, text := range s.project.Overrides {
		var overridden any = ""
		for _, l := range s.layers[:flagLayer] {
			if value, found := l.values[name]; found {
				overridden = value
			}
		}
		value, err := variables.ParseAs(text, overridden)
		if err != nil {
			return fmt.Errorf("--var %s: %w", name, err)
		}
		typed[name] = value
	}
	s.layers[flagLayer].values = typed
	return nil
}

// Save sets a variable, overriding every other source.
func (s *Scope) Save(name string, value any) {
	if s.layers[savedLayer].values == nil {
		s.layers[savedLayer].values = map[string]any{}
	}
	s.layers[savedLayer].values[name] = value
}

// Saved returns the variables that were set with Save. The caller must not change them.
func (s *Scope) Saved() map[string]any { return s.layers[savedLayer].values }

// Persistent returns the variables to store with a snapshot or a kept box: all that its
// checkpoint and its steps saved, except built-in ones such as a service's pid.
func (s *Scope) Persistent() map[string]any {
	all := map[string]any{}
	maps.Copy(all, s.layers[checkpointLayer].values)
	maps.Copy(all, s.layers[savedLayer].values)
	maps.DeleteFunc(all, func(name string, _ any) bool { return variables.Reserved(name) })
	return all
}

// Placeholders returns the scope's placeholders as a file sees them before there is a box.
func (s *Scope) Placeholders(names *variables.Names, params map[string]any) variables.Scope {
	return Resolver{Scope: s, Names: names, Params: params}.Placeholders()
}

// Env returns what an expression of a file sees before there is a box.
func (s *Scope) Env(names *variables.Names, params map[string]any) expression.Env {
	return Resolver{Scope: s, Names: names, Params: params}.Env()
}
