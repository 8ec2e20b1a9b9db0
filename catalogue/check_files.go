package catalogue

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/internal/authoring/echoagent"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

// checker is the second pass over one file.
type checker struct {
	*loader
	*source
	names *variables.Names
	near  *variables.Names // those of names that a row of this file can have; made when first needed
	// earlier holds the steps that have been checked, and so would have run.
	earlier map[string]*Step
	decoded int // how many problems the first pass found
}

// maxProblems bounds the second pass over one file, since each suggestion searches all its names.
const maxProblems = 100

func (c *checker) exhausted() bool { return len(c.Problems)-c.decoded >= maxProblems }

func (l *loader) check(s *source) {
	if !s.parsed {
		return
	}
	c := &checker{loader: l, source: s, names: l.Names, earlier: map[string]*Step{}, decoded: len(s.Problems)}
	switch m := s.model.(type) {
	case *Project:
		c.project(m)
	case *Journey:
		c.names = m.Names
		c.journey(m)
	case *Checkpoint:
		c.names = m.Names
		c.checkpoint(m)
	case *Flow:
		c.names = m.Names
		c.flow(m)
	case *Scenario:
		c.names = m.Names
		c.scenario(m)
	case *Trajectories:
		c.trajectories(m)
	}
	c.choices()
	if c.exhausted() {
		c.Fault(c.root, "checking stopped after %d problems in this file: mend them, and check again for the rest", maxProblems)
	}
}

func (c *checker) project(p *Project) {
	if info, err := os.Stat(c.Dir); c.root.Key("catalogue").Given() && (err != nil || !info.IsDir()) {
		c.Fault(c.root.Key("catalogue"), "there is no folder %s%s", p.Catalogue, nearFile(c.Dir))
	}
	for i, pattern := range p.PassEnv {
		if _, err := path.Match(pattern, ""); err != nil || !isEnvName(pattern) {
			c.Fault(c.root.Key("pass_env").Index(i), "%q is not the name of a host variable, or a glob of names: a value goes in [env]", pattern)
		}
	}
	for i, name := range p.Secrets {
		if !isEnvName(name) {
			// Not quoted: what follows an = would be the secret.
			c.Fault(c.root.Key("secrets").Index(i), "secrets lists the names of host variables, never their values")
		}
	}
	for name, argv := range p.Capabilities {
		if len(argv) == 0 {
			c.Fault(c.root.Key("capabilities").Key(name), "the capability %q needs a command", name)
		}
	}
	if len(p.CLI.Build) > 0 && len(p.CLI.Argv) == 0 && len(c.Problems) == 0 {
		c.Fault(c.root.Key("cli"), `[cli] has a build but no argv: add argv = ["{stage}/NAME"]`)
	}
	c.globs(c.root.Key("cli").Key("inputs"), p.CLI.Inputs)
	c.definitions(c.root.Key("vars"), p.Vars)
	c.environment(c.root.Key("env"), p.Env)
	c.fields(c.root, p, nil)
	validate(&c.Decoding, c.root.Key("drivers"), &p.Drivers)
}

func (c *checker) checkpoint(cp *Checkpoint) {
	if cp.Capture != "" && !isPlainName(cp.Capture) {
		c.Fault(c.root.Key("capture"), "%q cannot be a capture's name: %s", cp.Capture, plainNameRule)
	}
	c.globs(c.root.Key("inputs"), cp.Inputs)
	c.fields(c.root, &struct {
		Requires []string `toml:"requires"`
	}{cp.Requires}, nil)
	c.steps("steps", cp.Steps)
	// After a capture the steps have not run, so the audit cannot lean on their results.
	if cp.Capture != "" {
		clear(c.earlier)
	}
	c.steps("audit", cp.Audit)

	withoutProduct := cp.UsesCLI != nil && !*cp.UsesCLI
	for step := range c.Walk(cp.Steps, cp.Audit) {
		refuse := func(why string) {
			pos := step.Pos
			if pos.File != c.shown {
				why += " (" + c.shown + " runs this flow)"
			}
			c.Problems = append(c.Problems, Problem{Pos: pos, Message: why})
		}
		used := c.uses(step)
		if slices.Contains(used, "nonce") {
			refuse("a checkpoint cannot use nonce, even through [vars]: it is built once for many rows; use nonce in the journey")
		}
		if withoutProduct && (runsProduct(step) || slices.Contains(used, "stage")) {
			refuse("this step uses the product, but the checkpoint has uses_cli = false: remove that, so that a new product rebuilds it")
		}
	}
}

