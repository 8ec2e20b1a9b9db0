package changed

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/authoring/inventory"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/reads"
)

// keepAffected returns the rows that the changes can affect, and sets Changed in each to the reason.
func keepAffected(s *run.Session, rows []*plan.Row, changes []change) []*plan.Row {
	set := newChangeSet(s, changes)
	var kept []*plan.Row
	for _, row := range rows {
		row.Changed = set.whyAffected(row)
		if row.Changed != "" {
			kept = append(kept, row)
		}
	}
	return kept
}

// changeSet is the changed files, grouped by how they can affect a row.
type changeSet struct {
	session *run.Session
	root    string // the project's root, with symlinks resolved

	all         []change
	outside     []change // those that are not the catalogue's, and so may be the product's
	unnamed     []change // those of the catalogue that no row names, and that any script may read
	fixtures    []change // like unnamed, but with the files that a row names too, since another row's script may read them
	checkpoints []checkpointChange

	byDependency map[reads.Dependency][]change // a cache, since rows share most dependencies
}

func newChangeSet(s *run.Session, changes []change) *changeSet {
	set := &changeSet{session: s, root: realPath(s.Catalogue.Root), byDependency: map[reads.Dependency][]change{}}
	dir := realPath(s.Catalogue.Dir)
	state := realPath(s.StateDir())
	// A catalogue at the root has the product's sources among its own files.
	holdsProduct := paths.Contains(dir, set.root)
	for _, c := range changes {
		if paths.Contains(filepath.Join(set.root, ".journey"), c.path) || paths.Contains(state, c.path) {
			continue
		}
		set.all = append(set.all, c)
		switch {
		case !paths.Contains(dir, c.path), holdsProduct && !isCatalogueFile(dir, c.path):
			set.outside = append(set.outside, c)
		case !isUsedByName(dir, c.path):
			set.unnamed = append(set.unnamed, c)
		case c.kind != added && paths.Contains(filepath.Join(dir, "checkpoints"), c.path):
			set.checkpoints = append(set.checkpoints, readCheckpointChange(c))
		}
	}
	set.fixtures = slices.Clone(set.unnamed)
	set.dropNamed()
	return set
}

// dropNamed takes out of unnamed the files that some row of the catalogue names, selected or not.
func (set *changeSet) dropNamed() {
	planner := set.session.Planner()
	for _, j := range set.session.Catalogue.Journeys {
		if len(set.unnamed) == 0 {
			return
		}
		rows, _ := planner.RowsOf(j, "", plan.Selection{}) // a journey that cannot be planned names nothing
		for _, row := range rows {
			for _, dependency := range set.dependenciesOf(row) {
				// A wide glob does not show that its journey is the only reader.
				if !dependency.Covers || !strings.Contains(dependency.Glob, "*") {
					set.unnamed = slices.DeleteFunc(set.unnamed, set.matcher(dependency))
				}
			}
		}
	}
}

// isUsedByName reports whether path is one of the files that only journey itself reads, for the rows that name it.
func isUsedByName(dir, path string) bool {
	isDefinition := filepath.Ext(path) == ".toml" && !paths.Contains(filepath.Join(dir, "templates"), path)
	isRecorded := slices.ContainsFunc([]string{"golden", "captures", inventory.FileName}, func(name string) bool {
		return paths.Contains(filepath.Join(dir, name), path)
	})
	return isRecorded || isDefinition && isCatalogueFile(dir, path)
}

