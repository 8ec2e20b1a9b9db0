package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/journey/journey/internal/base/picture"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/kinds/terminal"
	"github.com/journey/journey/internal/lang/keys"
)

const (
	defaultCols        = 200
	defaultRows        = 50
	maxCells           = 1000 // the most columns, and the most rows
	defaultSettle      = 4 * time.Second
	defaultTurnTimeout = time.Minute
)

// screenStep is what the steps that play turns on a screen share: terminal, tmux and pty_runner.
type screenStep struct {
	Argv     []string       `toml:"argv" as:"argv" help:"The arguments of the product, or with kind = \"shell\" the whole command."`
	Kind     string         `toml:"kind" as:"literal" enum:"cli,shell" help:"Whether argv is appended to the product's. Default: cli."`
	Script   string         `toml:"run" as:"script" help:"A script to run in place of argv."`
	Shell    string         `toml:"shell" as:"literal" enum:"sh,bash" help:"The shell of the script."`
	Session  string         `toml:"session" help:"A name for the terminal. A later step with that name continues in it, or restarts it if it has an argv."`
	Cols     int            `toml:"cols" help:"The terminal's width. Default: 200."`
	Rows     int            `toml:"rows" help:"The terminal's height. Default: 50."`
	Settle   *keys.Duration `toml:"settle" help:"The longest wait for the screen to stop changing. Default: 4 seconds."`
	Turns    []turn         `toml:"turns" help:"What is typed, and what must follow."`
	WaitExit bool           `toml:"wait_exit" help:"After the turns, wait until the program exits. Its exit code is the returncode."`

	// Finish waits after the last turn, for up to that turn's timeout, until the program stops drawing.
	// Scenarios set it.
	Finish bool `toml:"-"`
	// HangUpUnnamed closes the terminal at the end of the step, unless Session gives it a name.
	HangUpUnnamed bool `toml:"-"`
	// Emulated starts the program on a pseudo-terminal with an emulator, and not in tmux.
	Emulated bool `toml:"-"`

	apart bool // stdout and stderr are pipes
}

// startsProgram reports whether the step starts a program, as opposed to continuing a session.
func (s *screenStep) startsProgram() bool { return s.Session == "" || s.Argv != nil || s.Script != "" }

// validate checks the keys. startsProgram is a parameter because a pty_runner has more ways to start one.
func (s *screenStep) validate(startsProgram bool) error {
	var errs []error
	invalidIf := func(when bool, key, format string, args ...any) {
		if when {
			errs = append(errs, keys.Invalid(key, format, args...))
		}
	}
	invalidIf(len(s.Argv) > 0 && s.Script != "", "run", "a terminal step takes argv or run, not both")
	invalidIf(s.Shell != "" && s.Script == "", "shell", "argv is run with no shell: write the command as run")
	invalidIf(s.Kind == "cli" && s.Script != "", "kind", "a script is not the product: leave kind out")
	invalidIf(s.startsProgram() && s.Kind == "shell" && len(s.Argv) == 0 && s.Script == "", "kind", `kind = "shell" needs the whole command as argv`)
	invalidIf(s.Cols < 0 || s.Cols > maxCells, "cols", "cols must be from 1 to %d", maxCells)
	invalidIf(s.Rows < 0 || s.Rows > maxCells, "rows", "rows must be from 1 to %d", maxCells)
	for i, turn := range s.Turns {
		errs = append(errs, turn.validate(fmt.Sprintf("turns.%d.", i)))
	}
	invalidIf(!startsProgram && s.Cols+s.Rows > 0, "session", "a session keeps the size that it started with: put cols and rows on the step that starts it, or resize in a turn")
	return errors.Join(errs...)
}

func (s *screenStep) run(ctx context.Context, c *call) (*result.Result, error) {
	argv, err := s.command(c)
	if err != nil {
		return nil, err
	}
	r, _, err := s.runTurns(ctx, c, argv)
	return r, err
}

// command returns the program to start, or nil if the step continues a session.
func (s *screenStep) command(c *call) ([]string, error) {
	if !s.startsProgram() {
		return nil, nil
	}
	script, err := c.watchInBackground(s.Script, s.Shell)
	if err != nil {
		return nil, err
	}
	return c.command(cmp.Or(s.Kind, "cli"), s.Argv, script, s.Shell)
}

