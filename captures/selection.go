package captures

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/host/box"
)

// walk visits the entries of a box by their paths under its root. enter says whether to go into a folder.
func walk(ctx context.Context, root string, visit func(rel string, d fs.DirEntry) (enter bool, err error)) error {
	return filepath.WalkDir(root, func(name string, d fs.DirEntry, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil || name == root {
			return err
		}
		enter := false
		if rel := name[len(root)+1:]; !box.Ours(rel) {
			enter, err = visit(rel, d)
		}
		if err == nil && !enter && d.IsDir() {
			return fs.SkipDir
		}
		return err
	})
}

// selection is the entries of a box that go into a capture.
type selection struct {
	kept     map[string]fs.FileMode // their types
	withheld []string
}

func (s *selection) skip(rel string, _ fs.DirEntry) bool {
	_, kept := s.kept[rel]
	return !kept
}

// leavesOut says whether a path that is there would not be captured.
func (s *selection) leavesOut(rel string) bool {
	for at := rel; at != "." && at != "/"; at = path.Dir(at) {
		if kind, kept := s.kept[at]; kept {
			return at != rel && kind.IsDir() // behind a symlink it has another name
		}
	}
	return true
}

// underRoot also reads a glob as other paths are read, where it starts in no folder of the box's root and would exclude nothing.
func underRoot(globs []string) []string {
	all := slices.Clone(globs)
	for _, glob := range globs {
		top, rest, _ := strings.Cut(glob, "/")
		if top == "~" {
			all = append(all, path.Join("home", rest))
		} else if !slices.ContainsFunc([]string{"home", "project", "tmp"}, func(dir string) bool { return matchesAny([]string{top}, dir) }) {
			all = append(all, path.Join("project", glob))
		}
	}
	return all
}

// choose leaves out what exclude names, sensitive files with any copy of them, and well-known credential files.
func choose(ctx context.Context, b *box.Box, exclude []string, logins fingerprints) (*selection, error) {
	s := &selection{kept: map[string]fs.FileMode{}}
	sensitive, exclude := b.Sensitive(), underRoot(exclude)
	if err := logins.add(ctx, b.Root, sensitive); err != nil {
		return nil, err
	}
	err := walk(ctx, b.Root, func(rel string, d fs.DirEntry) (bool, error) {
		if rel == box.SensitiveList || matchesAny(exclude, rel) {
			return false, nil
		}
		copied, err := logins.has(filepath.Join(b.Root, rel), d)
		if copied || slices.Contains(sensitive, rel) || matchesAny(credentialFiles, rel) {
			s.withheld = append(s.withheld, rel)
			return false, err
		}
		s.kept[rel] = d.Type()
		return true, err
	})
	return s, err
}

// clears lists what a restore must remove first: those of the base's entries that are gone, and git folders.
func (s *selection) clears(root string, base []string) (clears []string) {
	for _, rel := range base {
		_, err := os.Lstat(filepath.Join(root, rel))
		if parent, kept := s.kept[path.Dir(rel)]; errors.Is(err, fs.ErrNotExist) && kept && parent.IsDir() {
			clears = append(clears, rel)
		}
	}
	clears = append(clears, s.gitFolders()...)
	slices.Sort(clears)
	return slices.DeleteFunc(clears, func(rel string) bool { return !strings.Contains(rel, "/") })
}

// gitFolders lists the repositories' own folders, bare ones too.
func (s *selection) gitFolders() (folders []string) {
	for rel := range s.kept {
		if dir := path.Dir(rel); path.Base(rel) == "HEAD" && s.kept[dir+"/objects"].IsDir() && s.kept[dir+"/refs"].IsDir() {
			folders = append(folders, dir)
		}
	}
	slices.Sort(folders)
	return folders
}

// fingerprints are the digests of sensitive files, by size.
type fingerprints map[int64][][]byte

// minLogin is the least size of a file that can hold a login. Smaller ones, such as {}, are equal by chance.
const minLogin = 8

func (f fingerprints) add(ctx context.Context, root string, paths []string) error {
	for _, rel := range paths {
		err := filepath.WalkDir(filepath.Join(root, rel), func(name string, d fs.DirEntry, err error) error {
			if err != nil || !d.Type().IsRegular() || rel == box.SensitiveList {
				return errors.Join(err, ctx.Err())
			}
			size, sum, err := fingerprint(name)
			if size >= minLogin {
				f[size] = append(f[size], sum)
			}
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (f fingerprints) has(name string, d fs.DirEntry) (bool, error) {
	if len(f) == 0 || !d.Type().IsRegular() {
		return false, nil
	}
	info, err := d.Info()
	if err != nil || f[info.Size()] == nil {
		return false, err
	}
	size, sum, err := fingerprint(name)
	return f.holds(size, sum), err
}

func (f fingerprints) holds(size int64, sum []byte) bool {
	return slices.ContainsFunc(f[size], func(known []byte) bool { return bytes.Equal(known, sum) })
}

func fingerprint(name string) (size int64, sum []byte, err error) {
	file, err := os.Open(name)
	if err != nil {
		return 0, nil, err
	}
	defer file.Close()
	hash := sha256.New()
	size, err = io.Copy(hash, file)
	return size, hash.Sum(nil), err
}
