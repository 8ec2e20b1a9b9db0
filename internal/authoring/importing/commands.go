package importing

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
)

// This file translates the commands that run a program, and those that prepare for one.

var (
	environmentName = lazy.Regexp(`^[A-Za-z_]\w*$`)
	backgroundWord  = lazy.Regexp(`^&(\w+&)?$`)
)

// step is one step of the journey. Its texts are expanded ones.
type step struct {
	comments []string // above it
	notes    []string // the comments among its checks
	guard    guard

	kind, id string   // its type; "" is cli
	argv     []string // nil if it has a script, or acts on a service
	script   []string
	program  string
	isShell  bool // a service whose argv is the whole command
	dir      string
	env      map[string]string
	negated  bool

	stdin               *string
	stdinFile, stdoutTo string
	ttyFile             string
	ttyStdin            bool

	name                    string // by which the script knows a command in the background
	service, action, signal string
	anyCode                 bool

	expect  []string
	streams map[string]string // the whole expected texts of stdout and stderr
	files   map[string]string // those of files
	save    map[string]string
	allow   []string
}

// addStep adds a step for the current line.
func (t *translator) addStep(s *step) *step {
	s.comments, s.guard, t.comments = t.comments, t.guard, nil
	t.steps = append(t.steps, s)
	return s
}

// lastStep returns a step that has just run whenever the current line runs. It adds one that does nothing if it must.
func (t *translator) lastStep() *step {
	if len(t.steps) > 0 {
		// A service's first step ends before its program has done anything, and a step cannot read what it saves.
		if s := t.steps[len(t.steps)-1]; t.guard.implies(s.guard) && s.save == nil && (s.kind != "service" || s.action == "wait") {
			return s
		}
	}
	return t.addStep(&step{kind: "shell", argv: []string{"true"}})
}

// saveValue makes s save the value of an expression, and returns the expanded text for it.
func (t *translator) saveValue(s *step, expression string) string {
	name := t.newName("text")
	s.save = withKey(s.save, name, expression)
	return variable(name)
}

func withKey(table map[string]string, key, value string) map[string]string {
	if table == nil {
		table = map[string]string{}
	}
	table[key] = value
	return table
}

// choose returns a text that is value if the current line runs, and otherwise old.
func (t *translator) choose(value, old string) string {
	own := t.guard.without(t.remaining)
	if len(own) == 0 {
		return value
	}
	line := t.guard
	defer func() { t.guard = line }()
	t.guard = t.remaining
	return t.saveValue(t.lastStep(), fmt.Sprintf("%s ? %s : %s", own, asExpression(value), asExpression(old)))
}

// resolve returns a path as the journey writes it: from the project, unless it is absolute.
func (t *translator) resolve(name string) string {
	if !isAbsolute(name) {
		name = path.Join(t.dir, name)
	}
	if rest, found := strings.CutPrefix(name, variable("project")+"/"); found && rest != "" {
		name = rest
	}
	if name = path.Clean(name); strings.HasPrefix(name, "~") || strings.HasPrefix(name, "-") {
		return "./" + name
	}
	return name
}

func isAbsolute(name string) bool {
	return strings.HasPrefix(name, "/") || strings.HasPrefix(name, mark)
}

func (t *translator) cd(c command) error {
	absolute := func(dir string) string {
		if isAbsolute(dir) {
			return dir
		}
		return variable("project") + "/" + dir
	}
	dir := t.resolve(c.args[0])
	if dir == "." || dir == variable("project") {
		dir = ""
	}
	// The script fails here if that is not a folder, even if no command follows.
	inArchive := slices.ContainsFunc(t.files, func(f file) bool { return strings.HasPrefix(f.path, dir+"/") })
	if dir != "" && !inArchive {
		t.addScript("test -d " + commandLine(dir))
	}
	if !t.remaining.implies(t.guard) {
		dir = t.choose(absolute(dir), absolute(t.dir))
	}
	t.dir = dir
	return nil
}

func (t *translator) setEnv(c command) error {
	for _, arg := range c.args {
		name, value, sets := strings.Cut(arg, "=")
		if !sets {
			continue // It only prints the variable in the test's log.
		}
		if name == "" || hasVariable(name) {
			return fmt.Errorf("the name in %q is empty, or known only in a run", strings.ReplaceAll(arg, mark, ""))
		}
		old, _ := t.lookUp(name)
		t.env[name] = t.choose(value, old)
	}
	return nil
}

// input is the file that stdin or ttyin has set aside for the next command.
type input struct {
	guard   guard
	path    string
	steps   int  // how many steps there were at its line
	isStdin bool // the terminal is standard input too
}

// readUnused makes the journey read, at its line, the file of an input that no command took. The script fails there without it.
func (t *translator) readUnused(in *input) {
	if in == nil {
		return
	}
	t.steps = slices.Insert(t.steps, in.steps, &step{kind: "shell", script: []string{"cat " + commandLine(in.path) + " >/dev/null"}, guard: in.guard})
	for _, other := range []*input{t.stdin, t.tty} {
		if other != nil && other.steps > in.steps {
			other.steps++
		}
	}
}

func (t *translator) setStdin(c command) error {
	t.readUnused(t.stdin)
	path := t.fileFor(c.args[0])
	t.stdin = &input{guard: t.guard, path: path, steps: len(t.steps)}
	return nil
}

