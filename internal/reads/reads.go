// Package reads finds what a row or a checkpoint will read, without running it.
//
// A [Walker] visits the steps that may run, follows the flows that they call, and
// replaces placeholders as far as the files alone allow. A value that only a run can
// know becomes [Unknown]. A path that holds such a value stands for the whole folder
// that the file must be in.
//
// The result is a list of [Dependency] values, and there are two ways to get one:
//
//   - [OfRow] lists everything whose change should make a row run again. It uses the
//     row's variables, so it leaves out a step whose condition is certainly false.
//   - [OfCheckpoint] lists what one checkpoint's build may read. Both its cache key and
//     [OfRow] use that, so a change that rebuilds it also picks its rows.
package reads

import (
	"io/fs"
	"os"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/internal/base/paths"
)

// Dependency is a file, a folder with everything in it, or the matches of a glob below a folder.
type Dependency struct {
	Path   string // absolute and clean
	Glob   string // relative to Path; empty means all of Path
	Reason string // why a row depends on it, as the user is told: "its golden file"
	Covers bool   // it is one of the journey's covers
}

// AffectedBy reports whether a change to path, which is absolute and clean, changes the dependency.
func (d Dependency) AffectedBy(path string) bool {
	// A submodule or a symlink to a folder changes as one path, for all that is below it.
	if paths.Contains(path, d.Path) {
		return true
	}
	rest, inside := paths.Below(d.Path, path)
	if !inside {
		return false
	}
	if d.Glob == "" {
		return true
	}
	return doublestar.MatchUnvalidated(d.Glob, rest) || doublestar.MatchUnvalidated(d.Glob+"/**", rest)
}

// MatchesNothing reports whether Glob matches no file that exists now.
func (d Dependency) MatchesNothing() bool {
	found := false
	// A folder that cannot be read counts as having no match.
	_ = doublestar.GlobWalk(os.DirFS(d.Path), d.Glob, func(string, fs.DirEntry) error {
		found = true
		return fs.SkipAll
	})
	return !found
}
