package scaffold

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/host/box"
)

// Seen is what one run of the product in a box was given, and what it did.
type Seen struct {
	Names
	Args           []string // as written in a journey, with placeholders
	Stdin          *string
	Timeout        time.Duration // 0 for the default
	Returncode     int
	Stdout, Stderr Stream
	Changes        []Change
	// Files are the contents of the files that the box was given first, by path.
	Files map[string]string
	// Again is the same run in another box, or nil. What differs there is left open.
	Again *Seen
	// Ignored are the paths in the project whose changes the journey should ignore.
	Ignored []string
	// Values are the variables whose values will differ in another run, including secrets.
	Values map[string]string
	// Mask hides the secrets in a text.
	Mask func(string) string
}

// Stream is the start of the product's standard output or standard error.
type Stream struct {
	Text      string
	Truncated bool // the output is longer than Text
}

// Change is a file or folder that the run changed.
type Change struct {
	box.Change
	Content string // the file's content after the run, if it is small and was read
	Chmod   bool   // its mode changed
}

// Idle reports whether the run looks like that of a program which does nothing.
func (s *Seen) Idle() bool {
	silent := s.Stdout.Text == "" && s.Stderr.Text == ""
	unchanged := len(s.changesIn("project/")) == 0 && len(s.homeChanges()) == 0
	return s.Returncode == 0 && silent && unchanged
}

// ShowsUsage reports whether the product printed a usage message.
func (s *Seen) ShowsUsage() bool {
	return regexp.MustCompile(`(?im)^\W*usage\b|\busage:`).MatchString(s.Stdout.Text + "\n" + s.Stderr.Text)
}

// changesIn returns the changes below one folder of the box, with paths relative to it.
// It leaves out a folder that was created or deleted along with its files.
func (s *Seen) changesIn(dir string) []Change {
	implied := map[box.Change]bool{}
	for _, c := range s.Changes {
		parent := box.Change{Path: path.Dir(c.Path), Kind: c.Kind, Dir: true}
		implied[parent] = c.Kind != "modified"
	}
	var changes []Change
	for _, c := range s.Changes {
		relative, inside := strings.CutPrefix(c.Path, dir)
		if inside && !implied[c.Change] {
			c.Path = relative
			changes = append(changes, c)
		}
	}
	return changes
}

// homeChanges returns the changes in the home folder, except in .cache, which a product may or may not fill.
func (s *Seen) homeChanges() []Change {
	return slices.DeleteFunc(s.changesIn("home/"), func(c Change) bool { return strings.HasPrefix(c.Path+"/", ".cache/") })
}