func (t *translator) setTerminal(c command) error {
	if len(c.args) == 2 && c.args[0] != "-stdin" {
		return errUsage
	}
	t.readUnused(t.tty)
	path := t.fileFor(c.args[len(c.args)-1])
	t.tty = &input{guard: t.guard, path: path, steps: len(t.steps), isStdin: len(c.args) == 2}
	return nil
}

// keepInputs copies the files of inputs at their lines, if steps since then may have changed them.
func (t *translator) keepInputs(inputs []*input) {
	count := len(t.steps)
	slices.SortFunc(inputs, func(a, b *input) int { return b.steps - a.steps })
	for _, in := range inputs {
		if in.steps < count {
			kept := variable("tmp") + "/" + t.newName("input")
			t.steps = slices.Insert(t.steps, in.steps, &step{kind: "shell", script: []string{"cp " + commandLine(in.path, kept)}, guard: in.guard})
			in.path = kept
		}
	}
}

func (t *translator) exec(c command) error {
	s := &step{argv: c.args, dir: t.dir, env: maps.Clone(t.env), negated: c.negated}
	last := c.args[len(c.args)-1]
	inBackground := backgroundWord().MatchString(last)
	if inBackground {
		s.kind, s.name, s.argv = "service", strings.Trim(last, "&"), c.args[:len(c.args)-1]
	}
	stdin, tty := t.stdin, t.tty
	t.stdin, t.tty = nil, nil
	switch {
	case len(s.argv) == 0 || s.argv[0] == "":
		return errUsage
	case inBackground && tty != nil:
		return errors.New("a command in the background cannot have ttyin")
	case stdin != nil && tty != nil && tty.isStdin:
		return errors.New("it has both stdin and ttyin -stdin")
	case s.name != "" && slices.ContainsFunc(t.background, func(other *step) bool { return other.name == s.name }):
		return fmt.Errorf("a command in the background is named %s already", s.name)
	}
	inputs := slices.DeleteFunc([]*input{stdin, tty}, func(in *input) bool { return in == nil })
	if slices.ContainsFunc(inputs, func(in *input) bool { return !t.guard.implies(in.guard) || !in.guard.implies(t.guard) }) {
		return errors.New("its input has other conditions than it has")
	}
	t.keepInputs(inputs)
	t.connect(s, stdin, tty)
	t.chooseProgram(s)
	t.addStep(s)
	if inBackground {
		s.id = t.newName("job")
		t.background = append(t.background, s)
		t.setOutput()
	} else {
		t.setOutput(s)
	}
	return nil
}

// connect gives a step its standard input and its terminal.
func (t *translator) connect(s *step, stdin, tty *input) {
	if tty != nil {
		s.ttyFile, s.ttyStdin = tty.path, tty.isStdin
	}
	switch {
	case s.kind == "service" && stdin != nil:
		s.stdin = new(t.saveValue(t.lastStep(), "read("+asExpression(stdin.path)+")"))
	case s.kind == "service":
		s.stdin = new("") // It would otherwise stay open.
	case stdin != nil:
		s.stdinFile = stdin.path
	}
}

// chooseProgram makes a step run the product, another of its binaries, or any other program.
func (t *translator) chooseProgram(s *step) {
	switch name := s.argv[0]; {
	case name == t.Product:
		s.argv, t.RunsProduct = s.argv[1:], true
	case s.kind != "":
		s.isShell = true
	case slices.Contains(t.Programs, name):
		s.program, s.argv, t.RunsProduct = name, s.argv[1:], true
	default:
		s.kind = "shell"
	}
}

// jobs returns the commands in the background that args name, which is all of them if there is no name.
func (t *translator) jobs(args []string) ([]*step, error) {
	if len(args) == 0 {
		return slices.Clone(t.background), nil
	}
	i := slices.IndexFunc(t.background, func(s *step) bool { return s.name == args[0] })
	if i < 0 {
		return nil, fmt.Errorf("no command in the background is named %s", args[0])
	}
	return []*step{t.background[i]}, nil
}

// actOn adds a step that acts on a command in the background, if that was started.
func (t *translator) actOn(job *step, action string) *step {
	s := t.addStep(&step{kind: "service", service: job.id, action: action})
	s.guard = slices.Concat(s.guard, job.guard.without(s.guard))
	return s
}

func (t *translator) wait(c command) error {
	jobs, err := t.jobs(c.args)
	if err != nil {
		return err
	}
	var waits []*step
	for _, job := range jobs {
		s := t.actOn(job, "wait")
		if job.negated { // "nonzero" would refuse the signal of a kill.
			s.anyCode, s.expect = true, []string{"returncode != 0"}
		}
		waits = append(waits, s)
		if job.guard.implies(t.guard) {
			t.background = slices.DeleteFunc(t.background, func(other *step) bool { return other == job })
		}
	}
	t.setOutput(waits...)
	return nil
}

func (t *translator) kill(c command) error {
	signal, args := "KILL", c.args
	if len(args) > 0 && strings.HasPrefix(args[0], "-") {
		signal, args = args[0][1:], args[1:]
	}
	if len(args) > 1 || signal != "KILL" && signal != "INT" {
		return errUsage
	}
	jobs, err := t.jobs(args)
	for _, job := range jobs {
		t.actOn(job, "signal").signal = signal
	}
	return err
}
