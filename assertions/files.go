package assertions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/values"
)

// entry is what a box has at a path.
type entry struct {
	box.Info
	files box.Files
	path  string
	found bool
}

func lookAt(s Subject, path string) (e entry, err error) {
	if path == "" {
		return e, errors.New(`the path is empty: for the project's folder, write "."`)
	}
	e.path = path
	if e.files, err = s.Files(); err == nil {
		e.Info, e.found, err = e.files.Stat(path)
	}
	return e, err
}

// missing reports that the entry is not there, with what the nearest folder above it holds.
func (e entry) missing() error {
	dir := filepath.Dir(filepath.Clean(e.path))
	for dir != filepath.Dir(dir) {
		if info, _, err := e.files.Stat(dir); err != nil || info.Dir {
			break
		}
		dir = filepath.Dir(dir)
	}
	names, _ := e.files.Glob(dir, "*", false) // only to help the reader
	return mismatch(e.path+" exists", fmt.Sprintf("in %s: %s", dir, list(names, ", ")), "%s does not exist", e.path)
}

type pathExists struct {
	Path string `toml:"path" required:"true" help:"The file or folder. A relative path is under the project."`

	negated bool
}

func (*pathExists) ReadsNoStep() {}

func (a *pathExists) Check(_ context.Context, s Subject) error {
	e, err := lookAt(s, a.Path)
	switch {
	case err != nil || e.found != a.negated:
		return err
	case !e.found:
		return e.missing()
	case e.Dir:
		return mismatch("no "+a.Path, "a folder", "%s exists", a.Path)
	}
	return mismatch("no "+a.Path, fmt.Sprintf("a file of %d bytes", e.Size), "%s exists", a.Path)
}

type fileCount struct {
	Path string `toml:"path" required:"true" help:"The folder. A missing one has no files."`
	Min  any    `toml:"min" as:"data" required:"true" help:"The least number of files."`
	Glob string `toml:"glob" help:"Which files count. By default **/*, all of them."`
}

func (*fileCount) ReadsNoStep() {}

func (a *fileCount) Validate() error {
	return errors.Join(validNumber("min", a.Min), validGlob("glob", a.Glob))
}

func validGlob(key, glob string) error {
	if doublestar.ValidatePattern(glob) {
		return nil
	}
	return keys.Invalid(key, `%q is not a glob: close each [ and {, or put \ before it`, glob)
}

func (a *fileCount) Check(_ context.Context, s Subject) error {
	least, err := numberKey("min", a.Min)
	if err != nil {
		return err
	}
	e, err := lookAt(s, a.Path)
	if err != nil {
		return err
	}
	glob := cmp.Or(a.Glob, "**/*")
	names, err := e.files.Glob(a.Path, glob, true)
	if err != nil || atLeast(int64(len(names)), least) {
		return err
	}
	if !e.found {
		return e.missing()
	}
	return mismatch(fmt.Sprintf("at least %v files", least), list(names, ", "), "%s matches %d under %s, fewer than %v", glob, len(names), a.Path, least)
}

type fileContains struct {
	Path  string `toml:"path" required:"true" help:"The file. A relative path is under the project."`
	Value string `toml:"value" required:"true" help:"The text to look for."`
}

func (*fileContains) ReadsNoStep() {}

func (a *fileContains) Check(_ context.Context, s Subject) error {
	e, err := lookAt(s, a.Path)
	if err != nil {
		return err
	}
	if !e.found {
		return e.missing()
	}
	f, err := find(func(w io.Writer) error { return e.files.Read(a.Path, w) }, a.Value)
	if err != nil || f.found {
		return err
	}
	value, actual := show(s, a.Value), show(s, string(f.start))
	if f.size > int64(len(f.start)) {
		actual = values.Mask(s.Mask).ShowEnds(string(f.start), string(f.window), f.size)
	}
	return mismatch(a.Path+" contains "+value, actual, "%s does not contain %s", a.Path, value)
}
