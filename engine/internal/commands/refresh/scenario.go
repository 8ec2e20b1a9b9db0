package refresh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/captures"
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/authoring/echoagent"
	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/steps"
)

// versionTimeout bounds the version command, since a program may take its flag for a prompt and wait.
const versionTimeout = keys.Duration(20 * time.Second)

// maxVersionLength is how many bytes of a program's version are stored.
const maxVersionLength = 200

// scenario is a scenario file, with the session and the checkpoint that it runs on.
type scenario struct {
	*catalogue.Scenario
	session *run.Session
	base    string // empty for an empty box
}

// findScenarios returns scenarios by name or path, or all if names is empty. A base replaces their own checkpoints.
func findScenarios(s *run.Session, names []string, base string) ([]scenario, error) {
	cat := s.Catalogue
	known := slices.Sorted(maps.Keys(cat.Scenarios))
	if len(known) == 0 {
		return nil, fmt.Errorf("there is no scenario: write one in %s", cat.Folder("scenarios"))
	}
	if base != "" {
		if err := row.CheckCheckpoint(cat, base); err != nil {
			return nil, err
		}
	}
	if len(names) == 0 {
		names = known
	}
	var found []scenario
	for _, name := range names {
		at := slices.Index(known, name)
		if at < 0 {
			at = slices.IndexFunc(known, func(other string) bool {
				return strings.HasSuffix(filepath.Join(cat.Root, cat.Scenarios[other].Path), filepath.Join("/", name))
			})
		}
		if at < 0 {
			return nil, fmt.Errorf("there is no scenario %q%s: the catalogue has %s", name, suggest.Hint(name, known), strings.Join(known, ", "))
		}
		file := cat.Scenarios[known[at]]
		found = append(found, scenario{Scenario: file, session: s, base: cmp.Or(base, file.FromCheckpoint)})
	}
	return found, nil
}

func (sc scenario) captureDir() string {
	return filepath.Join(sc.session.Catalogue.Dir, "captures", sc.Capture.ArtifactDir)
}

// argv returns the command that the scenario drives, or nil for the built-in agent.
func (sc scenario) argv() []string {
	switch {
	case len(sc.Argv) == 0 && sc.Agent == echoagent.Name:
		return nil
	case sc.BinaryName != "" && (len(sc.Argv) == 0 || strings.HasPrefix(sc.Argv[0], "-")):
		return append([]string{sc.BinaryName}, sc.Argv...)
	}
	return sc.Argv
}

// program returns the program that must be installed, or "" for the built-in agent.
func (sc scenario) program() string {
	if argv := sc.argv(); len(argv) > 0 {
		return cmp.Or(sc.BinaryName, argv[0])
	}
	return ""
}

// newStep returns a step that the scenario implies. With no position, it points at the scenario's file.
func (sc scenario) newStep(id string, pos keys.Pos, implied steps.Implied) *catalogue.Step {
	return &catalogue.Step{ID: id, Type: implied.Type, Kind: implied.Kind, Pos: cmp.Or(pos, keys.Pos{File: sc.Path})}
}

// template returns the template's folder and, if the catalogue lacks it, the files of the built-in template of that name.
func (sc scenario) template() (dir string, builtin map[string]string) {
	name := sc.InitialState.Template
	if expanded, err := sc.session.Project.Placeholders("").Text(name); err == nil {
		name = expanded
	}
	dir = sc.session.Catalogue.Folder("templates/" + name)
	if _, err := os.Stat(dir); err != nil {
		builtin, _ = echoagent.Template(name)
	}
	return dir, builtin
}

// openBox forks the scenario's checkpoint into a new box, which the caller must close.
func (sc scenario) openBox(ctx context.Context) (*row.Execution, error) {
	s := sc.session
	// The otbox dialect loads a scenario whose checkpoint does not exist.
	if sc.base != "" && s.Catalogue.Checkpoints[sc.base] == nil {
		return nil, fmt.Errorf("there is no checkpoint %q: name another with --checkpoint", sc.base)
	}
	vars, err := s.Project.ForRow(&catalogue.Journey{}, nil)
	if err != nil {
		return nil, err
	}
	return row.Open(ctx, s.Deps(), row.OpenOptions{Label: sc.Name, Scope: vars, Names: sc.Names, Network: sc.Network, Checkpoint: sc.base})
}

// copyTemplate fills the box's project folder, and returns the step that failed, if one did.
func (sc scenario) copyTemplate(ctx context.Context, e *row.Execution) *row.StepRun {
	if sc.InitialState.Template == "" {
		return nil
	}
	var list []*catalogue.Step
	cat := sc.session.Catalogue
	dir, builtin := sc.template()
	from := "templates/" + sc.InitialState.Template
	if otboxs, _ := paths.Below(cat.Dir, dir); strings.HasPrefix(otboxs, "simulated_users/") {
		from = "simulated_users/" + from
	}
	for _, implied := range steps.Template(from, builtin) {
		list = append(list, sc.newStep("template", keys.Pos{}, implied))
	}
	return e.Run(ctx, row.PhaseSetup, list).Failed
}

// isInstalled reports whether the box has the scenario's program.
func (sc scenario) isInstalled(ctx context.Context, e *row.Execution) (bool, error) {
	program, err := e.Resolver(ctx).Placeholders().Argv([]string{sc.program()})
	if err != nil || sc.program() == "" || len(program) == 0 {
		return true, err
	}
	return captures.HasProgram(ctx, e.Worker(), program[0])
}

// version returns the program's version, or "" if it does not say. It asks in
// a separate box, so that nothing which the program writes then is captured.
func (sc scenario) version(ctx context.Context) (version string, installed bool, err error) {
	if sc.program() == "" {
		return echoagent.Version, true, nil
	}
	e, err := sc.openBox(ctx)
	if err != nil {
		return "", false, err
	}
	defer func() {
		_, closeErr := e.Close(ctx, row.CloseOptions{})
		err = errors.Join(err, closeErr)
	}()
	sc.copyTemplate(ctx, e) // the recording reports a template that cannot be copied
	installed, err = sc.isInstalled(ctx, e)
	if err != nil || !installed {
		return "", false, err
	}
	argv := sc.VersionArgv
	if len(argv) == 0 {
		argv = []string{sc.program(), "--version"}
	}
	step := sc.newStep("version", keys.Pos{}, steps.Program(argv))
	step.Timeout = versionTimeout
	outcome := e.Run(ctx, row.PhaseSetup, []*catalogue.Step{step})
	if outcome.Failed != nil {
		return "", true, context.Cause(ctx)
	}
	res := outcome.Steps[0].Result
	firstLine, _, _ := strings.Cut(strings.TrimSpace(string(res.Stdout.Data)+string(res.Stderr.Data)), "\n")
	version = sc.session.Mask(strings.TrimSpace(firstLine))
	version = strings.ReplaceAll(version, e.Worker().Box.Root, "{box_root}")
	return version[:min(len(version), maxVersionLength)], true, nil
}
