package watch

import (
	"context"

	"github.com/journey/journey/internal/base/gitcmd"
	"github.com/journey/journey/internal/base/lazy"
)

// toolFiles matches the names of what editors and tools write beside the files that people save.
var toolFiles = lazy.Regexp(`^(\.git|\.hg|\.jj|\.journey|\.idea|node_modules|__pycache__|\.DS_Store|\.#.*|#.*#|\..*\.sw[a-px]|.*~|.*\.journey-tmp)$`)

// ignoredByGit returns those of paths that git ignores. If git ignores root itself, it
// returns none: the rules of a repository around it say nothing about that project.
func ignoredByGit(ctx context.Context, root string, paths []string) map[string]bool {
	ignored := gitcmd.Ignored(ctx, root, append([]string{root}, paths...))
	if ignored[root] {
		return nil
	}
	return ignored
}
