package scaffold

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/journey/journey/internal/base/paths"
)

// projectDir is the root of the user's project.
type projectDir string

func (d projectDir) path(name string) string { return paths.Resolve(string(d), name) }

func (d projectDir) glob(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(string(d)), pattern) // a bad pattern matches nothing
	return names
}

func (d projectDir) has(pattern string) bool { return len(d.glob(pattern)) > 0 }

func (d projectDir) isFile(name string) bool {
	info, err := os.Stat(d.path(name))
	return err == nil && !info.IsDir()
}

// read returns a file's text without any byte order mark, or "" if the file does not exist.
func (d projectDir) read(name string) (string, error) {
	data, err := os.ReadFile(d.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimPrefix(string(data), "\uFEFF"), err
}

// portablePath returns a path that starts with {repo_root}, so that it works in any checkout.
// An absolute path outside the project is returned unchanged.
func (d projectDir) portablePath(name string) string {
	rel, err := filepath.Rel(string(d), d.path(name))
	if err == nil && (filepath.IsLocal(rel) || !filepath.IsAbs(name)) {
		return strings.TrimSuffix("{repo_root}/"+rel, "/.")
	}
	return name
}

// runTool runs one of the project's tools, such as go or cargo, and returns its standard output.
func (d projectDir) runTool(ctx context.Context, argv ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = string(d)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s %s: %s", argv[0], argv[1], strings.TrimSpace(string(exit.Stderr)))
	}
	return out, err
}
