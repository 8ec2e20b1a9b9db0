package engine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/lazy"
)

// changedSince keeps the rows that what has changed since ref can affect, and notes why in each.
func (s *Session) changedSince(rows []*Row, ref string) ([]*Row, error) {
	changes, err := changesSince(s.cat.Root, ref)
	if err != nil {
		return nil, fmt.Errorf("--changed-since: %w", err)
	}
	return s.affected(rows, changes), nil
}

// runGit gives what git prints. It takes no lock, so it cannot get in the way of the user's own.
func runGit(dir, stdin string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"--no-optional-locks", "-C", dir}, args...)...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = errors.New(cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

func splitNul(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == 0 })
}

// changesSince lists the files of the whole repository that differ, as they are on disk now.
// A rename is a deletion and an addition, so both names count.
func changesSince(root, ref string) (changes []change, err error) {
	top, err := runGit(root, "", "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("it needs a git repository: %w", err)
	}
	base, err := baseCommit(top, ref)
	if err != nil {
		return nil, err
	}
	tracked, err := runGit(top, "", "-c", "diff.autoRefreshIndex=true", "diff", "--name-status", "-z", "--no-renames", "--ignore-submodules=none", base, "--")
	if err != nil {
		return nil, err
	}
	untracked, err := runGit(top, "", "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	for pair := range slices.Chunk(splitNul(tracked), 2) {
		how := map[string]string{"A": wasAdded, "D": wasDeleted}[pair[0]]
		before := func() (string, error) { return runGit(top, "", "cat-file", "blob", base+":"+pair[1]) }
		changes = append(changes, change{filepath.Join(top, pair[1]), cmp.Or(how, wasChanged), before})
	}
	for _, name := range splitNul(untracked) {
		changes = append(changes, change{path: filepath.Join(top, name), how: wasAdded})
	}
	return changes, nil
}

// offer is what decides whether preconditions choose a checkpoint.
type offer struct {
	Provides map[string]any
	Parent   string `toml:"composed_from"`
}

// offerChange is a change of a checkpoint's file, which may have moved a journey to another one.
type offerChange struct {
	change
	was, is offer
}

func offerChangeOf(c change) offerChange {
	o := offerChange{change: c}
	if c.how == wasChanged && c.before != nil {
		// What cannot be read offers nothing.
		text, _ := c.before()
		_, _ = toml.Decode(text, &o.was)
		_, _ = toml.DecodeFile(c.path, &o.is)
	}
	return o
}

func (o offerChange) mayMove(j *catalogue.Journey) bool {
	return o.how == wasDeleted || o.was.Parent != o.is.Parent ||
		slices.ContainsFunc(j.Asks(), func(ask catalogue.Ask) bool { return ask.Unmet(o.was.Provides) != ask.Unmet(o.is.Provides) })
}

var releaseTag = lazy.Regexp(`(?m)^v\d+\.\d+\.\d+$`)

// baseCommit gives the commit at which this branch left ref, so that what others have added there since is not counted.
func baseCommit(top, ref string) (string, error) {
	lacking := func(problem, advice string) error {
		if shallow, _ := runGit(top, "", "rev-parse", "--is-shallow-repository"); shallow == "true" {
			return errors.New(problem + " in this shallow clone: run `git fetch --unshallow --tags`, or check out with fetch-depth: 0")
		}
		return errors.New(problem + ": " + advice)
	}
	if ref == "" {
		tags, _ := runGit(top, "", "tag", "--no-column", "--merged", "HEAD", "--sort=-version:refname") // with no commit there is no tag
		tag := releaseTag().FindString(tags)
		if tag == "" {
			return "", lacking("no vX.Y.Z tag leads to this commit", "name a ref, as in --changed-since=origin/main")
		}
		ref = "refs/tags/" + tag
	}
	commit, err := runGit(top, "", "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return "", lacking(fmt.Sprintf("there is no commit %q", ref), "check the name, or fetch it")
	}
	// Where the history between them is missing, all that differs from ref counts.
	if fork, err := runGit(top, "", "merge-base", commit, "HEAD"); err == nil {
		return fork, nil
	}
	return commit, nil
}
