// Package gitcmd runs the user's git.
package gitcmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Command prepares git to run in dir. It takes no optional lock, so a question never blocks the user's own git.
func Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-C", dir}, args...)...)
	cmd.Env = environ()
	return cmd
}

// environ returns our environment without the variables by which git points a hook at its repository. They
// hold only in the hook's own folder: elsewhere git would take that folder for the top of the work tree.
func environ() []string {
	names := []string{"GIT_INDEX_FILE", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"}
	// With both absolute, they are how the user keeps a repository apart from its files.
	if !filepath.IsAbs(os.Getenv("GIT_DIR")) || !filepath.IsAbs(os.Getenv("GIT_WORK_TREE")) {
		names = append(names, "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR")
	}
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// Output runs git in dir and returns its standard output. An error includes what git said.
func Output(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := Command(ctx, dir, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = &failure{said: strings.TrimSpace(string(exit.Stderr)), exit: exit}
	}
	if err != nil {
		return string(out), fmt.Errorf("git %s: %w", args[0], err)
	}
	return string(out), nil
}

// Ignored returns those of paths that git ignores in dir. Outside a repository it returns none.
func Ignored(ctx context.Context, dir string, paths []string) map[string]bool {
	cmd := Command(ctx, dir, "check-ignore", "-z", "--stdin")
	cmd.Stdin = strings.NewReader(strings.Join(paths, "\x00") + "\x00")
	out, _ := cmd.Output() // It fails when none is ignored, and outside a repository.
	ignored := map[string]bool{}
	for path := range strings.SplitSeq(string(out), "\x00") {
		ignored[path] = true
	}
	return ignored
}

// failure shows git's own message, and keeps its exit status for errors.As.
type failure struct {
	said string
	exit *exec.ExitError
}

func (f *failure) Error() string { return f.said }

func (f *failure) Unwrap() error { return f.exit }
