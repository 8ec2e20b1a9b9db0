package changed

import (
	"fmt"
	"path/filepath"
	"slices"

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
	checkpoints []checkpointChange

	byDependency map[reads.Dependency][]change // a cache, since rows share most dependencies
}

func newChangeSet(s *run.Session, changes []change) *changeSet {
	set := &changeSet{session: s, root: realPath(s.Catalogue.Root), byDependency: map[reads.Dependency][]change{}}
	dir := realPath(s.Catalogue.Dir)
	// A catalogue at the root has the product's sources among its own files.
	holdsProduct := paths.Contains(dir, set.root)
	for _, c := range changes {
		if paths.Contains(filepath.Join(set.root, ".journey"), c.path) {
			continue
		}
		set.all = append(set.all, c)
		switch {
		case !paths.Contains(dir, c.path), holdsProduct && !isCatalogueFile(dir, c.path):
			set.outside = append(set.outside, c)
		case c.kind != added && paths.Contains(filepath.Join(dir, "checkpoints"), c.path):
			set.checkpoints = append(set.checkpoints, readCheckpointChange(c))
		}
	}
	return set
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
	}
	if why != "" {
		return why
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
	// If the path goes through a symlink, a change to the link counts, and so does one to its target.
	link, target := dependency, dependency
	target.Path = realPath(dependency.Path)
	if rest, inside := paths.Below(set.session.Catalogue.Root, dependency.Path); inside {
		link.Path = filepath.Join(set.root, rest)
	}
	for _, c := range set.all {
		if link.AffectedBy(c.path) || target.AffectedBy(c.path) {
			matches = append(matches, c)
		}
	}
	set.byDependency[dependency] = matches
	if len(matches) == 0 && dependency.Covers && dependency.MatchesNothing() {
		set.session.Events.Notice(dependency.Reason + ", which matches no file, so no change will pick its journey by it")
	}
	return matches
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
