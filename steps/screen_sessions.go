package steps

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/journey/journey/internal/base/platform"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/kinds/terminal"
)

// terminals holds a box's terminals, until the box closes.
type terminals struct {
	server     *terminal.Server // nil until a step needs tmux
	opened     []*terminal.Terminal
	sessions   map[string]*terminalSession
	recordings []*os.File
	concealer  *terminal.Concealer // hides the secrets that the last terminal step knew
}

// terminalSession is one terminal with a program in it.
type terminalSession struct {
	*terminal.Terminal
	argv      []string
	dir       string
	evidence  []string
	sensitive bool // its scrollback holds the output of a sensitive step
	emulated  bool
	judged    bool // a step has had the exit code as its result
	hungUp    bool // journey has ended it, so its exit code says nothing
	warnings  []warning.Warning
	// stdout and stderr collect those streams if they are apart from the screen.
	stdout, stderr *box.Collector
}

// terminalsOf returns the terminals of b.
func terminalsOf(b *box.Box) *terminals {
	return box.State(b, "terminals", func() *terminals { return &terminals{sessions: map[string]*terminalSession{}} })
}

// failIfCrashed fails the row if the program of a terminal step has crashed since its last step.
func (s *terminalSession) failIfCrashed(b *box.Box, name string) {
	if !s.emulated || s.judged {
		return
	}
	exit, ended := s.Exit()
	signal, crashed := exit.Fault()
	if ended && crashed {
		b.FailOnClose(fmt.Sprintf("the program in terminal %q crashed after its step, with exit code %d (%s)", name, exit.Code, signal))
	}
}

// warnOfExit returns a warning if the program has exited with an error since its last step, or on tmux has crashed.
// Otherwise a signal is left out: a crash fails the row, and the others are ways to end a program.
func (s *terminalSession) warnOfExit(name string) []warning.Warning {
	const firstSignalCode = 128
	if s.judged || s.hungUp {
		return s.warnings
	}
	exit, _ := s.Exit()
	_, crashed := exit.Fault()
	failedInEmulator := s.emulated && exit.Code != 0 && exit.Code < firstSignalCode
	crashedOnTmux := !s.emulated && crashed
	if failedInEmulator || crashedOnTmux {
		s.warnings = []warning.Warning{warning.New(warning.UncheckedExit,
			"the program in terminal %q exited with code %d after its step: add wait_exit = true, with expect_returncode if that is meant", name, exit.Code)}
	}
	return s.warnings
}

// close hangs up every terminal, and then masks the recordings.
func (ts *terminals) close(b *box.Box) {
	for _, name := range slices.Sorted(maps.Keys(ts.sessions)) {
		ts.sessions[name].failIfCrashed(b, name)
	}
	var closing sync.WaitGroup
	for _, t := range ts.opened {
		closing.Go(t.Close)
	}
	closing.Wait()
	if ts.server != nil {
		ts.server.Close()
	}
	for _, recording := range ts.recordings {
		recording.Close()
		if ts.concealer.Recording(recording.Name()) != nil {
			os.Remove(recording.Name()) // It could not be masked, so it may show a secret.
		}
	}
}

// session starts argv in a new terminal, which replaces any session of the same name.
// If argv is nil, it returns the existing session that the step names.
func (ts *terminals) session(ctx context.Context, c *call, s *screenStep, argv []string) (*terminalSession, error) {
	if ts.concealer == nil { // This is the box's first terminal step.
		c.Box.OnClose(func(context.Context) { ts.close(c.Box) })
	}
	ts.concealer = terminal.NewConcealer(c.Secrets)
	name := cmp.Or(s.Session, c.ID)
	if argv == nil {
		return ts.resume(c, s, name)
	}
	if old := ts.sessions[name]; old != nil {
		old.failIfCrashed(c.Box, name)
		old.warnOfExit(name)
		old.hungUp = true
		// Close it only once the new one is open, because tmux exits with its last terminal.
		defer old.Close()
		delete(ts.sessions, name)
		if err := old.HangUp(); err != nil {
			return nil, err
		}
	}
	started, err := ts.start(ctx, c, s, name, argv)
	if err == nil {
		ts.sessions[name] = started
		c.Box.OnWarn(func() []warning.Warning { return started.warnOfExit(name) })
	}
	return started, err
}

