package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/result"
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

// tmux runs a program in a terminal, or continues in a terminal that an earlier step opened.
type tmux struct {
	Argv     []string       `toml:"argv" as:"argv" help:"The arguments of the product, or with kind = \"shell\" the whole command."`
	Kind     string         `toml:"kind" as:"literal" enum:"cli,shell" help:"Whether argv is appended to the product's. Default: cli."`
	Script   string         `toml:"run" as:"script" help:"A script to run in place of argv."`
	Shell    string         `toml:"shell" as:"literal" enum:"sh,bash" help:"The shell of the script."`
	Session  string         `toml:"session" help:"A name for the terminal. A later step with that name and no argv goes on in it."`
	Cols     int            `toml:"cols" help:"The terminal's width. Default: 200."`
	Rows     int            `toml:"rows" help:"The terminal's height. Default: 50."`
	Settle   *keys.Duration `toml:"settle" help:"The longest wait for a quiet screen. Default: 4 seconds."`
	Turns    []turn         `toml:"turns" help:"What is typed, and what must follow."`
	WaitExit bool           `toml:"wait_exit" help:"After the turns, wait until the program exits. Its exit code is the returncode."`

	// Finish waits after the last turn, for up to that turn's timeout, until the program stops drawing.
	// Scenarios set it.
	Finish bool `toml:"-"`
	// HangUpUnnamed closes the terminal at the end of the step, unless Session gives it a name.
	HangUpUnnamed bool `toml:"-"`
}

// turn is one input to the program, and the output that must follow it.
type turn struct {
	Prompt      *string       `toml:"prompt" help:"Typed as it is, then Enter."`
	Keys        []string      `toml:"keys" help:"Keys by their tmux names, such as C-c, Escape or Down. Any other word is typed."`
	ExpectRegex string        `toml:"expect_regex" as:"regexp" help:"What must appear in the output that is new since the input."`
	TimeoutS    keys.Duration `toml:"timeout_s" help:"How long the turn may take. Default: 60 seconds."`
}

func (s *tmux) Validate() error { return s.validate(s.startsProgram()) }

// UseOtboxBehaviour makes the step behave as otbox's does. The catalogue calls it when it loads that dialect.
func (s *tmux) UseOtboxBehaviour() { s.HangUpUnnamed = true }

// startsProgram reports whether the step starts a program, as opposed to continuing a session.
func (s *tmux) startsProgram() bool { return s.Session == "" || s.Argv != nil || s.Script != "" }

// validate checks the keys. startsProgram is a parameter because a pty_runner has more ways to start one.
func (s *tmux) validate(startsProgram bool) error {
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
		at := fmt.Sprintf("turns.%d.", i)
		invalidIf(turn.Prompt != nil && len(turn.Keys) > 0, at+"keys", "a turn takes prompt or keys, not both: make it two turns")
		invalidIf(turn.Prompt != nil && strings.ContainsRune(*turn.Prompt, 0), at+"prompt", `a prompt cannot hold a NUL: press it with keys = ["C-@"]`)
	}
	invalidIf(!startsProgram && s.Cols+s.Rows > 0, "session", "a session keeps the size that it started with: put cols and rows on the step that starts it")
	return errors.Join(errs...)
}

func (s *tmux) Run(ctx context.Context, c *call) (*result.Result, error) {
	argv, err := s.command(c)
	if err != nil {
		return nil, err
	}
	r, _, err := s.runTurns(ctx, c, argv)
	return r, err
}

// command returns the program to start, or nil if the step continues a session.
func (s *tmux) command(c *call) ([]string, error) {
	if !s.startsProgram() {
		return nil, nil
	}
	return c.command(cmp.Or(s.Kind, "cli"), s.Argv, s.Script, s.Shell)
}

