package scaffold

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/journey/journey/internal/host/box"
)

// Change is a file or folder that the run changed.
type Change struct {
	box.Change
	Content string // of a small file that is there now, where it was read
	Chmod   bool   // its mode changed
}

const (
	// mostListed is how many changes in one folder are named. More become one glob.
	mostListed = 8
	// mostRead is how many files of the project, and of the home, get a check of their own.
	mostRead = 5
)

// under gives the changes in one folder of the box, relative to it, less the folders that came or went with their files.
func (s *Seen) under(dir string) (changes []Change) {
	implied := map[box.Change]bool{}
	for _, c := range s.Changes {
		implied[box.Change{Path: path.Dir(c.Path), Kind: c.Kind, Dir: true}] = c.Kind != "modified"
	}
	for _, c := range s.Changes {
		if rest, inside := strings.CutPrefix(c.Path, dir); inside && !implied[c.Change] {
			c.Path = rest
			changes = append(changes, c)
		}
	}
	return changes
}

// inHome leaves out caches, which a product may fill or not.
func (s *Seen) inHome() []Change {
	return slices.DeleteFunc(s.under("home/"), func(c Change) bool { return strings.HasPrefix(c.Path+"/", ".cache/") })
}

// project checks which of the project's files changed, and what the first of them hold.
func (r *reader) project(checks *file) {
	changes := r.under("project/")
	crowd := map[string]int{}
	for _, c := range changes {
		top, _, _ := strings.Cut(c.Path, "/")
		crowd[top]++
	}
	globs := map[string][]string{}
	var named []Change
	for _, c := range changes {
		glob, wild := r.glob(c.Path)
		if top, _, nested := strings.Cut(c.Path, "/"); nested && (top == ".git" || crowd[top] > mostListed) {
			glob, _ = r.glob(top)
			glob += "/**"
		} else if !wild {
			named = append(named, c)
		}
		if !slices.Contains(globs[c.Kind], glob) {
			globs[c.Kind] = append(globs[c.Kind], glob)
		}
	}
	checks.assertion("files_changed")
	for _, kind := range []string{"created", "modified", "deleted"} {
		checks.texts(kind, globs[kind])
	}
	checks.texts("ignore", r.Restless)
	for _, c := range named[:min(len(named), mostRead)] {
		r.content(checks, r.escape(c.Path), c)
	}
}

// content checks what a text file holds, and says whether it could.
func (r *reader) content(checks *file, written string, c Change) bool {
	if strings.Contains(c.Content, "\x00") || !utf8.ValidString(c.Content) {
		return false
	}
	ps, _ := r.read(c.Content).head(mostLines, mostBytes)
	text := r.steady(ps)
	if strings.TrimSpace(text) == "" {
		return false
	}
	checks.assertion("file_contains", "path", written, "value", text)
	return true
}

// home checks the changes that files_changed does not look at.
func (r *reader) home(step, checks *file) {
	changes := r.inHome()
	for _, c := range changes[:min(len(changes), mostRead)] {
		written := "{home}/" + r.escape(c.Path)
		switch glob, wild := r.glob(c.Path); {
		case wild && c.Kind == "created" && c.Dir: // an empty folder with a name of this run's
		case wild && c.Kind == "created":
			checks.assertion("file_count_min", "path", "{home}", "glob", glob)
			checks.line("min = 1")
		case c.Kind == "deleted":
			checks.assertion("path_not_exists", "path", written)
		case c.Kind == "modified":
			read := []string{"cksum", written}
			if c.Chmod || c.Dir {
				read = []string{"ls", "-ld", written}
			}
			step.line("\n[[steps.effects]]\nread = { type = \"shell\", argv = %s }", list(read))
			r.content(checks, written, c)
		case !r.content(checks, written, c):
			checks.assertion("path_exists", "path", written)
		}
	}
}
