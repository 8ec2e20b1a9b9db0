// Package scope resolves the variables that placeholders and expressions name.
//
// A Project holds what all of a command's scopes share: the catalogue, --var, and the
// host's environment variables that are let in. A Scope holds the variables of one row,
// checkpoint or scenario, in layers. A Resolver looks a name up in a Scope as one file
// sees it from one box, which adds a flow's parameters and the built-in variables.
package scope

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/variables"
)

// Project is the sources of variables that are the same for every row.
type Project struct {
	Catalogue *catalogue.Catalogue
	// Overrides are the values of --var, as they were typed.
	Overrides map[string]string
	// PassedEnv is the host's variables that pass_env lets in.
	PassedEnv map[string]string
	// SecretEnv is the secrets that journey.toml declares and the host has.
	SecretEnv map[string]string
	// Secrets is every value to mask in what is shown or stored. It starts as SecretEnv, and grows as the
	// sensitive steps of any row save values. So no check may depend on it: those use Scope.Secrets.
	Secrets *secrets.Set
	// CheckpointSecrets is SecretEnv and what checkpoints have saved: the values that no cached snapshot may hold.
	CheckpointSecrets *secrets.Set

	declared     *secrets.Set // SecretEnv
	byCheckpoint sync.Map     // the *secrets.Set of each checkpoint that this command built
}

// NewProject picks from environ, which is in the form of os.Environ, what the catalogue lets in.
func NewProject(cat *catalogue.Catalogue, overrides map[string]string, environ []string) *Project {
	p := &Project{
		Catalogue: cat,
		Overrides: overrides,
		PassedEnv: map[string]string{},
		SecretEnv: map[string]string{},
		Secrets:   secrets.NewSet(),
	}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case matchesAny(cat.Project.Secrets, name):
			if value != "" { // CI systems set an empty variable where a secret is withheld
				p.SecretEnv[name] = value
				p.Secrets.Add(name, value)
			}
		case matchesAny(cat.Project.PassEnv, name):
			p.PassedEnv[name] = value
		}
	}
	p.passToolFolders(environ)
	p.declared, p.CheckpointSecrets = p.Secrets.Clone(), p.Secrets.Clone()
	return p
}

// toolFolders are the variables that tell a tool where its settings are, with their defaults under the user's home.
var toolFolders = map[string]string{"DOCKER_CONFIG": ".docker", "LIMA_HOME": ".lima"}

// passToolFolders gives a default to each of toolFolders that pass_env names and the host leaves unset.
// In a box the tool would look under the box's home, and miss the user's Docker context or Lima machines.
func (p *Project) passToolFolders(environ []string) {
	at := slices.IndexFunc(environ, func(entry string) bool { return strings.HasPrefix(entry, "HOME=/") })
	if at < 0 {
		return
	}
	for name, folder := range toolFolders {
		if p.PassedEnv[name] == "" && slices.Contains(p.Catalogue.Project.PassEnv, name) {
			p.PassedEnv[name] = path.Join(strings.TrimPrefix(environ[at], "HOME="), folder)
		}
	}
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // the catalogue has refused a malformed pattern
		return ok
	})
}

// Base returns a scope with only the project's [vars]. It has no nonce and ignores --var,
// as the scope of a checkpoint must, since a cached state cannot depend on either.
func (p *Project) Base() *Scope {
	s := &Scope{project: p, Secrets: p.declared.Clone()}
	s.layers[projectLayer] = layer{values: p.Catalogue.Project.Vars, hasPlaceholders: true}
	return s
}

// ForCommand returns the scope of a command that a person runs in a box.
func (p *Project) ForCommand() *Scope {
	s := p.Base()
	s.nonce = box.NewID()
	return s
}

// ForRow returns the scope of a journey with one set of matrix values.
// It returns an error if a --var does not fit the type of the variable that it overrides.
func (p *Project) ForRow(j *catalogue.Journey, params map[string]any) (*Scope, error) {
	s := p.Base()
	s.nonce = box.NewID() + box.NewID()[:4]
	s.SeesSecrets = true
	s.layers[journeyLayer] = layer{values: j.Vars, hasPlaceholders: true}
	s.layers[matrixLayer] = layer{values: params, hasPlaceholders: true}
	return s, s.ApplyOverrides()
}

// Placeholders returns the placeholders of journey.toml's keys that are read on the host, such as [cli].
func (p *Project) Placeholders(stage string) variables.Scope {
	return Resolver{Scope: p.Base(), Names: p.Catalogue.Names, Stage: stage}.Placeholders()
}
