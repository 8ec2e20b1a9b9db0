package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/captures"
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/authoring/echoagent"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/steps"
)

// versionTimeout bounds the question for a program's version, which it may take for a prompt.
const versionTimeout = keys.Duration(20 * time.Second)

// scenario is a scenario as one command plays it.
type scenario struct {
	*catalogue.Scenario
	s    *Session
	base string // its checkpoint, or none
}

// scenarios finds scenarios by name or path, or with no names all. A base replaces their own checkpoints.
func (s *Session) scenarios(names []string, base string) (found []scenario, err error) {
	known := slices.Sorted(maps.Keys(s.cat.Scenarios))
	if len(known) == 0 {
		return nil, fmt.Errorf("there is no scenario: write one in %s", filepath.Join(s.cat.Dir, "scenarios"))
	}
	if base != "" && s.cat.Checkpoints[base] == nil {
		return nil, fmt.Errorf("there is no checkpoint %q%s", base, suggest.Hint(base, slices.Sorted(maps.Keys(s.cat.Checkpoints))))
	}
	if len(names) == 0 {
		names = known
	}
	for _, name := range names {
		at := slices.Index(known, name)
		if at < 0 {
			at = slices.IndexFunc(known, func(other string) bool {
				return strings.HasSuffix(filepath.Join(s.cat.Root, s.cat.Scenarios[other].Path), filepath.Join("/", name))
			})
		}
		if at < 0 {
			return nil, fmt.Errorf("there is no scenario %q%s: the catalogue has %s", name, suggest.Hint(name, known), strings.Join(known, ", "))
		}
		file := s.cat.Scenarios[known[at]]
		found = append(found, scenario{file, s, cmp.Or(base, file.FromCheckpoint)})
	}
	return found, nil
}

func (sc scenario) dir() string {
	return filepath.Join(sc.s.cat.Dir, "captures", sc.Capture.ArtifactDir)
}

// argv gives the command that it drives, which is none for the built-in agent.
func (sc scenario) argv() []string {
	switch {
	case len(sc.Argv) == 0 && sc.Agent == echoagent.Name:
		return nil
	case sc.BinaryName != "" && (len(sc.Argv) == 0 || strings.HasPrefix(sc.Argv[0], "-")):
		return append([]string{sc.BinaryName}, sc.Argv...)
	}
	return sc.Argv
}

// program names what must be installed, which is nothing for the built-in agent.
func (sc scenario) program() string {
	if argv := sc.argv(); len(argv) > 0 {
		return cmp.Or(sc.BinaryName, argv[0])
	}
	return ""
}

func (sc scenario) step(id string, pos keys.Pos, implied steps.Implied) *catalogue.Step {
	return &catalogue.Step{ID: id, Type: implied.Type, Kind: implied.Kind, Pos: cmp.Or(pos, keys.Pos{File: sc.Path})}
}

// template gives the folder of its template, and the built-in one's files where the catalogue has none.
func (sc scenario) template() (dir string, builtin map[string]string) {
	name := sc.InitialState.Template
	if plain, err := sc.s.hostScope(nil, "").Text(name); err == nil {
		name = plain
	}
	dir = filepath.Join(sc.s.cat.Dir, "templates", name)
	if _, err := os.Stat(dir); err != nil {
		builtin, _ = echoagent.Template(name)
	}
	return dir, builtin
}

// open forks its checkpoint into a new box.
func (sc scenario) open(ctx context.Context) (t *trial, err error) {
	var o opening
	if sc.base != "" {
		if sc.s.cat.Checkpoints[sc.base] == nil { // the otbox dialect loads such a file
			return nil, fmt.Errorf("there is no checkpoint %q: name another with --checkpoint", sc.base)
		}
		if o.from, err = sc.s.checkpoint(ctx, sc.s.opts.Driver, sc.base); err != nil {
			return nil, err
		}
	}
	vars, err := sc.s.rowScope(&catalogue.Journey{}, nil)
	if err != nil {
		return nil, err
	}
	t = sc.s.newTrial(sc.Name, vars, sc.Names)
	return t, t.start(ctx, o)
}

// copyTemplate gives the step that failed, if one did.
func (sc scenario) copyTemplate(ctx context.Context, t *trial) *stepRun {
	if sc.InitialState.Template == "" {
		return nil
	}
	var list []*catalogue.Step
	_, builtin := sc.template()
	for _, implied := range steps.Template("templates/"+sc.InitialState.Template, builtin) {
		list = append(list, sc.step("template", keys.Pos{}, implied))
	}
	return t.runList(ctx, phaseSetup, list)
}

func (sc scenario) installed(ctx context.Context, t *trial) (bool, error) {
	program, err := t.top.view(ctx, t.box).placeholders().Argv([]string{sc.program()})
	if err != nil || sc.program() == "" || len(program) == 0 {
		return true, err
	}
	return captures.HasProgram(ctx, t.box.worker, program[0])
}

// version asks the program in a box of its own, so that nothing which it writes then is captured.
// It is empty where the program does not say.
func (sc scenario) version(ctx context.Context) (version string, installed bool, err error) {
	if sc.program() == "" {
		return echoagent.Version, true, nil
	}
	t, err := sc.open(ctx)
	if err != nil {
		return "", false, err
	}
	defer func() {
		_, closeErr := t.finish(ctx, closing{})
		err = errors.Join(err, closeErr)
	}()
	sc.copyTemplate(ctx, t) // the refresh itself reports a template that cannot be copied
	if installed, err = sc.installed(ctx, t); !installed || err != nil {
		return "", false, err
	}
	argv := sc.VersionArgv
	if len(argv) == 0 {
		argv = []string{sc.program(), "--version"}
	}
	ask := sc.step("version", keys.Pos{}, steps.Program(argv))
	if ask.Timeout = versionTimeout; t.runList(ctx, phaseSetup, []*catalogue.Step{ask}) != nil {
		return "", true, context.Cause(ctx)
	}
	said := t.done[len(t.done)-1].result
	version, _, _ = strings.Cut(strings.TrimSpace(string(said.Stdout.Data)+string(said.Stderr.Data)), "\n")
	version = strings.ReplaceAll(sc.s.Mask(strings.TrimSpace(version)), t.box.worker.Box.Root, "{box_root}")
	return version[:min(len(version), 200)], true, nil
}

// digest covers the scenario but for its comments and layout, the flows that it calls, and its template.
func (sc scenario) digest() (string, error) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", sc.Definition)
	for step := range sc.s.cat.Walk(sc.Setup) {
		if caller, ok := step.Kind.(steps.FlowCaller); ok {
			if name, _ := caller.Calls(); sc.s.cat.Flows[name] != nil {
				fmt.Fprintf(hash, "%q", sc.s.cat.Flows[name].Definition)
			}
		}
	}
	var err error
	if dir, builtin := sc.template(); builtin != nil {
		fmt.Fprintf(hash, "%q", builtin)
	} else if sc.InitialState.Template != "" {
		err = fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() {
				return err
			}
			target, _ := os.Readlink(filepath.Join(dir, path)) // only a symlink has one
			var content []byte
			if d.Type().IsRegular() {
				content, err = os.ReadFile(filepath.Join(dir, path))
			}
			fmt.Fprintf(hash, "%q %q %x", path, target, sha256.Sum256(content))
			return err
		})
	}
	if err != nil {
		return "", fmt.Errorf("reading the template %s: %w", sc.InitialState.Template, err)
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