// whyAffected returns why the changes can affect a row, or "" if they cannot.
func (set *changeSet) whyAffected(row *plan.Row) string {
	why := ""
	// The loop goes on after the first match, so that each of the covers that matches no file is reported.
	for _, dependency := range set.dependenciesOf(row) {
		matches := set.affecting(dependency)
		if why == "" && len(matches) > 0 {
			why = set.describe(matches, dependency.Reason)
		}
		if why == "" && len(set.fixtures) > 0 && set.isHelper(dependency) {
			why = set.describe(set.fixtures, "its script "+filepath.Base(dependency.Path)+" may read it")
		}
	}
	if why != "" {
		return why
	}
	if len(set.unnamed) > 0 {
		return set.describe(set.unnamed, "no row names it, so any may read it")
	}
	if len(set.outside) > 0 && len(row.Journey.Covers) == 0 {
		return set.describe(set.outside, "the journey has no covers")
	}
	for _, c := range set.checkpoints {
		if c.mayChangeChoice(row.Journey) {
			return set.describe([]change{c.change}, "it may have been its checkpoint")
		}
	}
	return ""
}

// isHelper reports whether a dependency is a script of the catalogue, which can reach the files beside it without naming them.
func (set *changeSet) isHelper(dependency reads.Dependency) bool {
	if dependency.Covers || !paths.Contains(set.session.Catalogue.Dir, dependency.Path) {
		return false
	}
	info, err := os.Stat(dependency.Path)
	isScript := slices.Contains([]string{".sh", ".bash", ".py", ".js", ".mjs", ".ts", ".rb", ".pl"}, filepath.Ext(dependency.Path))
	return err == nil && !info.IsDir() && (isScript || info.Mode()&0o100 != 0)
}

func (set *changeSet) dependenciesOf(row *plan.Row) []reads.Dependency {
	project := set.session.Project
	vars, _ := project.ForRow(row.Journey, row.Params) // planning has reported a --var of the wrong type
	return reads.OfRow(project.Catalogue, reads.Row{
		Journey:             row.Journey,
		Checkpoint:          row.CheckpointName,
		Variables:           vars,
		CheckpointVariables: func() reads.Variables { return project.Base() },
	})
}

// affecting returns the changes that affect a dependency. It warns of covers that match no file.
func (set *changeSet) affecting(dependency reads.Dependency) []change {
	matches, known := set.byDependency[dependency]
	if known {
		return matches
	}
	isAffectedBy := set.matcher(dependency)
	for _, c := range set.all {
		if isAffectedBy(c) {
			matches = append(matches, c)
		}
	}
	set.byDependency[dependency] = matches
	if len(matches) == 0 && dependency.Covers && dependency.MatchesNothing() {
		set.session.Events.Notice(dependency.Reason + ", which matches no file, so no change will pick its journey by it")
	}
	return matches
}

// matcher returns a function that reports whether a change affects a dependency.
func (set *changeSet) matcher(dependency reads.Dependency) func(change) bool {
	// If the path goes through a symlink, a change to the link counts, and so does one to its target.
	link, target := dependency, dependency
	target.Path = realPath(dependency.Path)
	if rest, inside := paths.Below(set.session.Catalogue.Root, dependency.Path); inside {
		link.Path = filepath.Join(set.root, rest)
	}
	return func(c change) bool { return link.AffectedBy(c.path) || target.AffectedBy(c.path) }
}

// describe returns a line that names the first of some changes, and the reason why they matter.
func (set *changeSet) describe(changes []change, reason string) string {
	first := changes[0]
	path, _ := filepath.Rel(set.root, first.path) // both are absolute
	if len(changes) > 1 {
		return fmt.Sprintf("%s %s, and %d more (%s)", path, first.kind, len(changes)-1, reason)
	}
	return fmt.Sprintf("%s %s (%s)", path, first.kind, reason)
}

// isCatalogueFile reports whether path is in one of the places that have a meaning in the catalogue at dir.
func isCatalogueFile(dir, path string) bool {
	names := []string{"journeys", "checkpoints", "flows", "scenarios", "templates", "captures", "golden", "trajectories.toml", inventory.FileName}
	return slices.ContainsFunc(names, func(name string) bool { return paths.Contains(filepath.Join(dir, name), path) })
}

// realPath resolves the symlinks in as much of a path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	return filepath.Join(realPath(dir), filepath.Base(path))
}
