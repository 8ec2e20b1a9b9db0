package engine

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/authoring/inventory"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

// change is a file that differs. Its path is absolute, with no symlink among its folders.
type change struct {
	path, how string
	before    func() (string, error) // gives what it held, where that is known
}

const (
	wasAdded   = "is new"
	wasChanged = "changed"
	wasDeleted = "was deleted"
)

// lean is something that a row rests on: a file, a folder with all in it, or what a glob under that folder matches.
type lean struct{ path, glob, what string }

func isWithin(path, dir string) bool {
	return strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/' || dir == "/")
}

func (l lean) touchedBy(c change) bool {
	if isWithin(l.path, c.path) { // a submodule or a symlink changes as one path
		return true
	} else if !isWithin(c.path, l.path) {
		return false
	}
	rest := strings.TrimPrefix(c.path[len(l.path):], "/")
	return l.glob == "" || doublestar.MatchUnvalidated(l.glob, rest) || doublestar.MatchUnvalidated(l.glob+"/**", rest)
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	} else if dir := filepath.Dir(path); dir != path {
		return filepath.Join(realPath(dir), filepath.Base(path))
	}
	return path
}

// inCatalogueParts says whether a path is one of those that journey itself gives a meaning.
func inCatalogueParts(path, dir string) bool {
	parts := []string{"journeys", "checkpoints", "flows", "scenarios", "templates", "captures", "golden", "trajectories.toml", inventory.FileName}
	return slices.ContainsFunc(parts, func(part string) bool { return isWithin(path, filepath.Join(dir, part)) })
}

// impact works out which rows some changes touch.
type impact struct {
	s       *Session
	root    string
	changes []change
	hits    map[lean][]change
}

// affected keeps the rows that the changes can affect, and notes why in each.
func (s *Session) affected(rows []*Row, changes []change) []*Row {
	im := &impact{s: s, root: realPath(s.cat.Root), hits: map[lean][]change{}}
	dir := realPath(s.cat.Dir)
	var outside []change
	var offers []offerChange
	for _, c := range changes {
		if isWithin(c.path, filepath.Join(im.root, ".journey")) {
			continue
		}
		im.changes = append(im.changes, c)
		// A catalogue at the root has the product's sources among its own files.
		if !isWithin(c.path, dir) || isWithin(im.root, dir) && !inCatalogueParts(c.path, dir) {
			outside = append(outside, c)
		} else if c.how != wasAdded && isWithin(c.path, filepath.Join(dir, "checkpoints")) {
			offers = append(offers, offerChangeOf(c))
		}
	}
	return slices.DeleteFunc(rows, func(row *Row) bool {
		row.changed = ""
		for _, l := range s.leans(row) {
			if hits := im.touching(l); len(hits) > 0 && row.changed == "" {
				row.changed = im.reason(hits, l.what)
			}
		}
		switch j := row.journey; {
		case row.changed != "":
		case len(outside) > 0 && len(j.Covers) == 0:
			row.changed = im.reason(outside, "the journey has no covers")
		case len(j.Preconditions) > 0 && j.Seed == "" && len(j.FromCheckpoints) == 0:
			if at := slices.IndexFunc(offers, func(o offerChange) bool { return o.mayMove(j) }); at >= 0 {
				row.changed = im.reason([]change{offers[at].change}, "it may have been its checkpoint")
			}
		}
		return row.changed == ""
	})
}

func (im *impact) touching(l lean) []change {
	hits, known := im.hits[l]
	if known {
		return hits
	}
	// Both the link and what it leads to count.
	linked, resolved := l, l
	if resolved.path = realPath(l.path); isWithin(l.path, im.s.cat.Root) {
		linked.path = filepath.Join(im.root, l.path[len(im.s.cat.Root):])
	}
	for _, c := range im.changes {
		if linked.touchedBy(c) || resolved.touchedBy(c) {
			hits = append(hits, c)
		}
	}
	if im.hits[l] = hits; len(hits) == 0 && strings.HasPrefix(l.what, coversPrefix) && l.matchesNothing() {
		im.s.observer.Notice(l.what + ", which matches no file, so no change will pick its journey by it")
	}
	return hits
}

func (l lean) matchesNothing() bool {
	found := false
	_ = doublestar.GlobWalk(os.DirFS(l.path), l.glob, func(string, fs.DirEntry) error { // what cannot be read is not found
		found = true
		return fs.SkipAll
	})
	return !found
}

func (im *impact) reason(hits []change, what string) string {
	path, _ := filepath.Rel(im.root, hits[0].path) // both are absolute
	if len(hits) > 1 {
		return fmt.Sprintf("%s %s, and %d more (%s)", path, hits[0].how, len(hits)-1, what)
	}
	return fmt.Sprintf("%s %s (%s)", path, hits[0].how, what)
}

