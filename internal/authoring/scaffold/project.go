package scaffold

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Project is a journey.toml to write.
type Project struct {
	Kind   string   // Go, Cargo, npm, Python, Make or shell; empty for a command from --cli
	Name   string   // the name of the program to test
	Others []string // the project's other programs

	argv, build, inputs []string // the keys of [cli]
	buildComment        string   // explains a build that is not obvious
	env                 []envVar
}

type envVar struct{ name, value string }

// projectKind is a language or build system that Recognise knows.
type projectKind struct {
	name    string
	markers []string // globs of files, any of which shows that a project is of this kind
	find    func(context.Context, projectDir) (*Project, error)
}

const shellKind = "shell"

func projectKinds() []projectKind {
	return []projectKind{
		{"Go", []string{"go.mod", "go.work"}, goProject},
		{"Cargo", []string{"Cargo.toml"}, cargoProject},
		{"npm", []string{"package.json"}, npmProject},
		{"Python", []string{"pyproject.toml", "setup.cfg", "setup.py", "requirements.txt", "*.py"}, pythonProject},
		{"Make", makefileNames(), makeProject},
		{shellKind, []string{"*"}, scriptProject},
	}
}

// errNoProgram means that a project has nothing to run, for example because it is a library.
var errNoProgram = errors.New("it has no program")

// Recognise finds the program of the project in dir, which is absolute.
func Recognise(ctx context.Context, dir string) (*Project, error) {
	var libraries []string
	for _, kind := range projectKinds() {
		if !slices.ContainsFunc(kind.markers, projectDir(dir).has) {
			continue
		}
		p, err := kind.find(ctx, projectDir(dir))
		if errors.Is(err, errNoProgram) {
			if kind.name != shellKind { // which any folder may be
				libraries = append(libraries, kind.name)
			}
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading this %s project: %w\nmend that, or name the program: journey init --cli 'COMMAND'", kind.name, err)
		}
		p.Kind = kind.name
		return p, nil
	}
	found := "no Go, Cargo, npm, Python or Make project, and no lone shell script,"
	if len(libraries) > 0 {
		found = "no program in the " + strings.Join(libraries, " or ") + " project"
	}
	return nil, fmt.Errorf("found %s in %s: name the program to test, as in journey init --cli ./bin/tool", found, dir)
}

// TOML returns the text of the project's journey.toml. schema is the path of its JSON Schema, if it has one.
func (p *Project) TOML(schema string) string {
	f := &tomlBuilder{}
	f.schema(schema)
	f.line("# Journeys are in e2e/journeys. `journey run` runs them all, each in a private box.\n")
	f.line("# Every warning is a failure. A later release of journey may add a warning.\nstrict = true\n")
	f.line("# The first that works here. In the sandbox, steps cannot change the host's files or reach the network.")
	f.setList("driver", []string{"sandbox", "local"})
	f.line("\n[cli]")
	f.line("# The product. A step's argv is appended to this.")
	f.setList("argv", p.argv)
	if len(p.build) > 0 {
		f.line("# Runs once a run, outside the boxes. {stage} is then first on the PATH of each.")
		for line := range strings.Lines(p.buildComment) {
			f.line("# %s", strings.TrimSpace(line))
		}
		f.setList("build", p.build)
	}
	f.setList("inputs", p.inputs)
	if len(p.env) > 0 {
		f.line("\n[env]")
	}
	for _, variable := range p.env {
		f.set(variable.name, variable.value)
	}
	return f.String()
}

// buildScript returns the argv of a build that runs a shell script, with the stage folder as $1.
func buildScript(text string) []string { return []string{"sh", "-ec", text, "sh", "{stage}"} }

// chooseProgram returns the first preferred name that is in names, or else the first of names. It also returns the other names.
func chooseProgram(names []string, preferred ...string) (name string, others []string) {
	name = names[0]
	if at := slices.IndexFunc(preferred, func(p string) bool { return slices.Contains(names, p) }); at >= 0 {
		name = preferred[at]
	}
	return name, slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
}
