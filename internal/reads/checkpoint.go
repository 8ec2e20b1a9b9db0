package reads

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

// What this file returns goes into cache keys. A change to it makes users rebuild their checkpoints.

// maxExpansions is how many placeholders of one path are replaced. Variables may name each other in a circle.
const maxExpansions = 6

var (
	placeholderPattern = lazy.Regexp(`\{([\w.]+)\}`)
	boxPathPattern     = lazy.Regexp(`^\{(project|home|tmp|box_root|stage)\}`)
)

// OfInput returns the dependency for one pattern of a checkpoint's inputs.
func OfInput(cat *catalogue.Catalogue, pattern string) Dependency {
	return splitGlob(cat.Root, replaceRoots(cat, pattern))
}

// OfCheckpointSteps returns the host's files that a checkpoint's own steps, audit and flows
// may read. The files need not exist. home is the folder that ~ stands for.
func OfCheckpointSteps(cat *catalogue.Catalogue, cp *catalogue.Checkpoint, home string) []Dependency {
	expander := pathExpander{cat: cat, values: possibleValues(cat, cp)}
	var found []Dependency
	for step := range cat.Walk(cp.Steps, cp.Audit) {
		for _, written := range hostPaths(step, home) {
			for _, path := range expander.expand(written, maxExpansions) {
				found = append(found, Dependency{Path: path})
			}
		}
	}
	return found
}

// hostPaths returns the paths that a step reads on the host, with their placeholders.
// A sensitive file is left out, because not even its digest may be stored.
func hostPaths(step *catalogue.Step, home string) []string {
	reader, ok := step.Kind.(steps.Reader)
	if !ok {
		return nil
	}
	found := slices.Clone(reader.Reads())
	if step.Sensitive {
		return found
	}
	for field := range variables.Fields(step.Kind) {
		path, onHost := strings.CutPrefix(field.Text, "host:")
		if !onHost {
			continue
		}
		if rest, inHome := strings.CutPrefix(path, "~"); inHome {
			path = home + rest
		}
		found = append(found, path)
	}
	return found
}

// possibleValues returns every text that each variable can have while a checkpoint is built.
// A variable that a step saves has no entry, because only the build knows its value.
func possibleValues(cat *catalogue.Catalogue, cp *catalogue.Checkpoint) map[string][]string {
	possible := map[string][]string{}
	for name, value := range cat.Project.Vars {
		possible[name] = []string{variables.Format(value)}
	}
	for step := range cat.Walk(cp.Steps, cp.Audit) {
		caller, ok := step.Kind.(steps.FlowCaller)
		if !ok {
			continue
		}
		_, with := caller.Calls()
		for name, value := range with {
			// A parameter that only passes on the variable of the same name adds no value.
			if text := variables.Format(value); text != "{"+name+"}" {
				possible[name] = append(possible[name], text)
			}
		}
	}
	for _, name := range savedByChain(cat, cp.Name) {
		delete(possible, name)
	}
	return possible
}

// pathExpander turns a path with placeholders into all the paths that it may stand for.
type pathExpander struct {
	cat    *catalogue.Catalogue
	values map[string][]string // from possibleValues
}

// expand replaces the first placeholder of path with each of its values, and then does the
// same for the results, at most limit times over. It returns absolute paths.
func (e pathExpander) expand(path string, limit int) []string {
	if boxPathPattern().MatchString(path) {
		return nil
	}
	for _, match := range placeholderPattern().FindAllStringSubmatchIndex(path, -1) {
		name := path[match[2]:match[3]]
		if name == "repo_root" || name == "catalogue" {
			continue
		}
		before, after := path[:match[0]], path[match[1]:]
		if len(e.values[name]) == 0 || limit == 0 {
			return e.enclosingFolder(before)
		}
		var expanded []string
		for _, value := range e.values[name] {
			expanded = append(expanded, e.expand(before+value+after, limit-1)...)
		}
		return expanded
	}
	return []string{e.absolute(path)}
}

// enclosingFolder returns the folder that holds every path that starts with prefix. It
// returns nothing for a folder outside the repository, which could be the whole machine.
func (e pathExpander) enclosingFolder(prefix string) []string {
	dir, _ := filepath.Split(prefix)
	dir = e.absolute(dir)
	for _, root := range []string{e.cat.Root, e.cat.Dir} {
		if strings.HasPrefix(dir+"/", root+"/") {
			return []string{dir}
		}
	}
	return nil
}

func (e pathExpander) absolute(path string) string {
	return paths.Resolve(e.cat.Dir, replaceRoots(e.cat, path))
}

// replaceRoots replaces the two placeholders whose values are the same in every build.
func replaceRoots(cat *catalogue.Catalogue, text string) string {
	return strings.NewReplacer("{repo_root}", cat.Root, "{catalogue}", cat.Dir).Replace(text)
}
