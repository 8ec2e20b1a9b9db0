package catalogue

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/base/warning"
)

const (
	projectFile      = "journey.toml"
	defaultCatalogue = "e2e"
)

// ErrNoProject means that no journey.toml was found.
var ErrNoProject = errors.New("no journey.toml in this folder or any above it: run `journey init`, or give a journey's path")

// FindRoot returns the nearest folder, from dir upward, that has a journey.toml.
func FindRoot(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, projectFile)); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", ErrNoProject
		}
	}
}

// IsPath reports whether an argument is the path of a journey, as opposed to its name.
func IsPath(arg string) bool { return isTOML(arg) || strings.ContainsRune(arg, filepath.Separator) }

func isTOML(name string) bool { return strings.EqualFold(filepath.Ext(name), ".toml") }

// locate finds the root and the catalogue, and decodes journey.toml. It returns the files that Options.Paths
// names. Such a file belongs to the project that it is in, or else to the project of the current folder.
func (l *loader) locate() (namedFiles []string, err error) {
	l.workDir, err = filepath.Abs(l.options.Dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(l.workDir); err != nil {
		return nil, fmt.Errorf("looking for the project: %w", err)
	}
	namedFiles, l.Root, err = resolveNamedFiles(l.workDir, l.options.Paths)
	if err != nil {
		return nil, err
	}
	if l.Root == "" {
		l.Root, err = FindRoot(l.workDir)
	}
	if err != nil {
		if len(namedFiles) == 0 {
			return nil, err
		}
		// A journey that is named by its path runs without a project.
		l.Root = l.workDir
		l.Dir = guessCatalogueDir(namedFiles[0], l.workDir)
		return namedFiles, nil
	}
	l.decodeFile(l.addSource(filepath.Join(l.Root, projectFile), &l.Project))
	l.Project.Catalogue = cmp.Or(l.Project.Catalogue, defaultCatalogue)
	l.Dir = paths.Resolve(l.Root, l.Project.Catalogue)
	return namedFiles, nil
}

// resolveNamedFiles returns the absolute paths of the arguments that are paths,
// and the root of the project that they are in, or "" if they are in none.
func resolveNamedFiles(workDir string, args []string) (files []string, root string, err error) {
	for _, arg := range args {
		if !IsPath(arg) {
			continue
		}
		arg, _ = cutCase(arg)
		path := paths.Resolve(workDir, arg)
		info, err := os.Stat(path)
		if err != nil && (mayBeName(arg) || isGlob(arg)) {
			continue
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil, "", fmt.Errorf("there is no file %s%s", arg, suggestFile(path))
		}
		dir := filepath.Dir(path)
		if err == nil && info.IsDir() {
			dir = path
		}
		fileRoot, _ := FindRoot(dir)
		if fileRoot != "" && root != "" && fileRoot != root {
			return nil, "", fmt.Errorf("the files belong to two projects, %s and %s: give them in two commands", root, fileRoot)
		}
		root = cmp.Or(fileRoot, root)
		files = append(files, path)
	}
	return files, root, nil
}

// guessCatalogueDir returns the catalogue folder of a journey that has no project:
// the parent of its journeys folder, or else the default one.
func guessCatalogueDir(path, workDir string) string {
	if i := strings.LastIndex(path+"/", "/journeys/"); i > 0 {
		return path[:i]
	}
	return filepath.Join(workDir, defaultCatalogue)
}

// suggestFile returns a "did you mean" hint for a missing file, from the other files of its folder, or "".
func suggestFile(path string) string {
	entries, _ := os.ReadDir(filepath.Dir(path)) // with no folder there is nothing to suggest
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return suggest.Hint(filepath.Base(path), names)
}

// listFiles adds a source for every file of the catalogue, and for each named file that is not among them.
func (l *loader) listFiles(namedFiles []string) error {
	hasProject := len(l.sources) > 0
	for _, folder := range []struct {
		name  string
		model func() any
	}{
		{"checkpoints", func() any { return new(Checkpoint) }},
		{"flows", func() any { return new(Flow) }},
		{"journeys", func() any { return new(Journey) }},
		{"scenarios", func() any { return new(Scenario) }},
	} {
		if !hasProject && (folder.name == "journeys" || folder.name == "scenarios") {
			continue
		}
		err := walkTOML(l.Folder(folder.name), nil, func(path string) { l.addSource(path, folder.model()) }, l.noteOtherFile)
		if err != nil {
			return fmt.Errorf("listing the catalogue: %w", err)
		}
	}
	if hasProject {
		l.findMisplacedFiles(namedFiles)
		l.listOtboxFiles()
		path := filepath.Join(l.Dir, "trajectories.toml")
		if _, err := os.Lstat(path); err == nil {
			l.Trajectories = new(Trajectories)
			l.addSource(path, l.Trajectories)
		}
	}
	namedFiles, err := l.expandFolders(namedFiles, hasProject)
	if err != nil {
		return fmt.Errorf("listing the journeys: %w", err)
	}
	for _, path := range namedFiles {
		if !slices.ContainsFunc(l.sources, func(s *source) bool { return s.path == path }) {
			l.addSource(path, new(Journey)).outside = true
		}
	}
	isJourney := func(s *source) bool {
		_, ok := s.model.(*Journey)
		return ok
	}
	if l.options.WantJourneys && !slices.ContainsFunc(l.sources, isJourney) {
		l.warnOfFile(l.sources[0].path, warning.NoJourneys, "there is no journey in "+l.relativePath(l.Folder("journeys")+"/")+": write one with `journey new`, or correct catalogue")
	}
	return nil
}

func (l *loader) addSource(path string, model any) *source {
	s := &source{path: path, displayPath: l.relativePath(path), model: model}
	l.sources = append(l.sources, s)
	return s
}

// relativePath returns a path as messages show it.
func (c *Catalogue) relativePath(path string) string {
	return strings.TrimPrefix(path, strings.TrimSuffix(c.Root, "/")+"/")
}

// walkTOML visits the .toml files under dir in order of name, except hidden ones such as editors leave.
// It follows links to folders, because a run that silently skipped a journey would look green.
// ancestors are the folders being walked, so that a link cannot make it loop. other gets the remaining files.
func walkTOML(dir string, ancestors []fs.FileInfo, visit, other func(path string)) error {
	info, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if !info.IsDir() || slices.ContainsFunc(ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, info) }) {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := dir + "/" + entry.Name()
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case isTOML(path) && !entry.IsDir():
			visit(path)
		case !entry.Type().IsRegular():
			if err := walkTOML(path, append(ancestors, info), visit, other); err != nil {
				return err
			}
		default:
			other(path)
		}
	}
	return nil
}
