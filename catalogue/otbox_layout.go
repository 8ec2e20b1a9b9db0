package catalogue

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/base/warning"
)

// This file finds the files of otbox's folder where otbox keeps them.

// otboxParents gives the folder that otbox keeps each of ours in.
var otboxParents = map[string]string{"journeys": "catalogue", "scenarios": "simulated_users", "templates": "simulated_users"}

// Folder returns the absolute path of a folder of the catalogue, such as "journeys" or "templates/NAME".
// In the otbox dialect that is otbox's place for it, if it exists only there.
func (c *Catalogue) Folder(name string) string {
	ours := filepath.Join(c.Dir, name)
	if theirs := c.otboxFolder(name); theirs != "" && !isFolder(ours) {
		return theirs
	}
	return ours
}

// otboxFolder returns otbox's place for a folder, or "" if it is not there.
func (c *Catalogue) otboxFolder(name string) string {
	top, _, _ := strings.Cut(name, "/")
	if parent := otboxParents[top]; parent != "" && c.Project.Otbox() && isFolder(filepath.Join(c.Dir, parent, name)) {
		return filepath.Join(c.Dir, parent, name)
	}
	return ""
}

// listOtboxFiles adds otbox's list of quarantined journeys, and warns of a folder of otbox's that one of ours hides.
func (l *loader) listOtboxFiles() {
	if !l.Project.Otbox() {
		return
	}
	for _, name := range []string{"journeys", "scenarios"} {
		if theirs := l.otboxFolder(name); theirs != "" && theirs != l.Folder(name) {
			l.warnOfFile(l.sources[0].path, warning.StrayFile,
				l.relativePath(theirs)+" is never read, since there is "+l.relativePath(l.Folder(name))+": keep one of the two")
		}
	}
	path := filepath.Join(l.Dir, "catalogue", "QUARANTINE.toml")
	if _, err := os.Lstat(path); err == nil {
		l.addSource(path, new(otboxQuarantine))
	}
}

// otboxQuarantine is otbox's catalogue/QUARANTINE.toml.
type otboxQuarantine struct {
	Entries []struct {
		Journeys []string `toml:"journeys" required:"true"`
		Expires  Date     `toml:"expires" required:"true"`
		Reason   string   `toml:"reason"`
		// These are for otbox's own linter.
		Rules []string `toml:"rules"`
		Issue string   `toml:"issue"`
		Added Date     `toml:"added"`
	} `toml:"entries"`
}

// applyOtboxQuarantine gives each journey that the file lists its date, unless the journey has its own.
func (l *loader) applyOtboxQuarantine(s *source, file *otboxQuarantine) {
	var names []string
	for _, j := range l.Journeys {
		names = append(names, j.Name)
	}
	for i, entry := range file.Entries {
		for n, name := range entry.Journeys {
			at := slices.Index(names, name)
			if at < 0 {
				s.Warnf(s.root.Key("entries").Index(i).Key("journeys").Index(n), warning.MissingReference, "there is no journey %q%s", name, suggest.Hint(name, names))
				continue
			}
			j := l.Journeys[at]
			if l.byModel[j].root.Key("quarantine_until").Exists() || j.QuarantineUntil > entry.Expires {
				continue
			}
			j.QuarantineUntil = entry.Expires
			if j.Disposition == "" {
				j.Reason = entry.Reason
			}
		}
	}
}
