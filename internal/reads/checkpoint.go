package reads

import (
	"os"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

// inBox is the Unknown of a folder of the box. Unlike a saved value, it cannot lead into the repository.
const inBox = Unknown + "box"

// Checkpoint is what the build of one checkpoint may read on the host. The files need not exist.
type Checkpoint struct {
	// Inputs are the patterns of its inputs key.
	Inputs []Dependency
	// Named are the files that steps such as copy read themselves.
	Named []Dependency
	// Mentioned are the repository's files that a script, an argument or a variable names.
	Mentioned []Dependency
	// Flows are the files of the flows that it calls.
	Flows []Dependency
	// Labs are the checkpoints that its labs are forked from.
	Labs []string
	// Unknowable are the host's paths, as they are written, that only the build can work out.
	Unknowable []string
}

// OfCheckpoint returns what a checkpoint's own steps, audit and flows may read, without its parent's.
// vars are the variables that a build starts with, and are changed. No condition is evaluated,
// because a file that is missed would leave a stale cache.
func OfCheckpoint(cat *catalogue.Catalogue, cp *catalogue.Checkpoint, vars Variables) Checkpoint {
	w := NewWalker(cat, vars, cp.Names, cp.Name)
	w.everyStep = true
	for _, name := range []string{"project", "home", "tmp", "box_root", "stage"} {
		vars.Save(name, inBox)
	}
	var found Checkpoint
	inputs, named, flows := &collector{cat: cat}, &collector{cat: cat}, &collector{cat: cat}
	mentioned := &collector{cat: cat, wholeRepository: true}

	inputs.addGlobs(w.Expand(cp.Inputs...), cp.Name+" reads ")
	mentioned.addMentions(w, &catalogue.Project{Env: cat.Project.Env})
	w.Walk(slices.Concat(cp.Steps, cp.Audit), func(w Walker, step *catalogue.Step) bool {
		flows.addFlow(step)
		found.Labs = append(found.Labs, labSource(w, step)...)
		found.Unknowable = append(found.Unknowable, named.addSources(w, step)...)
		mentioned.addStepMentions(w, step)
		return true
	})
	found.Inputs, found.Named, found.Mentioned, found.Flows = inputs.found, named.found, mentioned.found, flows.found
	return found
}

// addSources adds the files that a step reads on the host. It returns the host: paths that it cannot work out.
// A sensitive file of the host is left out, because not even its digest may be stored.
func (c *collector) addSources(w Walker, step *catalogue.Step) (unknowable []string) {
	reader, ok := step.Kind.(steps.Reader)
	if !ok {
		return nil
	}
	for _, path := range w.Expand(reader.Reads()...) {
		if w.everyStep && strings.HasPrefix(path, Unknown) && !strings.HasPrefix(path, inBox) {
			path = "./" + path // A saved value may name any file of the catalogue.
		}
		c.addIfBounded(path)
	}
	for field := range variables.Fields(step.Kind) {
		written, onHost := strings.CutPrefix(field.Text, "host:")
		if !onHost || step.Sensitive {
			continue
		}
		path := strings.Join(w.Expand(written), "")
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
			home, _ := os.UserHomeDir() // If there is none, the step reports that.
			path = home + "/" + rest
		}
		if !c.addIfBounded(path) && !strings.HasPrefix(path, inBox) {
			unknowable = append(unknowable, field.Text)
		}
	}
	return unknowable
}

// addIfBounded adds a path, and reports whether it did. One with an Unknown part stands for
// a whole folder, so it is added only inside the repository: elsewhere it could be the whole machine.
func (c *collector) addIfBounded(path string) bool {
	if known, _, hasUnknown := strings.Cut(path, Unknown); hasUnknown {
		folder := paths.Resolve(c.cat.Dir, known)
		if known == "" || !paths.Contains(c.cat.Root, folder) && !paths.Contains(c.cat.Dir, folder) {
			return false
		}
	}
	c.addPath(c.cat.Dir, path, "a step reads it")
	return true
}

// OfCommand returns the repository's files and folders that the arguments of a command name.
func OfCommand(cat *catalogue.Catalogue, argv []string) []Dependency {
	c := &collector{cat: cat}
	for _, arg := range argv {
		if at := strings.Index(arg+"/", cat.Root+"/"); at >= 0 {
			c.addPath(cat.Root, arg[at:], "the product has it")
		}
	}
	return c.found
}
