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

// filesChanged checks that a step made the listed changes to the project, and no others.
type filesChanged struct {
	Created  keys.OneOrMany[string] `toml:"created" as:"argv" help:"Globs under the project. Each must match something that the step created."`
	Modified keys.OneOrMany[string] `toml:"modified" as:"argv" help:"Globs that must each match something whose content, mode or owner the step changed."`
	Deleted  keys.OneOrMany[string] `toml:"deleted" as:"argv" help:"Globs that must each match something that the step deleted."`
	Ignore   keys.OneOrMany[string] `toml:"ignore" as:"argv" help:"Globs of files and folders that may change or not."`
}

func (*filesChanged) ReadsChanges() {}

// changeGlob is one glob of the assertion. kind is the key that lists it, such as "created" or "ignore".
type changeGlob struct {
	kind, glob string
	onlyFolder bool // it was written with a last slash
}

// globs returns the globs of all four keys.
func (a *filesChanged) globs() []changeGlob {
	var all []changeGlob
	add := func(kind string, globs []string) {
		for _, glob := range globs {
			all = append(all, changeGlob{kind: kind, glob: path.Clean(glob), onlyFolder: strings.HasSuffix(glob, "/")})
		}
	}
	add("created", a.Created)
	add("modified", a.Modified)
	add("deleted", a.Deleted)
	add("ignore", a.Ignore)
	return all
}

func (a *filesChanged) Validate() (err error) {
	for _, c := range a.globs() {
		err = errors.Join(err, c.validate())
	}
	return err
}

func (a *filesChanged) AlwaysHolds() (key, why string) {
	ignoresAll := slices.ContainsFunc(a.Ignore, func(glob string) bool { return slices.Contains([]string{"*", "**", "**/*"}, path.Clean(glob)) })
	if ignoresAll && len(a.Created)+len(a.Modified)+len(a.Deleted) == 0 {
		return "ignore", "every change is ignored and none is asked for, so this checks nothing: list what the step must change"
	}
	return "", ""
}

func (c changeGlob) validate() error {
	if path.IsAbs(c.glob) || strings.HasPrefix(c.glob, "~/") || strings.HasPrefix(c.glob+"/", "../") {
		return keys.Invalid(c.kind, "%s is outside the project, and files_changed looks only there: use path_exists or an effect", c.glob)
	}
	return validateGlob(c.kind, c.glob)
}

func (c changeGlob) matches(name string) bool {
	return c.glob == name || doublestar.MatchUnvalidated(c.glob, name)
}

// reachesInside reports false for a name that the glob matches only because its last /** may stand for nothing.
func (c changeGlob) reachesInside(name string) bool {
	return !strings.HasSuffix(c.glob, "/**") || doublestar.MatchUnvalidated(c.glob+"/*", name)
}

// covers reports whether the glob accounts for a change. Ignoring a folder ignores all that is in it.
func (c changeGlob) covers(change box.Change) bool {
	// build/ and build/** match build itself only if that may be a folder.
	mayBeItself := change.Dir || change.Link || !c.onlyFolder && c.reachesInside(change.Path)
	if c.kind != "ignore" {
		return c.kind == change.Kind && mayBeItself && c.matches(change.Path)
	}
	if mayBeItself && c.matches(change.Path) {
		return true
	}
	for name := path.Dir(change.Path); name != "."; name = path.Dir(name) {
		if c.matches(name) {
			return true
		}
	}
	return false
}

// isMet reports whether one of the changes is what the glob asks for.
func (c changeGlob) isMet(changes []box.Change) bool {
	return slices.ContainsFunc(changes, func(change box.Change) bool {
		// build/** also matches the folder build, but it asks for something inside that folder.
		return c.covers(change) && c.reachesInside(change.Path)
	})
}

// resolvedGlobs returns the globs relative to the project. It validates them again,
// now that the placeholders have been replaced.
func (a *filesChanged) resolvedGlobs(project string) ([]changeGlob, error) {
	globs := a.globs()
	for i := range globs {
		if project != "" {
			globs[i].glob = strings.TrimPrefix(globs[i].glob, project+"/")
		}
		if err := globs[i].validate(); err != nil {
			return nil, err
		}
	}
	return globs, nil
}

func (a *filesChanged) Check(ctx context.Context, s Subject) error {
	changes, implied, err := projectChanges(s)
	if err != nil {
		return err
	}
	globs, err := a.resolvedGlobs(s.Volatile()["project"])
	if err != nil {
		return err
	}

	// Each glob must match a change.
	var expected, unmet []string
	for _, c := range globs {
		if c.kind == "ignore" {
			continue
		}
		expected = append(expected, c.kind+" "+c.glob)
		if !c.isMet(changes) {
			unmet = append(unmet, c.kind+" "+c.glob)
		} else if !slices.ContainsFunc(changes, func(change box.Change) bool { return change.Path == c.glob }) {
			warnOfNameAsClass(ctx, s, c.glob)
		}
	}

	// Each change must match a glob.
	var actual, unlisted []string
	for _, change := range changes {
		i := slices.IndexFunc(globs, func(c changeGlob) bool { return c.covers(change) })
		ignored := i >= 0 && globs[i].kind == "ignore"
		if ignored || implied[change] {
			continue
		}
		actual = append(actual, change.Kind+" "+change.Path)
		if i < 0 {
			unlisted = append(unlisted, change.Kind+" "+change.Path)
		}
	}

	var problems []string
	if len(unmet) > 0 {
		problems = append(problems, "the step has not "+joinList(unmet, ", "))
	}
	if len(unlisted) > 0 {
		problems = append(problems, fmt.Sprintf("the step %s, which the assertion does not list", joinList(unlisted, ", ")))
	}
	if problems == nil {
		return nil
	}
	return mismatch(joinList(expected, ", "), joinList(actual, ", "), "%s", strings.Join(problems, "; "))
}

// projectChanges returns the step's changes under the project, with paths relative to it.
// implied holds the folders that were created or deleted along with their contents.
// Those need no glob of their own.
func projectChanges(s Subject) (changes []box.Change, implied map[box.Change]bool, err error) {
	if _, err := s.Result(""); err != nil {
		return nil, nil, err
	}
	all, err := s.Changes()
	if err != nil {
		return nil, nil, err
	}
	implied = map[box.Change]bool{}
	for _, change := range all {
		if change.Path == "project" && change.Kind == "modified" && !change.Dir {
			return nil, nil, errors.New("the step put a file or a link in place of the project's folder, so what changed in that cannot be told")
		}
		relative, inProject := strings.CutPrefix(change.Path, "project/")
		if !inProject {
			continue
		}
		change.Path = relative
		changes = append(changes, change)
		if change.Kind != "modified" {
			implied[box.Change{Path: path.Dir(change.Path), Kind: change.Kind, Dir: true}] = true
		}
	}
	return changes, implied, nil
}

func (*filesChanged) Inspects() (field string, finds bool) { return "", false }
