package reads

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

// Row is what OfRow needs to know about one row.
type Row struct {
	Journey    *catalogue.Journey
	Checkpoint string    // empty if the row starts from an empty box
	Variables  Variables // the row's own; OfRow changes them
	// CheckpointVariables returns a fresh set of the variables that a checkpoint's build starts with.
	CheckpointVariables func() Variables
}

// OfRow returns everything that a row depends on, from its own file to the project's settings.
func OfRow(cat *catalogue.Catalogue, row Row) []Dependency {
	c := &collector{cat: cat, checkpointVariables: row.CheckpointVariables, seenCheckpoints: map[string]bool{}}
	journey := row.Journey
	w := NewWalker(cat, row.Variables, journey.Names, row.Checkpoint)

	c.addPath(cat.Root, journey.Path, "its own file")
	for _, pattern := range w.Expand(journey.Covers...) {
		covered := c.glob(pattern, "it covers ")
		covered.Covers = true
		c.found = append(c.found, covered)
	}
	c.addMentions(w, journey)
	w.Walk(slices.Concat(journey.Setup, journey.Steps, journey.Cleanup), c.addStep)
	for _, assertion := range journey.Assertions {
		if reader, ok := assertion.Check.(assertions.Reader); ok {
			for _, path := range w.Expand(reader.Reads()...) {
				c.addPath(cat.Dir, path, "its golden file")
			}
		}
		c.addMentions(w, assertion)
		c.addMentions(w, assertion.Check)
	}
	c.addCheckpoint(row.Checkpoint)
	c.addMentions(w, &catalogue.Project{CLI: cat.Project.CLI, Env: cat.Project.Env})
	// A journey without covers depends on all of the product, whose sources may lie inside the catalogue.
	if len(journey.Covers) == 0 {
		c.addGlobs(cat.Project.CLI.Inputs, "the product has ")
	}
	c.addPath(cat.Root, "journey.toml", "the project's settings")
	return c.found
}

// collector gathers the dependencies of one row.
type collector struct {
	cat                 *catalogue.Catalogue
	checkpointVariables func() Variables
	seenCheckpoints     map[string]bool
	wholeRepository     bool // mentions count anywhere in the repository, and not only in the catalogue
	found               []Dependency
}

// addPath adds a path that may be relative to dir. If a part of it is Unknown, it adds the folder above that part.
func (c *collector) addPath(dir, path, reason string) {
	if known, _, hasUnknown := strings.Cut(path, Unknown); hasUnknown {
		if known == "" {
			return // A path that starts with a value of the run, such as {project}, is in the box.
		}
		path, _ = filepath.Split(known)
	}
	c.found = append(c.found, Dependency{Path: paths.Resolve(dir, path), Reason: reason})
}

func (c *collector) addGlobs(patterns []string, reasonPrefix string) {
	for _, pattern := range patterns {
		c.found = append(c.found, c.glob(pattern, reasonPrefix))
	}
}

// glob returns the dependency for a pattern that may be relative to the project's root.
func (c *collector) glob(pattern, reasonPrefix string) Dependency {
	pattern = strings.TrimPrefix(pattern, c.cat.Root+"/")
	pattern = strings.ReplaceAll(pattern, Unknown, "**")
	d := splitGlob(c.cat.Root, pattern)
	if !doublestar.ValidatePattern(d.Glob) {
		d.Glob = "**"
	}
	d.Glob = strings.TrimSuffix(d.Glob, ".")
	d.Reason = reasonPrefix + pattern
	return d
}

// splitGlob splits a pattern that may be relative to dir into its fixed folder and the glob below it.
func splitGlob(dir, pattern string) Dependency {
	base, glob := doublestar.SplitPattern(filepath.Clean(pattern))
	return Dependency{Path: paths.Resolve(dir, base), Glob: glob}
}

// addStep is the visitor for Walker.Walk. It never stops the walk.
func (c *collector) addStep(w Walker, step *catalogue.Step) bool {
	c.addFlow(step)
	c.addSources(w, step)
	for _, name := range labSource(w, step) {
		c.addCheckpoint(name)
	}
	c.addStepMentions(w, step)
	return true
}

// addStepMentions adds the files that a step and the checks of its effects name.
func (c *collector) addStepMentions(w Walker, step *catalogue.Step) {
	c.addMentions(w, step)
	c.addMentions(w, step.Kind)
	for _, effect := range step.Effects {
		c.addMentions(w, effect)
	}
}

