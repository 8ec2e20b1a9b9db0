package engine

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/journey/journey/internal/host/box"
)

// mostNamedFiles is how many files a suggested check names.
const mostNamedFiles = 4

// plainPath matches a path that means itself in a glob, among placeholders, and between double quotes.
var plainPath = regexp.MustCompile(`^[\pL\pN _%+=:,./-]+$`)

// byPlainness puts first the files that a person would think of: not the hidden ones, nor those deep down.
func byPlainness(changes []box.Change) []box.Change {
	return slices.SortedStableFunc(slices.Values(changes), func(a, b box.Change) int {
		return cmp.Or(strings.Count(a.Path, "/.")-strings.Count(b.Path, "/."), strings.Count(a.Path, "/")-strings.Count(b.Path, "/"))
	})
}

// steady gives the changes that a step made in both honest runs, with placeholders in their paths.
// Where no name is the same, it gives one folder in which both made such a change, with /** after it.
func (c *challenge) steady(t, again *take) (found []box.Change) {
	seen := map[box.Change]bool{}
	for _, change := range again.changes {
		change.Path = again.general(change.Path)
		seen[change] = true
		for dir := path.Dir(change.Path); dir != "."; dir = path.Dir(dir) {
			seen[box.Change{Path: dir + "/**", Kind: change.Kind}] = true
		}
	}
	usable := func(name string) bool {
		bare := t.without(name)
		return c.s.Mask(name) == name && plainPath.MatchString(bare) && !unsteady.MatchString(bare)
	}
	changes := byPlainness(t.changes)
	for _, change := range changes {
		if general := (box.Change{Path: t.general(change.Path), Kind: change.Kind, Dir: change.Dir}); seen[general] && usable(change.Path) {
			found = append(found, general)
		}
	}
	for i := 0; found == nil && i < len(changes); i++ {
		for dir := path.Dir(changes[i].Path); found == nil && dir != "."; dir = path.Dir(dir) {
			if within := (box.Change{Path: t.general(dir) + "/**", Kind: changes[i].Kind}); seen[within] && usable(dir) {
				found = append(found, within)
			}
		}
	}
	return found
}

// checkFiles asks for the step's changes, of which a lie makes none: with files_changed
// where that can see them, and else with an effect.
func (c *challenge) checkFiles(t, again *take) (remedy, bool) {
	if again == nil || !t.acts() {
		return remedy{}, false
	}
	changes := c.steady(t, again)
	if len(changes) == 0 {
		return remedy{}, false
	}
	inProject := func(change box.Change) bool { return strings.HasPrefix(change.Path, "project/") }
	if t.path != "" || t.step.On != "" || !slices.ContainsFunc(changes, inProject) {
		return remedy{take: t, effect: t.effectOn(changes[0])}, true
	}
	changes = slices.DeleteFunc(changes, func(change box.Change) bool { return !inProject(change) })
	changes = changes[:min(len(changes), mostNamedFiles)]
	// A repository's own files are named only where there are no others.
	if at := slices.IndexFunc(changes, func(change box.Change) bool { return strings.Contains(change.Path, "/.git/") }); at > 0 {
		changes = changes[:at]
	}
	lines := []string{`kind = "files_changed"`, "step = " + tomlText(t.step.ID)}
	for _, kind := range []string{"created", "modified", "deleted"} {
		var globs []string
		for _, change := range changes {
			if change.Kind == kind {
				globs = append(globs, strings.TrimPrefix(change.Path, "project/"))
			}
		}
		if globs != nil {
			lines = append(lines, kind+" = "+tomlList(globs))
		}
	}
	if ignore := unnamed(changes, t, again); ignore != "" {
		lines = append(lines, "ignore = "+tomlList([]string{ignore}))
	}
	return remedy{take: t, assertion: lines}, true
}

// unnamed gives the glob that lets the rest of a step's changes in the project pass, if it needs one.
func unnamed(named []box.Change, takes ...*take) (glob string) {
	for _, t := range takes {
		if t.scratch {
			return "**"
		}
		for _, change := range t.changes {
			switch change.Path = t.general(change.Path); {
			case !strings.HasPrefix(change.Path, "project/") || slices.Contains(named, change):
			case strings.HasPrefix(change.Path, "project/.git/"):
				glob = ".git"
			default:
				return "**"
			}
		}
	}
	return glob
}

// effectOn gives the keys of an effect that holds only when that change is made.
func (t *take) effectOn(change box.Change) []string {
	name, isFolder := strings.CutSuffix(change.Path, "/**")
	top, rest, _ := strings.Cut(name, "/")
	if rest = t.inTermsOfParams(rest); top == "project" || top == "home" {
		name = path.Join("{"+top+"}", rest)
	} else {
		name = path.Join("{box_root}", top, rest)
	}
	if strings.Contains(name, " ") {
		name = `"` + name + `"`
	}
	read := func(script string) string { return `read = { type = "shell", run = ` + tomlText(script) + " }" }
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
	// The change may be of the mode or of a link's target, which only ls shows.
	return []string{read("ls -ld " + name + "; cksum " + name + " || true")}
}

// inTermsOfParams writes the words of a path that a flow was given as their placeholders, so that its other calls pass too.
func (t *take) inTermsOfParams(name string) string {
	for _, param := range slices.Sorted(maps.Keys(t.params)) {
		if value, isText := t.params[param].(string); isText && plainPath.MatchString(value) {
			word := regexp.MustCompile(`(^|[^\pL\pN_{])` + regexp.QuoteMeta(value) + `($|[^\pL\pN_}])`)
			name = word.ReplaceAllString(name, "${1}{"+param+"}${2}")
		}
	}
	return name
}
