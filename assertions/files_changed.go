package assertions

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/keys"
)

type filesChanged struct {
	Created  keys.OneOrMany[string] `toml:"created" as:"argv" help:"Globs under the project. Each must match something that the step created."`
	Modified keys.OneOrMany[string] `toml:"modified" as:"argv" help:"Globs that must each match something whose content or mode the step changed."`
	Deleted  keys.OneOrMany[string] `toml:"deleted" as:"argv" help:"Globs that must each match something that the step deleted."`
	Ignore   keys.OneOrMany[string] `toml:"ignore" as:"argv" help:"Globs of files and folders that may change or not."`
}

func (*filesChanged) ReadsChanges() {}

// claim is one glob, with the key that lists it.
type claim struct{ kind, glob string }

func (a *filesChanged) claims() (claims []claim) {
	lists := [][]string{a.Created, a.Modified, a.Deleted, a.Ignore}
	for i, kind := range []string{"created", "modified", "deleted", "ignore"} {
		for _, glob := range lists[i] {
			claims = append(claims, claim{kind, path.Clean(glob)})
		}
	}
	return claims
}

func (a *filesChanged) Validate() (err error) {
	for _, c := range a.claims() {
		err = errors.Join(err, c.valid())
	}
	return err
}

func (c claim) valid() error {
	if path.IsAbs(c.glob) || strings.HasPrefix(c.glob+"/", "../") {
		return keys.Invalid(c.kind, "%s is outside the project, and files_changed looks only there: use path_exists or an effect", c.glob)
	}
	return validGlob(c.kind, c.glob)
}

func (c claim) matches(name string) bool {
	return c.glob == name || doublestar.MatchUnvalidated(c.glob, name)
}

// covers says whether the claim accounts for a change. To ignore a folder is to ignore all in it.
func (c claim) covers(change box.Change) bool {
	if c.kind != "ignore" {
		return c.kind == change.Kind && c.matches(change.Path)
	}
	for name := change.Path; name != "."; name = path.Dir(name) {
		if c.matches(name) {
			return true
		}
	}
	return false
}

func (a *filesChanged) Check(_ context.Context, s Subject) error {
	changes, implied, err := projectChanges(s)
	if err != nil {
		return err
	}
	var expected, actual, unmet, unlisted []string
	claims := a.claims()
	for i := range claims {
		c := &claims[i]
		if project := s.Volatile()["project"]; project != "" {
			c.glob = strings.TrimPrefix(c.glob, project+"/")
		}
		if err := c.valid(); err != nil {
			return err
		}
		if c.kind == "ignore" {
			continue
		}
		expected = append(expected, c.kind+" "+c.glob)
		// build/** matches the folder build too, but claims that there is something in it.
		if !slices.ContainsFunc(changes, func(change box.Change) bool {
			return c.covers(change) && c.glob != change.Path+"/**"
		}) {
			unmet = append(unmet, c.kind+" "+c.glob)
		}
	}
	for _, change := range changes {
		by := slices.IndexFunc(claims, func(c claim) bool { return c.covers(change) })
		if implied[change] || by >= 0 && claims[by].kind == "ignore" {
			continue
		}
		actual = append(actual, change.Kind+" "+change.Path)
		if by < 0 {
			unlisted = append(unlisted, change.Kind+" "+change.Path)
		}
	}
	var faults []string
	if len(unmet) > 0 {
		faults = append(faults, "the step has not "+list(unmet, ", "))
	}
	if len(unlisted) > 0 {
		faults = append(faults, fmt.Sprintf("the step %s, which the assertion does not list", list(unlisted, ", ")))
	}
	if faults == nil {
		return nil
	}
	return mismatch(list(expected, ", "), list(actual, ", "), "%s", strings.Join(faults, "; "))
}

// projectChanges gives the step's changes under the project, relative to it. Implied ones are
// folders that came or went with what is in them, and so need no glob of their own.
func projectChanges(s Subject) (changes []box.Change, implied map[box.Change]bool, err error) {
	if _, err := s.Result(""); err != nil {
		return nil, nil, err
	}
	all, err := s.Changes()
	implied = map[box.Change]bool{}
	for _, change := range all {
		var inProject bool
		if change.Path, inProject = strings.CutPrefix(change.Path, "project/"); !inProject {
			continue
		}
		changes = append(changes, change)
		if change.Kind != "modified" {
			implied[box.Change{Path: path.Dir(change.Path), Kind: change.Kind, Dir: true}] = true
		}
	}
	return changes, implied, err
}