// labSource returns the checkpoint that a step forks a lab from, or nothing.
func labSource(w Walker, step *catalogue.Step) []string {
	lab, ok := step.Kind.(interface{ ForksFrom() string })
	if !ok || lab.ForksFrom() == "" {
		return nil
	}
	return w.Expand(lab.ForksFrom())
}

// addFlow adds the file of the flow that a step calls, if it calls one.
func (c *collector) addFlow(step *catalogue.Step) {
	if caller, ok := step.Kind.(steps.FlowCaller); ok {
		name, _ := caller.Calls()
		if flow := c.cat.Flows[name]; flow != nil {
			c.addPath(c.cat.Root, flow.Path, "its flow")
		}
	}
}

// addMentions adds the files of the catalogue that the strings of a struct name, as a
// script does with {catalogue}/fixtures/a.json.
func (c *collector) addMentions(w Walker, structPointer any) {
	dirs := []string{c.cat.Dir}
	if c.wholeRepository {
		dirs = append(dirs, c.cat.Root)
	}
	for field := range variables.Fields(structPointer) {
		if field.As == "expr" {
			c.addExpressionPaths(w, field.Text, dirs)
		}
		hasPlaceholder := strings.Contains(field.Text, "{")
		// Covers are added as globs, and a value of the matrix counts only where a row uses it.
		addedElsewhere := strings.HasPrefix(field.Key, "covers") || strings.HasPrefix(field.Key, "matrix")
		if !hasPlaceholder || addedElsewhere {
			continue
		}
		for _, text := range w.Expand(field.Text) {
			for _, dir := range dirs {
				for _, path := range mentionedPaths(text, dir) {
					c.addPath(dir, "./"+path, "the row names it")
				}
			}
		}
	}
}

// addExpressionPaths adds the files below dirs that an expression reads, as with read(catalogue + "/a.json").
func (c *collector) addExpressionPaths(w Walker, source string, dirs []string) {
	program, err := c.cat.Expressions.Compile(source)
	if err != nil {
		return
	}
	variable := func(name string) string {
		value, _, _ := w.placeholders().Lookup(name) // This lookup never fails.
		return variables.Format(value)
	}
	for _, text := range program.Paths(variable, Unknown) {
		for _, dir := range dirs {
			path, isBelow := strings.CutPrefix(text, dir)
			if !isBelow || !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, Unknown) {
				continue
			}
			if wildcard := strings.IndexAny(path, "*?[{"); wildcard >= 0 {
				path = path[:wildcard] + Unknown
			}
			c.addPath(dir, "./"+path, "an expression reads it")
		}
	}
}

// Characters that end a path in a script.
const (
	wordSeparators = " \t\n\"';:|&<>()"
	shellExpanders = "$*?["
)

// mentionedPaths returns the paths below dir that text contains, relative to dir. From the
// first character that a shell would expand, the rest of a path is Unknown. A file that
// output is redirected to is left out.
func mentionedPaths(text, dir string) []string {
	// A script may quote only the folder, as in "{catalogue}"/a.json.
	text = strings.NewReplacer(`"/`, "/", "'/", "/").Replace(text)
	var found []string
	parts := strings.Split(text, dir)
	for i, rest := range parts[1:] {
		path, isBelow := strings.CutPrefix(rest, "/")
		isOtherName := !isBelow && rest != "" && !strings.Contains(wordSeparators, rest[:1])
		if isOtherName || strings.HasSuffix(strings.TrimRight(parts[i], " \"'"), ">") {
			continue
		}
		end := strings.IndexAny(path, wordSeparators+shellExpanders)
		switch {
		case end < 0:
			found = append(found, path)
		case strings.Contains(shellExpanders, path[end:end+1]):
			found = append(found, path[:end]+Unknown)
		default:
			found = append(found, path[:end])
		}
	}
	return found
}

// addCheckpoint adds what a checkpoint depends on, and then what its ancestors do.
func (c *collector) addCheckpoint(name string) {
	for _, cp := range slices.Backward(c.cat.Chain(name)) {
		if c.seenCheckpoints[cp.Name] {
			return
		}
		c.seenCheckpoints[cp.Name] = true
		c.addPath(c.cat.Root, cp.Path, "its checkpoint")
		if cp.Capture != "" {
			c.addPath(c.cat.Dir, filepath.Join("captures", cp.Capture), "the capture of "+cp.Name)
		}
		own := OfCheckpoint(c.cat, cp, c.checkpointVariables())
		c.found = slices.Concat(c.found, own.Inputs, own.Flows, own.Named, own.Mentioned)
		for _, lab := range own.Labs {
			c.addCheckpoint(lab)
		}
	}
}
