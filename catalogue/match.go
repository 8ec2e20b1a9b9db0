package catalogue

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/internal/base/paths"
)

// Match returns the journeys that an argument of a command stands for: those of FindAll, or else
// those in a folder, or else those that a glob matches. It is an error if there are none.
func (c *Catalogue) Match(arg string) ([]*Journey, error) {
	found, err := c.FindAll(arg)
	if err == nil {
		return found, nil
	}
	folder := paths.Resolve(c.workDir, arg)
	suite := filepath.Join(c.Folder("journeys"), arg)
	for _, j := range c.Journeys {
		file := paths.Resolve(c.Root, j.Path)
		inFolder := paths.Contains(folder, file) || filepath.IsLocal(arg) && !strings.HasPrefix(arg, ".") && paths.Contains(suite, file)
		if arg != "" && inFolder || isGlob(arg) && c.globMatches(arg, j) {
			found = append(found, j)
		}
	}
	switch {
	case len(found) > 0:
		return found, nil
	case isGlob(arg):
		return nil, fmt.Errorf("%s matches no journey: `journey list` shows them", arg)
	case IsPath(arg) && isFolder(folder):
		return nil, fmt.Errorf("there is no journey in the folder %s", arg)
	}
	return nil, err
}

// globMatches reports whether a glob matches a journey's name or file, or a folder or file of cases that it is in.
func (c *Catalogue) globMatches(glob string, j *Journey) bool {
	glob = path.Clean(glob)
	matches := func(pattern, name string) bool {
		matched, _ := doublestar.Match(pattern, name) // a malformed glob matches nothing
		return matched
	}
	for _, name := range []string{j.Name, j.FullName} {
		for ; name != "." && name != "/"; name = path.Dir(name) {
			if matches(glob, name) {
				return true
			}
		}
	}
	suites := c.Folder("journeys")
	for place := paths.Resolve(c.Root, j.Path); ; {
		relative, _ := filepath.Rel(c.workDir, place) // both are absolute
		if matches(glob, relative) || matches(glob, place) {
			return true
		}
		place = filepath.Dir(place)
		if place == suites || !paths.Contains(suites, place) {
			return false
		}
	}
}

func isGlob(arg string) bool { return strings.ContainsAny(arg, "*?[{") }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// expandFolders returns the named files, with each folder replaced by the files in it. A folder
// that is in a project's catalogue or holds it adds none, since not all files there are journeys.
func (l *loader) expandFolders(named []string, hasProject bool) (files []string, err error) {
	for _, path := range named {
		switch {
		case !isFolder(path):
			files = append(files, path)
		case hasProject && (paths.Contains(path, l.Dir) || paths.Contains(l.Dir, path)):
		case paths.Contains(path, l.Dir) && isFolder(filepath.Join(l.Dir, "journeys")):
			path = filepath.Join(l.Dir, "journeys")
			fallthrough
		default:
			err = errors.Join(err, walkTOML(path, nil, func(file string) { files = append(files, file) }, func(string) {}))
		}
	}
	return files, err
}

// loadNeeded returns the catalogue without its broken files, if Options.Paths names journeys that need none of them.
// Otherwise it returns nil. l has been loaded, and has those problems.
func (l *loader) loadNeeded(problems []Problem) *Catalogue {
	needed := map[string]bool{projectFile: true} // by the files' paths
	choosesCheckpoint := false
	for _, arg := range l.options.Paths {
		// A folder or a glob is refused here, since it may stand for a journey in a broken file.
		named, err := l.FindAll(arg)
		if err != nil {
			return nil
		}
		for _, j := range named {
			needed[j.Path] = true
			choosesCheckpoint = choosesCheckpoint || len(j.Preconditions) > 0 && j.Seed == "" && len(j.FromCheckpoints) == 0
			for _, other := range l.Journeys {
				needed[other.Path] = needed[other.Path] || other.Name == j.Name
			}
		}
	}
	broken := map[string]bool{}
	for _, problem := range problems {
		if needed[problem.File] {
			return nil
		}
		broken[problem.File] = true
	}

	// Whatever needs a broken checkpoint or flow has a problem of its own once that is left out.
	var leftOut []string
	for _, s := range l.sources {
		if !broken[s.displayPath] {
			continue
		}
		switch m := s.model.(type) {
		case *Checkpoint:
			if choosesCheckpoint || l.Checkpoints[m.Name] != m {
				return nil
			}
			leftOut = append(leftOut, s.path)
		case *Flow:
			if l.Flows[m.Name] != m {
				return nil
			}
			leftOut = append(leftOut, s.path)
		}
	}
	cat := l.Catalogue
	if len(leftOut) > 0 {
		again := newLoader(l.options)
		again.leftOut = slices.Concat(l.leftOut, leftOut)
		if cat, _ = again.load(); cat == nil { // the first problems are the ones to fix
			return nil
		}
	}
	cat.Journeys = slices.DeleteFunc(cat.Journeys, func(j *Journey) bool { return broken[j.Path] })
	cat.Ignored = problems
	return cat
}

// IsListed reports whether a journey's name finds it from where the command runs, with no path given.
func (c *Catalogue) IsListed(j *Journey) bool {
	inCatalogue := paths.Contains(c.Folder("journeys"), paths.Resolve(c.Root, j.Path))
	return inCatalogue && c.Project.Catalogue != "" && paths.Contains(c.Root, c.workDir)
}
