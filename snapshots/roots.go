package snapshots

import "github.com/journey/journey/internal/base/rewrite"

// Roots are the folders that a box's files may name, and that differ from box to box:
// the box's own root, {stage} and {repo_root}.
type Roots struct{ Box, Stage, Repo string }

// Rewrite returns a copy of a variable's value in which the paths under r are changed to those under to.
func (r Roots) Rewrite(value any, to Roots) any { return rewriteValue(r.contentRewriter(to), value) }

func rewriteValue(rewriter *rewrite.Rewriter, value any) any {
	switch value := value.(type) {
	case string:
		return rewriter.String(value)
	case []any:
		list := make([]any, len(value))
		for i, member := range value {
			list[i] = rewriteValue(rewriter, member)
		}
		return list
	case map[string]any:
		table := make(map[string]any, len(value))
		for key, member := range value {
			table[rewriter.String(key)] = rewriteValue(rewriter, member)
		}
		return table
	}
	return value
}

// contentRewriter returns the rewriter from r to to for text files and the targets of symlinks.
func (r Roots) contentRewriter(to Roots) *rewrite.Rewriter {
	rewriter := r.nameRewriter(to)
	rewriter.Path(r.Box, to.Box)
	rewriter.Path(r.Stage, to.Stage)
	rewriter.Path(r.Repo, to.Repo)
	return rewriter
}

// nameRewriter returns the rewriter from r to to for the names of files and folders.
// Coding agents name a folder after the project's path, with dashes for slashes.
func (r Roots) nameRewriter(to Roots) *rewrite.Rewriter {
	var rewriter rewrite.Rewriter
	rewriter.Dashed(r.Box, to.Box)
	return &rewriter
}
