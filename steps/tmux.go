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
	maxCells           = 1000 // in either direction
	defaultSettle      = 4 * time.Second
	defaultTurnTimeout = time.Minute
)

// tmux runs a program in a terminal, or goes on in one that an earlier step opened.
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

	// Finish gives the program as long as its last turn to finish its work. Scenarios set it.
	Finish bool `toml:"-"`
	// HangUpUnnamed closes the terminal at the end of the step, unless Session gives it a name.
	HangUpUnnamed bool `toml:"-"`
}

type turn struct {
	Prompt      *string       `toml:"prompt" help:"Typed as it is, then Enter."`
	Keys        []string      `toml:"keys" help:"Keys by their tmux names, such as C-c, Escape or Down. Any other word is typed."`
	ExpectRegex string        `toml:"expect_regex" as:"regexp" help:"What must appear in the output that is new since the input."`
	TimeoutS    keys.Duration `toml:"timeout_s" help:"How long the turn may take. Default: 60 seconds."`
}

func (s *tmux) Validate() error { return s.validate(s.starts()) }

// UseOtboxBehaviour makes the step behave as otbox's does. The catalogue calls it when it loads that dialect.
func (s *tmux) UseOtboxBehaviour() { s.HangUpUnnamed = true }

// starts says whether the step starts a program, as opposed to going on in a session.
func (s *tmux) starts() bool { return s.Session == "" || s.Argv != nil || s.Script != "" }

func (s *tmux) validate(starts bool) error {
	var faults []error
	refuse := func(when bool, key, format string, args ...any) {
		if when {
			faults = append(faults, keys.Invalid(key, format, args...))
		}
	}
	refuse(len(s.Argv) > 0 && s.Script != "", "run", "a terminal step takes argv or run, not both")
	refuse(s.Shell != "" && s.Script == "", "shell", "argv is run with no shell: write the command as run")
	refuse(s.Kind == "cli" && s.Script != "", "kind", "a script is not the product: leave kind out")
	refuse(s.starts() && s.Kind == "shell" && len(s.Argv) == 0 && s.Script == "", "kind", `kind = "shell" needs the whole command as argv`)
	refuse(s.Cols < 0 || s.Cols > maxCells, "cols", "cols must be from 1 to %d", maxCells)
	refuse(s.Rows < 0 || s.Rows > maxCells, "rows", "rows must be from 1 to %d", maxCells)
	for i, turn := range s.Turns {
		at := fmt.Sprintf("turns.%d.", i)
		refuse(turn.Prompt != nil && len(turn.Keys) > 0, at+"keys", "a turn takes prompt or keys, not both: make it two turns")
		refuse(turn.Prompt != nil && strings.ContainsRune(*turn.Prompt, 0), at+"prompt", `a prompt cannot hold a NUL: press it with keys = ["C-@"]`)
	}
	refuse(!starts && s.Cols+s.Rows > 0, "session", "a session keeps the size that it started with: put cols and rows on the step that starts it")
	return errors.Join(faults...)
}

func (s *tmux) Run(ctx context.Context, c *call) (*result.Result, error) {
	if c.Otbox { // A step that no catalogue loaded can still ask for the dialect in its request.
		s.UseOtboxBehaviour()
	}
	var argv []string
	if s.starts() {
		var err error
		if argv, err = c.command(cmp.Or(s.Kind, "cli"), s.Argv, s.Script, s.Shell); err != nil {
			return nil, err
		}
	}
	r, _, err := s.converse(ctx, c, argv)
	return r, err
}

// converse plays the turns with a new program, or with no argv in the step's session.
// It also gives the number of turns that matched.
func (s *tmux) converse(ctx context.Context, c *call, argv []string) (r *result.Result, matched int, err error) {
	session, err := terminalsOf(c.Box).session(ctx, c, s, argv)
	if errors.Is(err, process.ErrNotFound) {
		return &result.Result{Argv: argv, Returncode: result.NotFoundCode, NotFound: true, Stderr: result.Text(err.Error() + "\n")}, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	r = &result.Result{Argv: session.argv, Command: s.Script, Cwd: session.dir, Evidence: session.evidence, Drawn: true}
	matched, err = s.play(ctx, session.Terminal, r)
	if ctx.Err() != nil && argv != nil {
		// What the program showed when time ran out is what its reader needs, not what it says as it dies.
		defer func() { err = errors.Join(err, session.Kill()) }()
	}
	if err != nil {
		return r, matched, err
	}
	state, err := session.State()
	if err != nil {
		return r, matched, err
	}
	s.describe(c, r, state)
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

func (s *tmux) play(ctx context.Context, t *terminal.Terminal, r *result.Result) (matched int, err error) {
	for i, turn := range s.Turns {
		outcome, err := t.Play(ctx, terminal.Turn{
			Prompt: turn.Prompt, Keys: turn.Keys, Expect: turn.ExpectRegex, Timeout: turn.TimeoutS.Or(defaultTurnTimeout), Settle: s.settle(),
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
			if r.Failure = outcome.Failure; len(s.Turns) > 1 {
				r.Failure = fmt.Sprintf("turn %d of %d: %s", i+1, len(s.Turns), outcome.Failure)
			}
			return i, nil
		}
	}
	switch {
	case s.WaitExit:
		t.Wait(ctx)
	case len(s.Turns) == 0:
		err = t.Draw(ctx, s.settle())
	case s.Finish:
		err = t.Draw(ctx, s.Turns[len(s.Turns)-1].TimeoutS.Or(defaultTurnTimeout))
	default:
		err = t.Rest(ctx, min(s.settle(), time.Second))
	}
	return len(s.Turns), err
}

func (s *tmux) describe(c *call, r *result.Result, state terminal.State) {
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
	if state.Cut {
		r.Stdout.Cut = true
		r.Stderr = result.Text(fmt.Sprintf("a terminal keeps %d lines of scrollback, and this one has lost its oldest\n", terminal.Scrollback))
	}
	r.Fields = map[string]any{"screen": state.View, "exit_code": nil}
	switch {
	case state.NotStarted:
		r.Returncode, r.NotFound, r.Stderr, r.Failure = state.Exit.Code, true, r.Stdout, ""
	case state.Exited:
		r.Returncode, r.MaxRSS, r.Fields["exit_code"] = state.Exit.Code, state.Exit.MaxRSS, int64(state.Exit.Code)
	case r.Failure != "":
		r.Returncode = 1
	}
}

func outputOf(c *call, text string) result.Output {
	out := c.Box.NewOutput()
	_, _ = out.Write([]byte(text)) // what the disk refuses marks the output as cut
	return out.Output()
}

// DefaultTimeout leaves every turn the time that it asks for.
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
	return s.Argv, s.starts() && s.Kind != "shell" && s.Script == ""
}

func (*tmux) Defines(string) (variables, fields []string) {
	return nil, []string{"screen", "exit_code"}
}

func (*tmux) StartsProcess() {}
