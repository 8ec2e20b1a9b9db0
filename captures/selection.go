package captures

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/internal/base/logins"
	"github.com/journey/journey/internal/host/box"
)

// walkBox calls visit for each entry of a box but journey's own, with its path under the root.
// For a folder, visit returns whether to go into it.
func walkBox(ctx context.Context, root string, visit func(rel string, d fs.DirEntry) (enter bool, err error)) error {
	return filepath.WalkDir(root, func(name string, d fs.DirEntry, err error) error {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if name == root {
			return nil
		}
		rel := strings.TrimPrefix(name, root+"/")
		enter := false
		if !box.IsReservedName(rel) {
			enter, err = visit(rel, d)
		}
		if err == nil && d.IsDir() && !enter {
			return fs.SkipDir
		}
		return err
	})
}

// selection is the entries of a box that go into a capture.
type selection struct {
	kept     map[string]fs.FileMode // the type of each entry, by its path under the box's root
	withheld []string               // the paths that are left out because they hold credentials
}

// skip reports whether an entry is left out. It is the filter for snapshots.WriteTar.
func (s *selection) skip(rel string, _ fs.DirEntry) bool {
	_, kept := s.kept[rel]
	return !kept
}

// omits reports whether a path that exists in the box would be missing from the capture.
func (s *selection) omits(rel string) bool {
	if _, kept := s.kept[rel]; kept {
		return false
	}
	for dir := path.Dir(rel); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if kind, kept := s.kept[dir]; kept {
			// A path through a symlink is captured under its real name.
			return kind.IsDir()
		}
	}
	return true
}

// widenGlobs returns the globs of exclude, which are relative to the box's root, with some added.
// A glob that starts in none of the root's folders would match nothing, so it is also
// read as other paths are: relative to the project, or to the home if it starts with "~".
func widenGlobs(globs []string) []string {
	all := slices.Clone(globs)
	for _, glob := range globs {
		top, rest, _ := strings.Cut(glob, "/")
		matchesTop := func(dir string) bool { return doublestar.MatchUnvalidated(top, dir) }
		switch {
		case top == "~":
			all = append(all, path.Join("home", rest))
		case !slices.ContainsFunc([]string{"home", "project", "tmp"}, matchesTop):
			all = append(all, path.Join("project", glob))
		}
	}
	return all
}

// selectEntries selects all of a box except what exclude matches, sensitive files, copies of them or of
// other credentials, and well-known credential files. It adds the sensitive files to credentials.
func selectEntries(ctx context.Context, b *box.Box, exclude []string, credentials fingerprints) (*selection, error) {
	s := &selection{kept: map[string]fs.FileMode{}}
	exclude = widenGlobs(exclude)
	sensitive := b.Sensitive()
	if err := credentials.add(ctx, b.Root, sensitive); err != nil {
		return nil, err
	}
	knownLogins := logins.InBox()
	err := walkBox(ctx, b.Root, func(rel string, d fs.DirEntry) (bool, error) {
		if rel == box.SensitiveList || matchesAny(exclude, rel) {
			return false, nil
		}
		isCopy, err := credentials.containsFile(filepath.Join(b.Root, rel), d)
		if isCopy || slices.Contains(sensitive, rel) || matchesAny(knownLogins, rel) {
			s.withheld = append(s.withheld, rel)
			return false, err
		}
		s.kept[rel] = d.Type()
		return true, err
	})
	return s, err
}

// clears returns the value for Metadata.Clears: those of the paths in base that have since been
// deleted, and all git folders. The folders directly under the box's root are never among them.
func (s *selection) clears(root string, base []string) (clears []string) {
	for _, rel := range base {
		_, err := os.Lstat(filepath.Join(root, rel))
		deleted := errors.Is(err, fs.ErrNotExist)
		// Of a deleted folder only the folder itself is listed, not all that was in it.
		if deleted && s.hasFolder(path.Dir(rel)) {
			clears = append(clears, rel)
		}
	}
	clears = append(clears, s.gitFolders()...)
	slices.Sort(clears)
	return slices.DeleteFunc(clears, func(rel string) bool { return !strings.Contains(rel, "/") })
}

// gitFolders returns the selected folders in which git keeps a repository, such as .git or a bare repository.
func (s *selection) gitFolders() (folders []string) {
	for rel := range s.kept {
		dir := path.Dir(rel)
		if path.Base(rel) == "HEAD" && s.hasFolder(dir+"/objects") && s.hasFolder(dir+"/refs") {
			folders = append(folders, dir)
		}
	}
	slices.Sort(folders)
	return folders
}

// hasFolder reports whether rel is a selected folder.
func (s *selection) hasFolder(rel string) bool { return s.kept[rel].IsDir() }

// matchesAny reports whether one of the globs matches the path rel.
func matchesAny(globs []string, rel string) bool {
	for _, glob := range globs {
		if doublestar.MatchUnvalidated(glob, rel) {
			return true
		}
	}
	return false
}
