package run

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/journey/journey/internal/base/gitcmd"
)

// describeCommit asks git about the repository while the rows run, and returns a function
// that waits for the answer. Outside a repository the commit is empty.
func (s *Session) describeCommit(ctx context.Context) func() (commit string, dirty bool) {
	answer := make(chan string, 1)
	go func() {
		defer close(answer)
		if isInRepository(s.Catalogue.Root) {
			status, _ := gitcmd.Output(ctx, s.Catalogue.Root, "status", "--porcelain=v2", "--branch") // a report can do without
			answer <- status
		}
	}()
	return func() (commit string, dirty bool) {
		for line := range strings.Lines(<-answer) {
			oid, found := strings.CutPrefix(line, "# branch.oid ")
			if found && !strings.HasPrefix(oid, "(") { // "(initial)" before the first commit
				commit = strings.TrimSpace(oid)
			}
			dirty = dirty || !strings.HasPrefix(line, "#")
		}
		return commit, dirty
	}
}

// isInRepository reports whether dir or a folder above it has a .git, which is cheaper than asking git.
func isInRepository(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
		return true
	}
	return dir != filepath.Dir(dir) && isInRepository(filepath.Dir(dir))
}