// runTurns starts argv in a terminal, or if argv is nil uses the step's session, and plays the turns there.
// It also returns the number of turns that matched.
func (s *tmux) runTurns(ctx context.Context, c *call, argv []string) (r *result.Result, matched int, err error) {
	session, err := terminalsOf(c.Box).session(ctx, c, s, argv)
	if errors.Is(err, process.ErrNotFound) {
		r = &result.Result{Argv: argv}
		setNotFound(r, err)
		return r, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	r = &result.Result{Argv: session.argv, Command: s.Script, Cwd: session.dir, Evidence: session.evidence, IsScreen: true}
	matched, err = s.playTurns(ctx, session.Terminal, r)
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
	s.fillResult(c, r, state)
	if s.HangUpUnnamed && s.Session == "" {
		err = session.HangUp()
	}
	return r, matched, err
}

func (s *tmux) settle() time.Duration {
	if s.Settle == nil {
		return defaultSettle
	}
	return time.Duration(*s.Settle)
}

// playTurns plays the turns until one fails, and adds the screen after each to r.
func (s *tmux) playTurns(ctx context.Context, t *terminal.Terminal, r *result.Result) (matched int, err error) {
	for i, turn := range s.Turns {
		outcome, err := t.Play(ctx, terminal.Turn{
			Prompt:  turn.Prompt,
			Keys:    turn.Keys,
			Expect:  turn.ExpectRegex,
			Timeout: turn.TimeoutS.Or(defaultTurnTimeout),
			Settle:  s.settle(),
		})
		if err != nil {
			return i, err
		}
		input := strings.Join(turn.Keys, " ")
		if turn.Prompt != nil {
			input = *turn.Prompt
		}
		r.Screens = append(r.Screens, result.Screen{Input: input, Text: outcome.View, OK: outcome.Failure == ""})
		if outcome.Failure != "" {
			r.Failure = outcome.Failure
			if len(s.Turns) > 1 {
				r.Failure = fmt.Sprintf("turn %d of %d: %s", i+1, len(s.Turns), outcome.Failure)
			}
			return i, nil
		}
	}
	// Let the program finish drawing before its screen is read.
	switch {
	case s.WaitExit:
		t.Wait(ctx)
	case len(s.Turns) == 0:
		err = t.AwaitDrawn(ctx, s.settle())
	case s.Finish:
		err = t.AwaitDrawn(ctx, s.Turns[len(s.Turns)-1].TimeoutS.Or(defaultTurnTimeout))
	default:
		err = t.AwaitQuiet(ctx, min(s.settle(), time.Second))
	}
	return len(s.Turns), err
}

// fillResult sets the output, the return code and the fields of r from the terminal's final state.
func (s *tmux) fillResult(c *call, r *result.Result, state terminal.State) {
	if len(s.Turns) == 0 {
		r.Screens = []result.Screen{{Text: state.View, OK: state.Text != "" || s.WaitExit}}
		if !r.Screens[0].OK {
			r.Failure = "the screen is blank"
		}
	}
	for i := range r.Screens {
		r.Screens[i].Text = terminalsOf(c.Box).concealer.Text(r.Screens[i].Text)
	}
	r.Stdout = outputOf(c, state.Text)
	if state.Truncated {
		r.Stdout.Cut = true
		r.Stderr = result.Text(fmt.Sprintf("a terminal keeps %d lines of scrollback, and this one has lost its oldest\n", terminal.Scrollback))
	}
	r.Fields = map[string]any{"screen": state.View, "exit_code": nil}
	switch {
	case state.NotStarted:
		r.Returncode = state.Exit.Code
		r.NotFound = true
		r.Stderr = r.Stdout
		r.Failure = ""
	case state.Exited:
		r.Returncode = state.Exit.Code
		r.MaxRSS = state.Exit.MaxRSS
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
func (s *tmux) DefaultTimeout() time.Duration {
	total := s.settle()
	for _, turn := range s.Turns {
		total += turn.TimeoutS.Or(defaultTurnTimeout)
	}
	if s.Finish {
		total *= 2
	}
	return max(total+10*time.Second, 2*time.Minute)
}

func (s *tmux) ProductArgs() ([]string, bool) {
	return s.Argv, s.startsProgram() && s.Kind != "shell" && s.Script == ""
}

func (*tmux) Defines(string) (variables, fields []string) {
	return nil, []string{"screen", "exit_code"}
}

func (*tmux) StartsProcess() {}

func (*tmux) Collects() (stdout, stderr bool) { return true, false }
