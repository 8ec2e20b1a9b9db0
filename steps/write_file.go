package steps

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/keys"
)

// writeFile puts a file in the box.
type writeFile struct {
	Path    string    `toml:"path" as:"path" required:"true" help:"Where to write, under the project. Folders are made."`
	Content string    `toml:"content" help:"The file's text."`
	Mode    keys.Mode `toml:"mode" help:"Permissions, such as \"0755\"."`
	Base64  string    `toml:"base64" as:"literal" help:"The file's bytes, in place of content."`
	Symlink string    `toml:"symlink" help:"Make a symbolic link to this, in place of a file."`
	Dir     bool      `toml:"dir" help:"Make a folder, in place of a file."`
}

func (s *writeFile) Validate() error {
	given := slices.DeleteFunc([]bool{s.Content != "", s.Base64 != "", s.Symlink != "", s.Dir}, func(set bool) bool { return !set })
	_, err := s.data()
	switch {
	case len(given) > 1:
		return keys.Invalid("", "give only one of content, base64, symlink and dir")
	case s.Symlink != "" && s.Mode.Set:
		return keys.Invalid("mode", "a symlink has no mode of its own: give it to the file that it leads to")
	case err != nil:
		return keys.Invalid("base64", "this is not base64: %v", err)
	}
	return nil
}

func (s *writeFile) data() ([]byte, error) {
	if s.Base64 == "" {
		return []byte(s.Content), nil
	}
	return base64.StdEncoding.DecodeString(strings.Join(strings.Fields(s.Base64), ""))
}

func (s *writeFile) Run(_ context.Context, c *call) (*result.Result, error) {
	path := c.Box.Path(s.Path)
	r := &result.Result{Command: "write " + path}
	if err := c.Box.CheckLinks(path); err != nil {
		return r, err
	}
	if !c.Box.CanWrite(path) {
		return r, fmt.Errorf("%s is outside the box, where nothing would remove it: write under {project}, {home} or {tmp}", path)
	}
	if err := s.write(path); err != nil {
		setExitError(r, 1, err)
	}
	return r, nil
}

func (s *writeFile) write(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if s.Dir {
		return s.makeDir(path)
	}
	if s.Symlink != "" {
		_ = syscall.Unlink(path) // Symlink reports what is still in the way.
		return os.Symlink(s.Symlink, path)
	}
	data, err := s.data()
	if err != nil {
		return err
	}
	if err := breakHardLink(path); err != nil {
		return err
	}
	// Without O_NONBLOCK, a named pipe at that path would block the step forever.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|syscall.O_NONBLOCK, s.Mode.Or(0o644))
	if err != nil {
		return err
	}
	defer file.Close()
	if s.Mode.Set {
		if err := file.Chmod(s.Mode.Bits); err != nil {
			return err
		}
	}
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Close()
}

// saveFile writes what a step collected to the path that its author chose, and through no link to a file outside the box.
func (c *call) saveFile(path string, data []byte) error {
	if err := c.Box.CheckLinks(path); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := breakHardLink(path); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}

// breakHardLink replaces a file that has other names by an empty one with the same mode.
// Those names may be outside the box, and writing to the file would change them too.
func breakHardLink(path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Sys().(*syscall.Stat_t).Nlink < 2 {
		return nil // Opening the file reports what is wrong with it.
	}
	path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	return os.Chmod(path, info.Mode())
}

func (s *writeFile) makeDir(path string) error {
	if err := os.MkdirAll(path, 0o755); err != nil || !s.Mode.Set {
		return err
	}
	return os.Chmod(path, s.Mode.Bits)
}

func (*writeFile) IsPassive() {}

func (*writeFile) Collects() (stdout, stderr bool) { return false, false }
