package steps

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/keys"
)

// writeFile puts a file in the box.
type writeFile struct {
	Path    string    `toml:"path" as:"path" required:"true" help:"Where to write, under the project. Folders are made."`
	Content string    `toml:"content" help:"The file's text."`
	Mode    keys.Mode `toml:"mode" help:"Permissions, such as \"0755\"."`
}

func (s *writeFile) Run(_ context.Context, c *call) (*result.Result, error) {
	path := c.Box.Path(s.Path)
	r := &result.Result{Command: "write " + path}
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
	if _, err := file.WriteString(s.Content); err != nil {
		return err
	}
	return file.Close()
}

func (*writeFile) IsPassive() {}

func (*writeFile) Collects() (stdout, stderr bool) { return false, false }
