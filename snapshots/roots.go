package snapshots

import "github.com/journey/journey/internal/base/rewrite"

// Roots are the folders that a box's files may name, and that differ from box to box.
type Roots struct{ Box, Stage, Repo string }

// Rewrite gives a variable's value with the paths under r moved to those under to.
func (r Roots) Rewrite(value any, to Roots) any { return rewriteValue(r.paths(to), value) }

func rewriteValue(paths *rewrite.Rewriter, value any) any {
	switch value := value.(type) {
	case string:
		return paths.String(value)
	case []any:
		list := make([]any, len(value))
		for i, member := range value {
			list[i] = rewriteValue(paths, member)
		}
		return list
	case map[string]any:
		table := make(map[string]any, len(value))
		for key, member := range value {
			table[paths.String(key)] = rewriteValue(paths, member)
		}
		return table
	}
	return value
}

// paths rewrites text files and the targets of symlinks.
func (r Roots) paths(to Roots) *rewrite.Rewriter {
	paths := r.names(to)
	paths.Path(r.Box, to.Box)
	paths.Path(r.Stage, to.Stage)
	paths.Path(r.Repo, to.Repo)
	return paths
}

// names rewrites the names of files and folders.
func (r Roots) names(to Roots) *rewrite.Rewriter {
	var names rewrite.Rewriter
	names.Dashed(r.Box, to.Box)
	return &names
}
