package watch

import (
	"context"
	"strings"

	"github.com/journey/journey/internal/base/gitcmd"
	"github.com/journey/journey/internal/base/lazy"
)

// toolFiles matches the names of what editors and tools write beside the files that people save.
var toolFiles = lazy.Regexp(`^(\.git|\.hg|\.jj|\.journey|\.idea|node_modules|__pycache__|\.DS_Store|\.#.*|#.*#|\..*\.sw[a-px]|.*~|.*\.journey-tmp)$`)

// ignoredByGit returns those of paths that git ignores. If git ignores root itself, it
// returns none: the rules of a repository around it say nothing about that project.
func ignoredByGit(ctx context.Context, root string, paths []string) map[string]bool {
	cmd := gitcmd.Command(ctx, root, "check-ignore", "-z", "--stdin")
	cmd.Stdin = strings.NewReader(strings.Join(append([]string{root}, paths...), "\x00"))
	out, _ := cmd.Output() // it fails when none is ignored, and outside a repository
	ignored := map[string]bool{}
	for path := range strings.SplitSeq(string(out), "\x00") {
		ignored[path] = true
	}
	if ignored[root] {
		return nil
	}
	return ignored
}
