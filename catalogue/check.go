package catalogue

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/variables"
)

// checker checks one decoded file against the rest of the catalogue.
type checker struct {
	*loader
	*source
	names *variables.Names // the variables that the file may use
	// ownNames is the part of names that a row of this journey can have values for. checkSyntax sets it on first use.
	ownNames *variables.Names
	// earlierSteps holds, by id, the steps checked so far. They are those that run before the one being checked.
	earlierSteps   map[string]*Step
	decodeProblems int  // how many problems the file had before checking began
	inAssertion    bool // an assertion is being checked
	inRawStep      bool // the step being checked has raw = true
}

// maxProblems limits the problems that are looked for in one file, because each suggestion searches all its names.
const maxProblems = 100

func (c *checker) tooManyProblems() bool { return len(c.Problems)-c.decodeProblems >= maxProblems }

// checkFile adds to s the problems that can only be found once every file is decoded.
func (l *loader) checkFile(s *source) {
	if !s.parsed {
		return
	}
	c := &checker{loader: l, source: s, names: l.Names, earlierSteps: map[string]*Step{}, decodeProblems: len(s.Problems)}
	switch m := s.model.(type) {
	case *Project:
		c.checkProject(m)
	case *Journey:
		c.names = m.Names
		c.checkJourney(m)
	case *Checkpoint:
		c.names = m.Names
		c.checkCheckpoint(m)
	case *Flow:
		c.names = m.Names
		c.checkFlow(m)
	case *Scenario:
		c.names = m.Names
		c.checkScenario(m)
	case *Trajectories:
		c.checkTrajectories(m)
	}
	c.checkFiles()
	c.checkPendingEnums()
	if c.tooManyProblems() {
		c.Errorf(c.root, "checking stopped after %d problems in this file: mend them, and check again for the rest", maxProblems)
	}
}

// checkCheckpointName reports a name that is not that of a checkpoint. An empty name is allowed.
func (c *checker) checkCheckpointName(at tomlfile.Location, name string) {
	if name != "" && c.Checkpoints[name] == nil {
		c.ErrorUnlessLenient(at, warning.MissingReference, "there is no checkpoint %q%s", name, suggest.Hint(name, slices.Collect(maps.Keys(c.Checkpoints))))
	}
}

// checkFileExists reports a file or folder that the catalogue lacks. A name with a placeholder is not checked.
func (c *checker) checkFileExists(at tomlfile.Location, name string) {
	if strings.Contains(name, "{") {
		return
	}
	full := paths.Resolve(c.Dir, name)
	if _, err := os.Stat(full); os.IsNotExist(err) {
		advice := suggestFile(full)
		if _, err := os.Stat(filepath.Join(c.Dir, "templates", name)); err == nil {
			advice = " (did you mean " + strconv.Quote("templates/"+name) + "?)"
		}
		c.ErrorUnlessLenient(at, warning.MissingReference, "there is no %s%s", c.relativePath(full), advice)
	}
}

func (c *checker) checkGlobs(at tomlfile.Location, patterns []string) {
	for i, pattern := range patterns {
		if !doublestar.ValidatePattern(pattern) {
			c.Errorf(at.Index(i), "%q is not a glob: close each [ and {, or put a \\ before it", pattern)
		}
	}
}

func (c *checker) checkEnvNames(at tomlfile.Location, env map[string]string) {
	for name, value := range env {
		if name == "PATH" && value == keys.Unset {
			c.Errorf(at.Key(name), "PATH cannot be unset, since programs are found by it: give it the folders to keep")
		}
		if !isEnvName(name) {
			c.Errorf(at.Key(name), "%q cannot be the name of an environment variable", name)
		}
	}
}

func isEnvName(name string) bool { return name != "" && !strings.ContainsAny(name, "=\x00") }