const coversPrefix = "it covers "

// leanList gathers what one row rests on.
type leanList struct {
	*Session
	leans       []lean
	checkpoints map[string]bool
}

// leans lists the files that a row rests on, the nearest first.
func (s *Session) leans(row *Row) []lean {
	l, j, f := &leanList{Session: s, checkpoints: map[string]bool{}}, row.journey, s.foresee(row)
	l.add(s.cat.Root, j.Path, "its own file")
	l.addGlobs(f.expand(j.Covers...), coversPrefix)
	l.addMentions(f, j)
	for _, list := range [][]*catalogue.Step{j.Setup, j.Steps, j.Cleanup} {
		f.walk(list, l.addStep)
	}
	for _, a := range j.Assertions {
		if reader, ok := a.Check.(assertions.Reader); ok {
			for _, path := range f.expand(reader.Reads()...) {
				l.add(s.cat.Dir, path, "its golden file")
			}
		}
		l.addMentions(f, a.Check)
	}
	l.addCheckpoint(row.base)
	l.addMentions(f, &catalogue.Project{CLI: s.cat.Project.CLI, Env: s.cat.Project.Env})
	if len(j.Covers) == 0 { // they may lie in the catalogue
		l.addGlobs(s.cat.Project.CLI.Inputs, "the product has ")
	}
	l.add(s.cat.Root, "journey.toml", "the project's settings")
	return l.leans
}

// add takes a path that only a run can know for all of the folder that it must be in.
func (l *leanList) add(dir, path, what string) {
	if known, _, cut := strings.Cut(path, unforeseen); cut {
		if path, _ = filepath.Split(known); known == "" {
			return // it is in the box
		}
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	l.leans = append(l.leans, lean{path: filepath.Clean(path), what: what})
}

func (l *leanList) addGlobs(globs []string, prefix string) {
	for _, written := range globs {
		written = strings.ReplaceAll(strings.TrimPrefix(written, l.cat.Root+"/"), unforeseen, "**")
		base, glob := doublestar.SplitPattern(filepath.Clean(written))
		if !doublestar.ValidatePattern(glob) {
			glob = "**"
		}
		l.add(l.cat.Root, base, prefix+written)
		l.leans[len(l.leans)-1].glob = strings.TrimSuffix(glob, ".")
	}
}

func (l *leanList) addStep(f foresight, step *catalogue.Step) bool {
	if caller, ok := step.Kind.(steps.FlowCaller); ok {
		if name, _ := caller.Calls(); l.cat.Flows[name] != nil {
			l.add(l.cat.Root, l.cat.Flows[name].Path, "its flow")
		}
	}
	if reader, ok := step.Kind.(steps.Reader); ok {
		for _, path := range f.expand(reader.Reads()...) {
			l.add(l.cat.Dir, path, "a step reads it")
		}
	}
	for field := range variables.Fields(step.Kind) {
		if field.Key == "from" { // a lab's checkpoint
			l.addCheckpoint(strings.Join(f.expand(field.Text), ""))
		}
	}
	l.addMentions(f, step)
	l.addMentions(f, step.Kind)
	return true
}

// addMentions finds the catalogue's files that scripts and arguments name, as in {catalogue}/fixtures/a.json.
func (l *leanList) addMentions(f foresight, fields any) {
	for field := range variables.Fields(fields) {
		if !strings.Contains(field.Text, "{") || strings.HasPrefix(field.Key, "covers") || strings.HasPrefix(field.Key, "matrix") {
			continue
		}
		for _, text := range f.expand(field.Text) {
			for _, rest := range strings.Split(strings.NewReplacer(`"/`, "/", "'/", "/").Replace(text), l.cat.Dir+"/")[1:] {
				if end := strings.IndexAny(rest, " \t\n\"';:|&<>()$*?["); end >= 0 {
					rest = rest[:end] + strings.Repeat(unforeseen, strings.Count("$*?[", rest[end:end+1]))
				}
				l.add(l.cat.Dir, "./"+rest, "the row names it")
			}
		}
	}
}

func (l *leanList) addCheckpoint(name string) {
	for _, cp := range slices.Backward(l.cat.Chain(name)) {
		if l.checkpoints[cp.Name] {
			return
		}
		l.checkpoints[cp.Name] = true
		if l.add(l.cat.Root, cp.Path, "its checkpoint"); cp.Capture != "" {
			l.add(l.cat.Dir, filepath.Join("captures", cp.Capture), "the capture of "+cp.Name)
		}
		f := newForesight(l.newScope(), cp.Names)
		l.addGlobs(f.expand(cp.Inputs...), cp.Name+" reads ")
		f.walk(slices.Concat(cp.Steps, cp.Audit), l.addStep)
	}
}