// runTurns starts argv in a terminal, or if argv is nil uses the step's session, and plays the turns there.
// It also returns the number of turns that matched.
func (s *screenStep) runTurns(ctx context.Context, c *call, argv []string) (r *result.Result, matched int, err error) {
	session, err := terminalsOf(c.Box).session(ctx, c, s, argv)
	if errors.Is(err, process.ErrNotFound) {
		r = &result.Result{Argv: argv}
		setNotFound(r, err)
		return r, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	r = &result.Result{Argv: session.argv, Command: s.Script, Cwd: session.dir, Evidence: session.evidence, IsScreen: true, InSession: s.Session != ""}
	matched, err = s.playTurns(ctx, c, session, r)
	if ctx.Err() != nil && argv != nil {
		// The program is killed only after the screen is read, so that the report shows the screen as it was at the timeout.
		defer func() { err = errors.Join(err, session.Kill()) }()
	}
	if err != nil {
		return r, matched, err
	}
	state, err := session.State()
	if err != nil {
		return r, matched, err
	}
	session.judged = state.Exited
	s.fillResult(c, r, session, state)
	if s.HangUpUnnamed && s.Session == "" {
		session.hungUp = true
		err = session.HangUp()
	}
	return r, matched, err
}

func (s *screenStep) settle() time.Duration {
	if s.Settle == nil {
		return defaultSettle
	}
	return time.Duration(*s.Settle)
}

// playTurns plays the turns until one fails, and adds the screen after each to r.
func (s *screenStep) playTurns(ctx context.Context, c *call, t *terminalSession, r *result.Result) (matched int, err error) {
	for i, turn := range s.Turns {
		var raised []warning.Warning
		env := c.expressionEnv()
		env.Ctx = warning.WithReceiver(context.WithoutCancel(ctx), func(w warning.Warning) { raised = append(raised, w) })
		played, err := turn.playable(env)
		if err != nil {
			return i, fmt.Errorf("turn %d: %w", i+1, err)
		}
		played.Settle = s.settle()
		outcome, err := t.Play(ctx, played)
		if err != nil {
			return i, err
		}
		r.Screens = append(r.Screens, screenOf(c, turn.describe(), outcome.Picture, outcome.Failure == ""))
		if outcome.Failure != "" {
			r.Failure = outcome.Failure
			if len(s.Turns) > 1 {
				r.Failure = fmt.Sprintf("turn %d of %d: %s", i+1, len(s.Turns), outcome.Failure)
			}
			return i, nil
		}
		r.Warnings = warning.Sorted(r.Warnings, raised)
		if turn.findsOldText(played, outcome) {
			r.Warnings = append(r.Warnings, warning.New(warning.StaleText, "turn %d passes with no answer to its input, by older text or the echo: "+
				"wait with expect_regex, or to check that a text stays, add a pause", i+1))
		}
		asksForHidden := turn.Expect != nil && strings.Contains(*turn.Expect, "hidden")
		if !asksForHidden && played.NeedsHidden(outcome.Picture) {
			r.Warnings = append(r.Warnings, warning.New(warning.HiddenText, "turn %d passed only by concealed text: expect what is shown, or check style(text).hidden", i+1))
		}
	}
	// Let the program finish drawing before its screen is read.
	switch {
	case s.WaitExit:
		t.Wait(ctx)
	case len(s.Turns) == 0 && t.stdout != nil: // Its output need not reach the screen.
		err = t.AwaitQuiet(ctx, s.settle())
	case len(s.Turns) == 0:
		err = t.AwaitDrawn(ctx, s.settle())
	case s.Finish:
		err = t.AwaitDrawn(ctx, s.Turns[len(s.Turns)-1].TimeoutS.Or(defaultTurnTimeout))
	default:
		err = t.AwaitQuiet(ctx, min(s.settle(), time.Second))
	}
	return len(s.Turns), err
}

// screenOf returns a screen as the report shows it.
func screenOf(c *call, input string, shown *picture.Picture, ok bool) result.Screen {
	return result.NewScreen(input, terminalsOf(c.Box).concealer.Styled(shown.Shown()), ok)
}

// fillResult sets the output, the return code and the fields of r from the terminal's final state.
func (s *screenStep) fillResult(c *call, r *result.Result, session *terminalSession, state terminal.State) {
	if session.stdout != nil {
		r.Stdout, r.Stderr = session.stdout.Output(), session.stderr.Output()
		r.StreamsApart = true
		r.OutputSoFar = !state.Exited
	} else {
		r.Stdout = outputOf(c, state.Text)
		if state.Truncated {
			r.Stdout.Cut = true
			r.Stderr = result.Text(fmt.Sprintf("a terminal keeps %d lines of scrollback, and this one has lost its oldest\n", terminal.Scrollback))
		}
	}
	if len(s.Turns) == 0 {
		wrote := state.Text != "" || r.Stdout.Size+r.Stderr.Size > 0
		r.Screens = []result.Screen{screenOf(c, "", state.Picture, wrote || s.WaitExit)}
		if !r.Screens[0].OK {
			r.Failure = "the screen is blank"
		}
	}
	r.Echoed, r.WithEndBlanks = state.Echoed, state.WithEndBlanks
	r.Picture = state.Picture
	r.Fields = state.Picture.Fields()
	r.Fields["exit_code"] = nil
	switch {
	case state.NotStarted:
		r.Returncode = state.Exit.Code
		r.NotFound = true
		r.Stderr = r.Stdout
		r.Failure = ""
	case state.Exited:
		r.Returncode = state.Exit.Code
		r.MaxRSS = state.Exit.MaxRSS
		r.Killed = state.Exit.Killed && state.Exit.Code != 128+int(syscall.SIGINT) // That is the usual answer to Ctrl-C.
		r.Fields["exit_code"] = int64(state.Exit.Code)
	case r.Failure != "":
		r.Returncode = 1
	default:
		r.CodeIsStandIn = true
	}
}

// outputOf returns text as the output of a step, which goes to disk if it is large.
func outputOf(c *call, text string) result.Output {
	out := c.Box.NewOutput()
	_, _ = out.Write([]byte(text)) // A failed write marks the output as cut.
	return out.Output()
}

// DefaultTimeout returns a timeout that is long enough for every turn to use all of its own.
func (s *screenStep) DefaultTimeout() time.Duration {
	total := s.settle()
	for _, turn := range s.Turns {
		total += turn.timeLimit()
	}
	if s.Finish {
		total *= 2
	}
	return max(total+10*time.Second, 2*time.Minute)
}

func (s *screenStep) ProductArgs() ([]string, bool) {
	return s.Argv, s.startsProgram() && s.Kind != "shell" && s.Script == ""
}

func (*screenStep) Defines(string) (variables, fields []string) {
	return nil, []string{"screen", "cursor", "title", "exit_code"}
}

func (*screenStep) StartsProcess() {}
