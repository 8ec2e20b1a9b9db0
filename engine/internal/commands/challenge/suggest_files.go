package challenge

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/tomlfile"
)

// maxNamedFiles is how many files a suggested check names.
const maxNamedFiles = 4

// literalPath matches a path that means itself in a glob, among placeholders, and between double quotes.
var literalPath = lazy.Regexp(`^[\pL\pN _%+=:,./-]+$`)

// suggestFileCheck returns a check for a step's changes, of which a lie makes none: files_changed where
// that can see them, and else an effect. It returns nil if the two honest runs have no change in common.
func (r *runner) suggestFileCheck(first, second *recording) *suggestion {
	if second == nil || !first.acts() || first.leftOnlyEmptyFiles {
		return nil
	}
	changes := r.commonChanges(first, second)
	if len(changes) == 0 {
		return nil
	}
	projectChanges := slices.DeleteFunc(slices.Clone(changes), func(change box.Change) bool { return !inProject(change.Path) })
	if first.inFlow() || first.inLab() || len(projectChanges) == 0 {
		return &suggestion{about: first, effect: effectKeys(changes[0], first.flowParams)}
	}
	return &suggestion{about: first, assertion: filesChangedKeys(projectChanges, first, second)}
}

// obviousFirst returns changes with the files first that a person would think of: those that are neither hidden nor deep down.
func obviousFirst(changes []box.Change) []box.Change {
	return slices.SortedStableFunc(slices.Values(changes), func(a, b box.Change) int {
		return cmp.Or(
			cmp.Compare(strings.Count(a.Path, "/."), strings.Count(b.Path, "/.")),
			cmp.Compare(strings.Count(a.Path, "/"), strings.Count(b.Path, "/")),
		)
	})
}

// commonChanges returns the changes that a step made in both honest runs, with placeholders in their paths.
// If no name is the same, it returns one folder in which both made the same kind of change, followed by /**.
func (r *runner) commonChanges(first, second *recording) []box.Change {
	inSecond := map[box.Change]bool{}
	for _, change := range second.changes {
		change.Path = second.placeholders.insert(change.Path)
		inSecond[change] = true
		for dir := path.Dir(change.Path); dir != "."; dir = path.Dir(dir) {
			inSecond[box.Change{Path: dir + "/**", Kind: change.Kind}] = true
		}
	}
	canName := func(name string) bool {
		rest := first.placeholders.strip(name)
		return r.session.Mask(name) == name && literalPath().MatchString(rest) && !unstableText().MatchString(rest)
	}

	changes := obviousFirst(first.changes)
	var common []box.Change
	for _, change := range changes {
		general := change
		general.Path = first.placeholders.insert(change.Path)
		if inSecond[general] && canName(change.Path) {
			common = append(common, general)
		}
	}
	if len(common) > 0 {
		return common
	}
	for _, change := range changes {
		for dir := path.Dir(change.Path); dir != "."; dir = path.Dir(dir) {
			folder := box.Change{Path: first.placeholders.insert(dir) + "/**", Kind: change.Kind}
			if inSecond[folder] && canName(dir) {
				return []box.Change{folder}
			}
		}
	}
	return nil
}

// filesChangedKeys returns the keys of a files_changed assertion that names the first few of a step's changes in the project.
func filesChangedKeys(changes []box.Change, first, second *recording) []string {
	named := changes[:min(len(changes), maxNamedFiles)]
	// A repository's own files are named only if there are no others.
	firstInGit := slices.IndexFunc(named, func(change box.Change) bool { return strings.Contains(change.Path, "/.git/") })
	if firstInGit > 0 {
		named = named[:firstInGit]
	}

	lines := []string{`kind = "files_changed"`, "step = " + tomlfile.FormatString(first.step.ID)}
	for _, kind := range []string{"created", "modified", "deleted"} {
		var globs []string
		for _, change := range named {
			if change.Kind == kind {
				globs = append(globs, strings.TrimPrefix(change.Path, "project/"))
			}
		}
		if len(globs) > 0 {
			lines = append(lines, kind+" = "+tomlfile.FormatValue(globs))
		}
	}
	if glob := ignoreGlob(named, first, second); glob != "" {
		lines = append(lines, "ignore = "+tomlfile.FormatValue([]string{glob}))
	}
	return lines
}

// ignoreGlob returns the glob that covers a step's other changes in the project, or "" if all are named.
func ignoreGlob(named []box.Change, recordings ...*recording) string {
	glob := ""
	for _, rec := range recordings {
		if rec.changedProjectCache {
			return "**"
		}
		for _, change := range rec.changes {
			change.Path = rec.placeholders.insert(change.Path)
			if !inProject(change.Path) || slices.Contains(named, change) {
				continue
			}
			if !strings.HasPrefix(change.Path, "project/.git/") {
				return "**"
			}
			glob = ".git"
		}
	}
	return glob
}

// effectKeys returns the keys of an effect that holds only when a change is made.
func effectKeys(change box.Change, flowParams map[string]any) []string {
	name, isFolder := strings.CutSuffix(change.Path, "/**")
	name = scriptPath(name, flowParams)
	read := func(script string) string {
		return `read = { type = "shell", run = ` + tomlfile.FormatString(script) + " }"
	}
	switch {
	case isFolder && change.Kind == "modified":
		return []string{read("find " + name + " -type f -print0 | xargs -0 cksum")}
	case isFolder:
		return []string{read("ls -AR " + name + " || true")}
	case change.Kind == "created":
		return []string{read("ls -d " + name), `after = "returncode == 0"`}
	case change.Kind == "deleted":
		return []string{read("ls -d " + name), `after = "returncode != 0"`}
	}
	// The change may be to the mode or to a link's target, which only ls shows.
	return []string{read("ls -ld " + name + "; cksum " + name + " || true")}
}

// scriptPath returns a path from the box's root as a word of a step's script.
func scriptPath(name string, flowParams map[string]any) string {
	top, rest, _ := strings.Cut(name, "/")
	rest = insertFlowParams(rest, flowParams)
	if top == "project" || top == "home" {
		name = path.Join("{"+top+"}", rest)
	} else {
		name = path.Join("{box_root}", top, rest)
	}
	if strings.Contains(name, " ") {
		return `"` + name + `"`
	}
	return name
}

// insertFlowParams replaces the words of a path that a flow was given by their placeholders, so that the flow's other calls pass too.
func insertFlowParams(name string, params map[string]any) string {
	for _, param := range slices.Sorted(maps.Keys(params)) {
		value, isString := params[param].(string)
		if isString && literalPath().MatchString(value) {
			word := regexp.MustCompile(`(^|[^\pL\pN_{])` + regexp.QuoteMeta(value) + `($|[^\pL\pN_}])`)
			name = word.ReplaceAllString(name, "${1}{"+param+"}${2}")
		}
	}
	return name
}
