package catalogue

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/journey/journey/internal/authoring/echoagent"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/steps"
)

func (c *checker) checkProject(p *Project) {
	info, err := os.Stat(c.Dir)
	isFolder := err == nil && info.IsDir()
	if c.root.Key("catalogue").Exists() && !isFolder {
		c.Errorf(c.root.Key("catalogue"), "there is no folder %s%s", p.Catalogue, suggestFile(c.Dir))
	}
	for i, pattern := range p.PassEnv {
		if _, err := path.Match(pattern, ""); err != nil || !isEnvName(pattern) {
			c.Errorf(c.root.Key("pass_env").Index(i), "%q is not the name of a host variable, or a glob of names: a value goes in [env]", pattern)
		}
	}
	for i, name := range p.Secrets {
		if !isEnvName(name) {
			// The message leaves the entry out, because what follows an = would be the secret.
			c.Errorf(c.root.Key("secrets").Index(i), "secrets lists the names of host variables, never their values")
		}
	}
	for name, argv := range p.Capabilities {
		if len(argv) == 0 {
			c.Errorf(c.root.Key("capabilities").Key(name), "the capability %q needs a command", name)
		}
	}
	if len(p.CLI.Build) > 0 && len(p.CLI.Argv) == 0 && len(c.Problems) == 0 {
		c.Errorf(c.root.Key("cli"), `[cli] has a build but no argv: add argv = ["{stage}/NAME"]`)
	}
	c.checkDrivers(p.Driver)
	c.checkGlobs(c.root.Key("cli").Key("inputs"), p.CLI.Inputs)
	c.checkVariableNames(c.root.Key("vars"), p.Vars)
	c.checkEnvNames(c.root.Key("env"), p.Env)
	c.checkStrings(c.root, p, nil)
	validate(&c.Decoder, c.root.Key("drivers"), &p.Drivers)
}

func (c *checker) checkDrivers(names []string) {
	key := c.root.Key("driver")
	if key.Exists() && len(names) == 0 && len(c.Problems) == 0 {
		c.Errorf(key, `driver names no driver: write driver = ["sandbox", "local"], or remove it`)
	}
	for i, name := range names {
		if err := drivers.CheckName(cmp.Or(name, " ")); err != nil {
			c.Errorf(key, "%v", err)
		} else if name == drivers.Local && i < len(names)-1 {
			c.Errorf(key, "the local driver always works, so %s would never be used: put local last", names[i+1])
		}
	}
}

func (c *checker) checkCheckpoint(cp *Checkpoint) {
	if cp.Capture != "" && !isPlainName(cp.Capture) {
		c.Errorf(c.root.Key("capture"), "%q cannot be a capture's name: %s", cp.Capture, plainNameRule)
	}
	c.checkGlobs(c.root.Key("inputs"), cp.Inputs)
	c.checkStrings(c.root, &struct {
		Requires []string `toml:"requires"`
	}{cp.Requires}, nil)
	c.checkSteps("steps", cp.Steps)
	// After a capture the steps have not run, so the audit cannot use their results.
	if cp.Capture != "" {
		clear(c.earlierSteps)
	}
	c.checkSteps("audit", cp.Audit)
	c.checkCacheable(cp)
}

// checkCacheable reports the steps of a checkpoint that use something which its cache key does not cover.
func (c *checker) checkCacheable(cp *Checkpoint) {
	withoutProduct := cp.UsesCLI != nil && !*cp.UsesCLI
	for step := range c.Walk(c.stepsOfFiles(), cp.Steps, cp.Audit) {
		report := func(message string) {
			pos := step.Pos
			if pos.File != c.displayPath {
				message += " (" + c.displayPath + " runs this flow)"
			}
			c.Problems = append(c.Problems, Problem{Pos: pos, Message: message})
		}
		used := c.variablesUsedBy(step)
		if slices.Contains(used, "nonce") {
			report("a checkpoint cannot use nonce, even through [vars]: it is built once for many rows; use nonce in the journey")
		}
		if withoutProduct && (runsProduct(step) || slices.Contains(used, "stage")) {
			report("this step uses the product, but the checkpoint has uses_cli = false: remove that, so that a new product rebuilds it")
		}
	}
}