// resume returns the session that an earlier step started under name.
func (ts *terminals) resume(c *call, s *screenStep, name string) (*terminalSession, error) {
	session := ts.sessions[name]
	switch {
	case session == nil:
		return nil, fmt.Errorf("no earlier step started the session %q%s: give argv to start it, which is [] for the product alone",
			name, suggest.Hint(name, slices.Sorted(maps.Keys(ts.sessions))))
	case session.emulated != s.Emulated:
		return nil, fmt.Errorf("session %q was started by another type of step: a terminal step and tmux do not share sessions", name)
	case s.apart != (session.stdout != nil):
		return nil, fmt.Errorf("session %q keeps the streams that it started with: give each of its steps the same streams key", name)
	case len(c.Env) > 0 || c.Cwd != "" || c.Stdin != nil:
		return nil, fmt.Errorf("the program of session %q runs already: put env, cwd and stdin on the step that starts it", name)
	case session.sensitive && !c.Sensitive:
		return nil, fmt.Errorf("session %q shows what a sensitive step saw, and this step's result is its screen: mark this step sensitive too", name)
	}
	if c.Sensitive {
		session.sensitive = true
		session.StopRecording()
	}
	return session, nil
}

// start opens a terminal that runs argv. It is recorded unless the step is sensitive.
func (ts *terminals) start(ctx context.Context, c *call, s *screenStep, name string, argv []string) (*terminalSession, error) {
	spec, err := c.spec(argv)
	if err != nil {
		return nil, err
	}
	if _, err := process.LookPath(argv[0], spec.Env, spec.Dir); err != nil {
		return nil, err
	}
	kind := terminal.TmuxType
	if s.Emulated {
		kind = terminal.Type
	}
	if !slices.ContainsFunc(spec.Env, func(entry string) bool { return strings.HasPrefix(entry, "TERM=") }) {
		spec.Env = append(spec.Env, "TERM="+kind)
	}
	options := terminal.Options{
		Program: terminal.Program{Argv: spec.Argv, Env: spec.Env, Dir: spec.Dir},
		Cols:    cmp.Or(s.Cols, defaultCols),
		Rows:    cmp.Or(s.Rows, defaultRows),
	}
	if c.Stdin != nil {
		options.Program.Stdin = *c.Stdin
		options.Program.Piped = true
	}
	session := &terminalSession{sensitive: c.Sensitive, emulated: s.Emulated, argv: argv, dir: spec.Dir}
	if s.apart {
		session.stdout, session.stderr = c.Box.NewOutput(), c.Box.NewOutput()
		options.Stdout, options.Stderr = session.stdout, session.stderr
	}
	if !c.Sensitive {
		recording, err := ts.record(c.Box, name)
		if err != nil {
			return nil, err
		}
		options.Recording = recording
		session.evidence = []string{filepath.Base(recording.Name())}
	}
	session.Terminal, err = ts.open(ctx, c.Box, s.Emulated, options)
	if err != nil {
		return nil, err
	}
	ts.opened = append(ts.opened, session.Terminal)
	return session, nil
}

func (ts *terminals) open(ctx context.Context, b *box.Box, emulated bool, options terminal.Options) (*terminal.Terminal, error) {
	if emulated {
		return terminal.Start(options)
	}
	if err := ts.ensureServer(b); err != nil {
		return nil, err
	}
	return ts.server.Open(ctx, options)
}

// ensureServer creates the box's tmux server on first use.
func (ts *terminals) ensureServer(b *box.Box) error {
	if ts.server != nil {
		return nil
	}
	dir, err := b.PrivateDir("tmux")
	if err != nil {
		return err
	}
	// tmux gets the base PATH, so that neither a stub nor the product can replace it.
	env := []string{"PATH=" + box.BasePath(), "HOME=" + b.Home, "LANG=" + platform.Locale(), "SHELL=/bin/sh", "JOURNEY_BOX_ID=" + b.ID}
	ts.server = terminal.NewServer(dir, b.Self, env)
	return nil
}

// record creates the evidence file NAME.cast. Later terminals of that name get NAME-2.cast and so on.
func (ts *terminals) record(b *box.Box, name string) (*os.File, error) {
	file := name + ".cast"
	taken := func(recording *os.File) bool { return filepath.Base(recording.Name()) == box.EvidenceName(file) }
	for n := 2; slices.ContainsFunc(ts.recordings, taken); n++ {
		file = fmt.Sprintf("%s-%d.cast", name, n)
	}
	recording, err := b.Evidence(file)
	if err == nil {
		ts.recordings = append(ts.recordings, recording)
	}
	return recording, err
}
