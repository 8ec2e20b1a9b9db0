package changed

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/gitcmd"
	"github.com/journey/journey/internal/base/lazy"
)

var releaseTag = lazy.Regexp(`(?m)^v\d+\.\d+\.\d+$`)

// changesSince returns the files of the whole repository that differ from ref, as they are
// on disk now. A rename is a deletion and an addition, so both names count.
func changesSince(ctx context.Context, root, ref string) ([]change, error) {
	top, err := git(ctx, root, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("it needs a git repository: %w", err)
	}
	base, err := baseCommit(ctx, top, ref)
	if err != nil {
		return nil, err
	}
	tracked, err := git(ctx, top, "-c", "diff.autoRefreshIndex=true",
		"diff", "--name-status", "-z", "--no-renames", "--ignore-submodules=none", base, "--")
	if err != nil {
		return nil, err
	}
	untracked, err := git(ctx, top, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}

	var changes []change
	for pair := range slices.Chunk(splitAtNul(tracked), 2) {
		status, name := pair[0], pair[1]
		changes = append(changes, change{
			path:       filepath.Join(top, name),
			kind:       kindOfStatus(status),
			oldContent: func() (string, error) { return git(ctx, top, "cat-file", "blob", base+":"+name) },
		})
	}
	for _, name := range splitAtNul(untracked) {
		changes = append(changes, change{path: filepath.Join(top, name), kind: added})
	}
	return changes, nil
}

// kindOfStatus returns what a letter of git diff --name-status stands for.
func kindOfStatus(letter string) changeKind {
	switch letter {
	case "A":
		return added
	case "D":
		return deleted
	}
	return modified
}

// baseCommit returns the commit at which this branch left ref, so that what others have
// added there since does not count. The empty ref stands for the last release tag.
func baseCommit(ctx context.Context, top, ref string) (string, error) {
	if ref == "" {
		// This fails in a repository with no commit, which has no tag either.
		tags, _ := git(ctx, top, "tag", "--no-column", "--merged", "HEAD", "--sort=-version:refname")
		tag := releaseTag().FindString(tags)
		if tag == "" {
			return "", missingRefError(ctx, top, "no vX.Y.Z tag leads to this commit", "name a ref, as in --changed-since=origin/main")
		}
		ref = "refs/tags/" + tag
	}
	commit, err := git(ctx, top, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return "", missingRefError(ctx, top, fmt.Sprintf("there is no commit %q", ref), "check the name, or fetch it")
	}
	if mergeBase, err := git(ctx, top, "merge-base", commit, "HEAD"); err == nil {
		return mergeBase, nil
	}
	// The history between them is missing, so all that differs from ref counts.
	return commit, nil
}

// missingRefError returns the problem with its advice. In a shallow clone, the advice is to fetch the rest.
func missingRefError(ctx context.Context, top, problem, advice string) error {
	shallow, _ := git(ctx, top, "rev-parse", "--is-shallow-repository")
	if shallow == "true" {
		return errors.New(problem + " in this shallow clone: run `git fetch --unshallow --tags`, or check out with fetch-depth: 0")
	}
	return errors.New(problem + ": " + advice)
}

// git returns what git prints, without the last newline. An error has only git's own
// message, since the user did not ask for the subcommand that failed.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := gitcmd.Output(ctx, dir, args...)
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return strings.TrimSuffix(out, "\n"), err
}

func splitAtNul(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == 0 })
}
