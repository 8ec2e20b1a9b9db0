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

	"github.com/journey/journey/internal/base/suggest"
)

const projectFile, defaultCatalogue = "journey.toml", "e2e"

// ErrNoProject says that no journey.toml was found.
var ErrNoProject = errors.New("no journey.toml in this folder or any above it: run `journey init`, or give a journey's path")

// FindRoot gives the nearest folder, from dir upward, that has a journey.toml.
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

// IsPath says whether an argument gives a journey by its path, and not by its name.
func IsPath(arg string) bool { return isTOML(arg) || strings.ContainsRune(arg, filepath.Separator) }

func isTOML(name string) bool { return strings.EqualFold(filepath.Ext(name), ".toml") }

func under(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// locate finds the root and the catalogue, reads journey.toml, and gives the files named by path.
// Such a file belongs to the project that it lies in, and failing that to the current one.
func (l *loader) locate() (given []string, err error) {
	if l.workDir, err = filepath.Abs(l.options.Dir); err != nil {
		return nil, err
	}
	if _, err := os.Stat(l.workDir); err != nil {
		return nil, fmt.Errorf("looking for the project: %w", err)
	}
	for _, arg := range l.options.Paths {
		if !IsPath(arg) {
			continue
		}
		path := under(l.workDir, arg)
		if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("there is no file %s%s", arg, nearFile(path))
		} else if err == nil && info.IsDir() {
			return nil, fmt.Errorf("%s is a folder: name the .toml files in it, or use `journey matrix`", arg)
		}
		root, _ := FindRoot(filepath.Dir(path))
		if root != "" && l.Root != "" && root != l.Root {
			return nil, fmt.Errorf("the files belong to two projects, %s and %s: give them in two commands", l.Root, root)
		}
		l.Root, given = cmp.Or(root, l.Root), append(given, path)
	}
	if l.Root == "" {
		l.Root, err = FindRoot(l.workDir)
	}
	if err != nil && len(given) == 0 {
		return nil, err
	}
	if err != nil {
		l.Root, l.Dir = l.workDir, catalogueAround(given[0], l.workDir)
		return given, nil
	}
	l.read(l.add(filepath.Join(l.Root, projectFile), &l.Project))
	l.Project.Catalogue = cmp.Or(l.Project.Catalogue, defaultCatalogue)
	l.Dir = under(l.Root, l.Project.Catalogue)
	return given, nil
}

// catalogueAround gives the catalogue of a journey that has no project: beside its journeys folder.
func catalogueAround(path, workDir string) string {
	if i := strings.LastIndex(path, "/journeys/"); i > 0 {
		return path[:i]
	}
	return filepath.Join(workDir, defaultCatalogue)
}

// nearFile suggests a neighbour of a file that is not there.
func nearFile(path string) string {
	entries, _ := os.ReadDir(filepath.Dir(path)) // with no folder there is nothing to suggest
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return suggest.Hint(filepath.Base(path), names)
}

// list adds a source for every file of the catalogue, and for each given one that is not among them.
func (l *loader) list(given []string) error {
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
		err := walkTOML(filepath.Join(l.Dir, folder.name), nil, func(path string) { l.add(path, folder.model()) })
		if err != nil {
			return fmt.Errorf("listing the catalogue: %w", err)
		}
	}
	if path := filepath.Join(l.Dir, "trajectories.toml"); hasProject {
		if _, err := os.Lstat(path); err == nil {
			l.Trajectories = new(Trajectories)
			l.add(path, l.Trajectories)
		}
	}
	for _, path := range given {
		if !slices.ContainsFunc(l.sources, func(s *source) bool { return s.path == path }) {
			l.add(path, new(Journey)).given = true
		}
	}
	return nil
}

func (l *loader) add(path string, model any) *source {
	s := &source{path: path, shown: l.relative(path), model: model}
	l.sources = append(l.sources, s)
	return s
}

// relative gives a path as messages show it.
func (c *Catalogue) relative(path string) string {
	return strings.TrimPrefix(path, strings.TrimSuffix(c.Root, "/")+"/")
}

// walkTOML visits the .toml files under dir by name. It follows links to folders, since a
// journey passed over in silence would look green. Editors' hidden files are left out.
func walkTOML(dir string, above []fs.FileInfo, visit func(path string)) error {
	info, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if !info.IsDir() || slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }) {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		switch path := dir + "/" + entry.Name(); {
		case strings.HasPrefix(entry.Name(), "."):
		case isTOML(path) && !entry.IsDir():
			visit(path)
		case !entry.Type().IsRegular():
			if err := walkTOML(path, append(above, info), visit); err != nil {
				return err
			}
		}
	}
	return nil
}
