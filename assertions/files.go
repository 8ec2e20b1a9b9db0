package assertions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/values"
	"github.com/journey/journey/internal/lang/variables"
)

// boxFile is a path in a box, and what is there. Info is valid only if found is true.
type boxFile struct {
	box.Info
	files box.Files
	path  string
	found bool
}

// statFile looks up a path in the assertion's box. A missing file is not an error.
func statFile(s Subject, path string) (boxFile, error) {
	if path == "" {
		return boxFile{}, errors.New(`the path is empty: for the project's folder, write "."`)
	}
	files, err := s.Files()
	if err != nil {
		return boxFile{}, err
	}
	info, found, err := files.Stat(path)
	return boxFile{Info: info, files: files, path: path, found: found}, err
}

// missing returns the failure for a file that does not exist. It lists the nearest folder that does.
func (file boxFile) missing() error {
	dir := filepath.Dir(filepath.Clean(file.path))
	for dir != filepath.Dir(dir) {
		info, _, err := file.files.Stat(dir)
		if err != nil || info.Dir {
			break
		}
		dir = filepath.Dir(dir)
	}
	names, _ := file.files.Glob(dir, "*", false) // The list is only a hint, so an error does not matter.
	return mismatch(file.path+" exists", fmt.Sprintf("in %s: %s", dir, joinList(names, ", ")), "%s does not exist", file.path)
}

// pathExists checks that a file or folder exists or, if negated, that it does not.
type pathExists struct {
	Path string `toml:"path" as:"path" operand:"true" required:"true" help:"The file or folder. A relative path is under the project."`

	negated bool
}

func (*pathExists) ReadsNoStep() {}

func (a *pathExists) Check(ctx context.Context, s Subject) error {
	file, err := statFile(s, a.Path)
	switch {
	case err != nil:
		return err
	case !file.found && a.negated:
		if w, found := expression.DoubtAbsence(file.files, a.Path); found {
			warning.Raise(ctx, w.Name, "%s", w.Message)
		}
		return nil
	case file.found && !a.negated && !file.Dir && strings.HasSuffix(a.Path, "/"):
		return mismatch("a folder", "a file", "%s is not a folder", a.Path)
	case file.found && !a.negated:
		if box.IsDanglingLink(file.Info) {
			warning.Raise(ctx, warning.DanglingLink, "%s is a symbolic link that leads to nothing: make its target, or allow this if only the link is meant", a.Path)
		}
		return nil
	case !file.found:
		return file.missing()
	case file.Dir:
		return mismatch("no "+a.Path, "a folder", "%s exists", a.Path)
	}
	return mismatch("no "+a.Path, fmt.Sprintf("a file of %d bytes", file.Size), "%s exists", a.Path)
}

// fileCount checks that enough files under a folder match a glob.
type fileCount struct {
	Path string `toml:"path" as:"path" operand:"true" required:"true" help:"The folder. A missing one has no files."`
	Min  any    `toml:"min" as:"data" required:"true" help:"The least number of files."`
	Glob string `toml:"glob" operand:"true" help:"Which files count, starting from that folder. By default **/*, all of them."`
}

func (*fileCount) ReadsNoStep() {}

func (a *fileCount) Validate() error {
	return errors.Join(validateNumber("min", a.Min), validateGlob("glob", a.Glob))
}

func (a *fileCount) AlwaysHolds() (key, why string) {
	if n, ok := parseNumber(a.Min); ok && atLeast(int64(0), n) {
		return "min", fmt.Sprintf("min = %v always holds: for no file, write len(glob(…)) == 0 in an expr assertion", n)
	}
	return "", ""
}

var (
	nameInBrackets  = lazy.Regexp(`(?:^|[^\\])\[[A-Za-z_.]{2,}\]`)
	onlyPlaceholder = lazy.Regexp(`^\{[^{},]+\}$`)
)

// warnOfNameAsClass warns if a glob has a [ that only a variable put there, as a name such as [id].js does.
func warnOfNameAsClass(ctx context.Context, s Subject, glob string) {
	row, ok := s.(interface{ Written() Kind })
	if !ok || !nameInBrackets().MatchString(glob) {
		return
	}
	for field := range variables.Fields(row.Written()) {
		isWholeGlob := field.Key != "path" && onlyPlaceholder().MatchString(field.Text) // The variable holds a glob, so its [ is meant.
		if isWholeGlob || strings.Contains(field.Text, "[") {
			return
		}
	}
	warning.Raise(ctx, warning.LiteralPath, `in %s, the [ of a variable starts a set of characters: write \[ for the bracket itself`, glob)
}

func validateGlob(key, glob string) error {
	if doublestar.ValidatePattern(glob) {
		return nil
	}
	return keys.Invalid(key, `%q is not a glob: close each [ and {, or put \ before it`, glob)
}

func (a *fileCount) Check(ctx context.Context, s Subject) error {
	least, err := requireNumber("min", a.Min)
	if err != nil {
		return err
	}
	file, err := statFile(s, a.Path)
	if err != nil {
		return err
	}
	glob := cmp.Or(a.Glob, "**/*")
	names, err := file.files.Glob(a.Path, glob, true)
	if err != nil {
		return err
	}
	var counted []string
	for _, name := range names {
		path := name
		if !filepath.IsAbs(name) {
			path = filepath.Join(a.Path, name)
		}
		info, found, err := file.files.Stat(path)
		if err != nil {
			return err
		}
		if found && !info.Dir && !box.IsDanglingLink(info) { // The glob takes any link for a file.
			counted = append(counted, name)
		}
		if atLeast(int64(len(counted)), least) {
			break
		}
	}
	if atLeast(int64(len(counted)), least) {
		warnOfNameAsClass(ctx, s, glob)
		return nil
	}
	if !file.found {
		return file.missing()
	}
	return mismatch(fmt.Sprintf("at least %v files", least), joinList(counted, ", "), "%s matches %d under %s, fewer than %v", glob, len(counted), a.Path, least)
}

// fileContains checks that a file of any size contains a text.
type fileContains struct {
	Path  string `toml:"path" as:"path" operand:"true" required:"true" help:"The file. A relative path is under the project."`
	Value string `toml:"value" operand:"true" required:"true" help:"The text to look for."`
}

func (*fileContains) ReadsNoStep() {}

func (a *fileContains) Check(_ context.Context, s Subject) error {
	file, err := statFile(s, a.Path)
	if err != nil {
		return err
	}
	if !file.found {
		return file.missing()
	}
	f, err := find(func(w io.Writer) error { return file.files.Read(a.Path, w) }, a.Value)
	if err != nil {
		return err
	}
	if f.found {
		return nil
	}
	value, actual := show(s, a.Value), show(s, string(f.start))
	if f.size > int64(len(f.start)) {
		actual = values.Mask(s.Mask).ShowEnds(string(f.start), string(f.window), f.size)
	}
	return mismatch(a.Path+" contains "+value, actual, "%s does not contain %s", a.Path, value)
}
