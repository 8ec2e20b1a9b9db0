package box

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/internal/base/secrets"
)

// Info is what is known of a file.
type Info struct {
	Dir  bool
	Size int64
	Mode fs.FileMode
}

// Files reads a box's files, from its worker or from the runner. Relative paths are under the project.
type Files interface {
	// Stat follows symlinks. One that leads nowhere is found, as itself.
	Stat(path string) (info Info, found bool, err error)
	Read(path string, w io.Writer) error
	// Glob gives the matches below dir, relative to it and sorted. A missing dir has none.
	// An absolute pattern gives absolute paths.
	Glob(dir, pattern string, filesOnly bool) ([]string, error)
}

// Files gives the files of the box, on the machine where it is.
func (p Paths) Files() Files { return localFiles{p} }

type localFiles struct{ Paths }

func (f localFiles) Stat(path string) (Info, bool, error) {
	info, err := os.Stat(f.Path(path))
	if err != nil {
		info, err = os.Lstat(f.Path(path))
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return Info{}, false, nil
	}
	if err != nil {
		return Info{}, false, err
	}
	return Info{Dir: info.IsDir(), Size: info.Size(), Mode: info.Mode()}, true, nil
}

func (f localFiles) Read(path string, w io.Writer) error {
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	file, err := os.OpenFile(f.Path(path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", file.Name())
	}
	_, err = io.CopyBuffer(w, struct{ io.Reader }{file}, make([]byte, 128<<10))
	return err
}

func (f localFiles) Glob(dir, pattern string, filesOnly bool) ([]string, error) {
	prefix := ""
	if pattern = filepath.Clean(pattern); filepath.IsAbs(pattern) || strings.HasPrefix(pattern, "../") {
		prefix, pattern = doublestar.SplitPattern(pattern)
	}
	base := filepath.Join(f.Path(dir), prefix)
	if filepath.IsAbs(prefix) {
		base = prefix
	}
	options := []doublestar.GlobOption{doublestar.WithNoFollow(), doublestar.WithFailOnIOErrors()}
	if filesOnly {
		options = append(options, doublestar.WithFilesOnly())
	}
	if info, found, err := f.Stat(base); err != nil || !found || !info.Dir {
		return nil, err
	}
	matches, err := doublestar.Glob(os.DirFS(base), pattern, options...)
	for i := range matches {
		matches[i] = filepath.Join(prefix, matches[i])
	}
	slices.Sort(matches)
	return matches, err
}

// RemoveAll removes a tree, also where its folders are read-only or unreadable.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the second removal reports what still fails
		}
		return nil
	})
	return os.RemoveAll(path)
}

// SensitiveList is the file in a box's root that names its sensitive files, one a
// line. Being a file, it follows them into the forks of an uncached checkpoint.
const SensitiveList = ".journey-sensitive"

// MarkSensitive makes a file or folder leave the box before the box is kept or captured.
func (b *Box) MarkSensitive(path string) error {
	rel, err := filepath.Rel(b.Root, b.Path(path))
	if err != nil || !filepath.IsLocal(rel) {
		return err // outside the box it is neither kept nor captured
	}
	list, err := os.OpenFile(filepath.Join(b.Root, SensitiveList), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = list.WriteString(rel + "\n")
	return errors.Join(err, list.Close())
}

// Sensitive lists the marked paths, relative to the root, and the list itself.
func (b *Box) Sensitive() []string {
	list, err := os.ReadFile(filepath.Join(b.Root, SensitiveList))
	if err != nil {
		return nil
	}
	paths := append(strings.Split(string(list), "\n"), SensitiveList)
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsLocal(path) || path == "." })
}

// RemoveSensitive takes the marked paths out of the box.
func (b *Box) RemoveSensitive() error {
	paths := b.Sensitive()
	if len(paths) == 0 {
		return nil
	}
	root, err := os.OpenRoot(b.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, path := range paths {
		if root.RemoveAll(path) != nil {
			_ = root.Chmod(filepath.Dir(path), 0o700) // the second removal reports what still fails
			err = errors.Join(err, root.RemoveAll(path))
		}
	}
	return err
}

// removeHolders removes the files that hold one of the secrets, and those that cannot be read to see.
func (b *Box) removeHolders(values map[string]string) error {
	if len(values) == 0 {
		return nil
	}
	set := secrets.FromValues(values)
	return filepath.WalkDir(b.Root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		holds := true
		if file, err := os.Open(path); err == nil {
			_, found, err := set.Find(file)
			holds = found || err != nil
			file.Close()
		}
		if !holds {
			return nil
		}
		return os.Remove(path)
	})
}
