package scope

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/variables"
)

// Box is what the built-in variables need of an open box.
type Box interface {
	// Paths returns the box's id and folders.
	Paths() box.Paths
	// SearchPath returns the PATH of the machine that the box is on.
	SearchPath() string
	// Port returns the port of that name, and reserves it the first time. {port} has the empty name.
	Port(ctx context.Context, name string) (int, error)
	// Ports returns the ports that have been reserved, by name.
	Ports() map[string]int
	// Files returns the box's files.
	Files(ctx context.Context) box.Files
	// Remote reports whether the box cannot see the host's files.
	Remote() bool
	// EnsureRepo makes sure that the working tree is at the box's {repo_root}.
	EnsureRepo(ctx context.Context) error
}

func (r Resolver) builtin(name string) (any, bool, error) {
	if variable, found := strings.CutPrefix(name, "env."); found {
		return r.hostVariable(variable)
	}
	if r.Box != nil {
		if port, isPort := portName(name); isPort {
			number, err := r.Box.Port(r.Ctx, port)
			return int64(number), true, err
		}
		if isInRepo(name) {
			if err := r.Box.EnsureRepo(r.Ctx); err != nil {
				return nil, false, err
			}
		}
	}
	value := r.builtinText(name)
	return value, value != "", nil
}

// portName returns "" for {port} and NAME for {port.NAME}.
func portName(variable string) (name string, isPort bool) {
	if variable == "port" {
		return "", true
	}
	return strings.CutPrefix(variable, "port.")
}

func isInRepo(variable string) bool { return variable == "repo_root" || variable == "catalogue" }

// builtinText returns the value of a built-in variable that is a string, or "" if it has none here.
func (r Resolver) builtinText(name string) string {
	cat := r.Scope.project.Catalogue
	dirs := box.Paths{Stage: r.Stage, RepoRoot: cat.Root}
	if r.Box != nil {
		dirs = r.Box.Paths()
	}
	switch name {
	case "project":
		return dirs.Project
	case "home":
		return dirs.Home
	case "tmp":
		return dirs.Tmp
	case "box_root":
		return dirs.Root
	case "box_id":
		return dirs.ID
	case "repo_root":
		return dirs.RepoRoot
	case "catalogue":
		if rest, inside := paths.Below(cat.Root, cat.Dir); inside {
			return paths.Resolve(dirs.RepoRoot, rest)
		}
		return cat.Dir
	case "stage":
		return dirs.Stage
	case "nonce":
		return r.Scope.nonce
	}
	return ""
}

// hostVariable returns the value of {env.NAME}.
func (r Resolver) hostVariable(name string) (any, bool, error) {
	project := r.Scope.project
	secret, isSet := project.SecretEnv[name]
	isSecret := isSet || slices.Contains(project.Catalogue.Project.Secrets, name)
	switch {
	case isSecret && !r.Scope.SeesSecrets:
		return nil, false, &SecretError{name: name, withheld: true}
	case isSet:
		return secret, true, nil
	case isSecret:
		return nil, false, &SecretError{name: name}
	case name == "PATH" && r.Box != nil:
		return r.Box.SearchPath(), true, nil
	case name == "PATH":
		return box.BasePath(), true, nil
	}
	value, found := project.PassedEnv[name]
	return value, found, nil
}

// Volatile returns the built-in values that may differ between two runs of a row, by variable name.
// It reserves no port and uploads nothing. The resolver must have a box.
func (r Resolver) Volatile() map[string]string {
	all := map[string]string{}
	for _, variable := range variables.Builtins() {
		if value := r.builtinText(variable.Name); value != "" {
			all[variable.Name] = value
		}
	}
	if r.Box.Remote() {
		delete(all, "catalogue") // it is there only after an upload, and {repo_root} covers it
	}
	for name, port := range r.Box.Ports() {
		variable := "port"
		if name != "" {
			variable += "." + name
		}
		all[variable] = fmt.Sprint(port)
	}
	return all
}
