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
)

// Info describes a file.
type Info struct {
	Dir  bool
	Size int64
	Mode fs.FileMode
}

// IsDanglingLink reports whether Stat found a link that leads to nothing. It follows any other.
func IsDanglingLink(info Info) bool { return info.Mode&fs.ModeSymlink != 0 }

// Files reads a box's files, from its worker or from the runner. Relative paths are under the project.
type Files interface {
	// Stat follows symlinks. For a dangling one it describes the link itself.
	Stat(path string) (info Info, found bool, err error)
	// Read copies a regular file to w.
	Read(path string, w io.Writer) error
	// Glob returns the matches below dir, relative to it and sorted. A missing dir has none.
	// A pattern that is absolute or starts with ~/ returns absolute paths.
	Glob(dir, pattern string, filesOnly bool) ([]string, error)
}

// Files returns a reader of the box's files that works on the box's own machine.
func (p Paths) Files() Files { return localFiles{p} }

type localFiles struct{ Paths }

func (f localFiles) Stat(path string) (Info, bool, error) {
	info, err := os.Stat(f.Path(path))
	if err != nil {
		info, err = os.Lstat(f.Path(path))
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return Info{}, false, checkDetour(f.Path(path))
	}
	if err != nil {
		return Info{}, false, err
	}
	return Info{Dir: info.IsDir(), Size: info.Size(), Mode: info.Mode()}, true, nil
}

// checkDetour returns an error if a path names nothing only because it goes into a missing folder, and out again by "..".
func checkDetour(path string) error {
	last := strings.LastIndex(path, "/../")
	if last < 0 {
		return nil
	}
	if info, err := os.Stat(path[:last]); err == nil && info.IsDir() {
		return nil
	}
	if _, err := os.Lstat(filepath.Clean(path)); err != nil {
		return nil //nolint:nilerr // It is absent either way.
	}
	return fmt.Errorf(`%s exists, but there is no folder %s to reach it through: write the path without ".."`, filepath.Clean(path), path[:last])
}

func (f localFiles) Read(path string, w io.Writer) error {
	if strings.HasSuffix(path, "/") {
		return fmt.Errorf("%s names a folder, and a file is needed: remove the last slash", path)
	}
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	file, err := os.OpenFile(f.Path(path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", file.Name())
	}
	// The wrapper hides the file's WriteTo, which would ignore the larger buffer.
	_, err = io.CopyBuffer(w, struct{ io.Reader }{file}, make([]byte, 128<<10))
	return err
}

func (f localFiles) Glob(dir, pattern string, filesOnly bool) ([]string, error) {
	// An fs.FS cannot leave its root, so the fixed start of such a pattern becomes part of the root.
	prefix := ""
	if rest, inHome := strings.CutPrefix(pattern, "~/"); inHome {
		matches, err := f.Glob("~", rest, filesOnly)
		for i := range matches {
			matches[i] = filepath.Join(f.Home, matches[i])
		}
		return matches, err
	}
	start, _ := doublestar.SplitPattern(pattern)
	if !filepath.IsAbs(start) {
		start = f.Path(dir) + "/" + start
	}
	if strings.Contains(start, "/..") && followLinks(start) != followLinks(filepath.Clean(start)) {
		return nil, fmt.Errorf(`%s has ".." after a symlink: start the pattern at %s`, pattern, followLinks(start))
	}
	pattern = filepath.Clean(pattern)
	if filepath.IsAbs(pattern) || strings.HasPrefix(pattern, "../") {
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
	return slices.Compact(matches), err // Two ** can reach one path in several ways.
}
