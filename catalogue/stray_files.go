package catalogue

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/tomlfile"
)

var (
	stepsKey = lazy.Regexp(`(?m)^\s*(\[\[(steps|cases)\]\]|steps\s*=\s*\[)`)
	// nearTOML matches the endings that a file has if .toml was mistyped, forgotten or added to by an editor.
	nearTOML = lazy.Regexp(`(?i)^[^.]*$|\.([toml]{2,5} ?|txt|ya?ml)$`)
)

// noteOtherFile warns of a file among the journeys, checkpoints, flows or scenarios that was meant to be one of them.
func (l *loader) noteOtherFile(path string) {
	if name := filepath.Base(path); nearTOML().MatchString(name) && (filepath.Ext(name) == ".tml" || hasSteps(path)) {
		l.warnOfFile(path, warning.StrayFile, "this file is never read, since its name does not end in .toml: rename it")
	}
}

// findMisplacedFiles warns of journeys directly in the catalogue, or in a folder whose name is nearly right.
func (l *loader) findMisplacedFiles(namedFiles []string) {
	check := func(path string) {
		if !slices.Contains(namedFiles, path) && hasSteps(path) {
			l.warnOfFile(path, warning.StrayFile, "this file has steps, but is never read where it is: move it into "+l.relativePath(l.Folder("journeys")+"/"))
		}
	}
	folders := []string{"journeys", "checkpoints", "flows", "scenarios"}
	entries, _ := os.ReadDir(l.Dir) // listFiles reports a catalogue that cannot be read
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(l.Dir, entry.Name())
		if strings.HasPrefix(name, ".") || slices.Contains(folders, name) {
			continue
		}
		if _, isNear := suggest.Nearest(name, folders); isNear && entry.IsDir() {
			_ = walkTOML(path, nil, check, func(string) {}) // such a folder need not be readable
		} else if isTOML(name) {
			check(path)
		}
	}
}

func hasSteps(path string) bool {
	text, problem := tomlfile.Read(path, path)
	return problem == nil && stepsKey().Match(text)
}

func (l *loader) warnOfFile(path string, name warning.Name, message string) {
	l.fileWarnings = append(l.fileWarnings, warning.Warning{Name: name, File: l.relativePath(path), Line: 1, Message: message})
}
