package assertions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/journey/journey/internal/base/result"
)

// checkFolder compares each file below a folder of the box with the one of that name below a folder
// of golden/. Empty folders and modes do not count, since git would not keep them.
func (a *golden) checkFolder(ctx context.Context, s Subject, folder boxFile) error {
	names, err := folder.files.Glob(a.Path, "**", true)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return mismatch("files in "+a.Path, "none", "%s has no file to compare", a.Path)
	}
	for _, name := range names {
		if s.Mask(name) != name || scrubVolatile(name, s.Volatile()) != name {
			return fmt.Errorf("the name %s holds a secret, or differs from run to run, so it cannot be committed: rename it in a step", show(s, name))
		}
	}
	goldens, dir := s.Goldens(), filepath.Join("golden", a.File)
	stored, err := goldens.list(filepath.Clean(a.File))
	if err != nil {
		return err
	}
	if added := without(names, stored); len(added) > 0 && !goldens.update {
		m := mismatch("the files of "+dir, "also "+joinList(added, ", "),
			"%s has %s, which %s lacks: if the change is right, run again with --update", a.Path, joinList(added, ", "), dir)
		if len(stored) == 0 {
			return result.Unchecked{Err: m}
		}
		return m
	}
	// --update removes nothing, since it cannot know that it wrote these, or that no other assertion reads them.
	if lacking := without(stored, names); len(lacking) > 0 {
		return mismatch("the files of "+dir, "no "+joinList(lacking, ", "),
			"%s lacks %s: if the change is right, remove that from %s", a.Path, joinList(lacking, ", "), dir)
	}
	for _, name := range names {
		one := *a
		one.Path, one.File = filepath.Join(a.Path, name), filepath.Join(a.File, name)
		if err := one.checkText(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// without returns the names that are not among others, which are sorted.
func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := slices.BinarySearch(others, name)
		return found
	})
}

// list returns the sorted paths of the files below a folder of golden/. A missing folder has none.
func (g *Goldens) list(folder string) ([]string, error) {
	var names []string
	err := fs.WalkDir(os.DirFS(filepath.Join(g.dir, folder)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading golden/%s as a folder: %w", folder, err)
	}
	slices.Sort(names)
	return names, nil
}