func runsProduct(step *Step) bool {
	runner, ok := step.Kind.(steps.ProductRunner)
	if !ok {
		return false
	}
	_, runs := runner.ProductArgs()
	return runs
}

func (c *checker) checkFlow(f *Flow) {
	for i, name := range f.Params {
		c.checkVariableName(c.root.Key("params").Index(i), name)
		if slices.Index(f.Params, name) < i {
			c.Errorf(c.root.Key("params").Index(i), "params has %q twice", name)
		}
	}
	if f.Steps != nil && len(f.Steps) == 0 {
		c.Errorf(c.root.Key("steps"), "a flow needs at least one step")
	}
	c.checkSteps("steps", f.Steps)
}

func (c *checker) checkScenario(s *Scenario) {
	if s.Agent != "echo" && s.BinaryName == "" && len(s.Argv) == 0 && len(c.Problems) == 0 {
		c.Errorf(c.root, `a scenario needs a program to drive: give binary_name or argv, or agent = "echo"`)
	}
	c.checkCheckpointName(c.root.Key("from_checkpoint"), s.FromCheckpoint)
	if name := s.InitialState.Template; name != "" {
		at := c.root.Path("initial_state.template")
		if !filepath.IsLocal(name) {
			c.Errorf(at, "template must be a folder inside templates/, and %q is not", name)
		} else if _, builtin := echoagent.Template(name); !builtin && c.otboxFolder("templates/"+name) == "" {
			c.checkFileExists(at, "templates/"+name)
		}
	}
	capture := c.root.Key("capture")
	dir := s.Capture.ArtifactDir
	if capture.Key("artifact_dir").Exists() && !isPlainName(dir) {
		c.Errorf(capture.Key("artifact_dir"), "%q cannot be a capture's name: %s", dir, plainNameRule)
	}
	c.checkGlobs(capture.Key("exclude"), s.Capture.Exclude)
	c.checkSteps("setup", s.Setup)
	for i, turn := range s.Turns {
		c.checkScenarioTurn(c.root.Key("turns").Index(i), &s.Turns[i])
		if turn.VerifyRegex != "" && len(turn.VerifyCommand) == 0 {
			c.Errorf(c.root.Key("turns").Index(i).Key("verify_regex"), "verify_regex needs a verify_command, whose output it matches")
		}
	}
	c.checkSteps("audit", s.Audit)
	withPlaceholders := *s
	withPlaceholders.Name, withPlaceholders.Description = "", ""
	c.checkStrings(c.root, &withPlaceholders, nil)
}

func (c *checker) checkScenarioTurn(at tomlfile.Location, turn *ScenarioTurn) {
	prompt := &turn.Prompt
	turn.NoPrompt = !at.Key("prompt").Exists()
	if turn.NoPrompt {
		prompt = nil
	} else if !at.Key("expect_regex").Exists() && turn.Gone == nil && turn.Expect == nil {
		c.Errorf(at, "a turn with a prompt needs expect_regex, gone or expect, which says when the program has answered")
	}
	reportErrors(&c.Decoder, at, turn.ValidateTurn(prompt, turn.ExpectRegex))
}

func (c *checker) checkTrajectories(t *Trajectories) {
	lines := map[string]int{}
	for i, trajectory := range t.Trajectories {
		at := c.root.Key("trajectories").Index(i).Key("name")
		line := lines[trajectory.Name]
		switch {
		case !at.Exists(): // The missing key has been reported already.
		case trajectory.Name == "":
			c.Errorf(at, "a trajectory's name cannot be empty")
		case line != 0:
			c.Errorf(at, "the trajectory on line %d is already named %q", line, trajectory.Name)
		default:
			lines[trajectory.Name] = at.Pos().Line
		}
	}
}