func runsProduct(step *Step) bool {
	runner, ok := step.Kind.(steps.ProductRunner)
	if ok {
		_, ok = runner.ProductArgs()
	}
	return ok
}

func (c *checker) flow(f *Flow) {
	for i, name := range f.Params {
		c.definition(c.root.Key("params").Index(i), name)
		if slices.Index(f.Params, name) < i {
			c.Fault(c.root.Key("params").Index(i), "params has %q twice", name)
		}
	}
	if f.Steps != nil && len(f.Steps) == 0 {
		c.Fault(c.root.Key("steps"), "a flow needs at least one step")
	}
	c.steps("steps", f.Steps)
}

func (c *checker) scenario(s *Scenario) {
	if s.Agent != "echo" && s.BinaryName == "" && len(s.Argv) == 0 && len(c.Problems) == 0 {
		c.Fault(c.root, `a scenario needs a program to drive: give binary_name or argv, or agent = "echo"`)
	}
	c.pin(c.root.Key("from_checkpoint"), s.FromCheckpoint)
	if name, at := s.InitialState.Template, c.root.Path("initial_state.template"); name != "" {
		if !filepath.IsLocal(name) {
			c.Fault(at, "template must be a folder inside templates/, and %q is not", name)
		} else if _, builtin := echoagent.Template(name); !builtin {
			c.exists(at, "templates/"+name)
		}
	}
	capture := c.root.Key("capture")
	if dir := s.Capture.ArtifactDir; capture.Key("artifact_dir").Given() && !isPlainName(dir) {
		c.Fault(capture.Key("artifact_dir"), "%q cannot be a capture's name: %s", dir, plainNameRule)
	}
	c.globs(capture.Key("exclude"), s.Capture.Exclude)
	c.steps("setup", s.Setup)
	for i, turn := range s.Turns {
		if turn.VerifyRegex != "" && len(turn.VerifyCommand) == 0 {
			c.Fault(c.root.Key("turns").Index(i).Key("verify_regex"), "verify_regex needs a verify_command, whose output it matches")
		}
	}
	expanded := *s
	expanded.Name, expanded.Description = "", ""
	c.fields(c.root, &expanded, nil)
}

func (c *checker) trajectories(t *Trajectories) {
	lines := map[string]int{}
	for i, trajectory := range t.Trajectories {
		at := c.root.Key("trajectories").Index(i).Key("name")
		switch line := lines[trajectory.Name]; {
		case !at.Given():
		case trajectory.Name == "":
			c.Fault(at, "a trajectory's name cannot be empty")
		case line != 0:
			c.Fault(at, "the trajectory on line %d is already named %q", line, trajectory.Name)
		default:
			lines[trajectory.Name] = at.Pos().Line
		}
	}
}

// pin checks that a checkpoint which a file asks for by name is there.
func (c *checker) pin(at tomlfile.Place, name string) {
	if name != "" && c.Checkpoints[name] == nil {
		c.Doubt(at, "there is no checkpoint %q%s", name, suggest.Hint(name, slices.Collect(maps.Keys(c.Checkpoints))))
	}
}

// exists checks that the catalogue has a file or folder, unless a placeholder makes its name.
func (c *checker) exists(at tomlfile.Place, name string) {
	if strings.Contains(name, "{") {
		return
	}
	full := under(c.Dir, name)
	if _, err := os.Stat(full); os.IsNotExist(err) {
		advice := nearFile(full)
		if _, err := os.Stat(filepath.Join(c.Dir, "templates", name)); err == nil {
			advice = " (did you mean " + strconv.Quote("templates/"+name) + "?)"
		}
		c.Doubt(at, "there is no %s%s", c.relative(full), advice)
	}
}

func (c *checker) globs(at tomlfile.Place, patterns []string) {
	for i, pattern := range patterns {
		if !doublestar.ValidatePattern(pattern) {
			c.Fault(at.Index(i), "%q is not a glob: close each [ and {, or put a \\ before it", pattern)
		}
	}
}

func (c *checker) environment(at tomlfile.Place, env map[string]string) {
	for name := range env {
		if !isEnvName(name) {
			c.Fault(at.Key(name), "%q cannot be the name of an environment variable", name)
		}
	}
}

func isEnvName(name string) bool { return name != "" && !strings.ContainsAny(name, "=\x00") }
