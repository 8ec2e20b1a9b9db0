package terminal_test

import (
	"strings"
	"testing"

	"github.com/journey/journey/internal/kinds/terminal"
	"github.com/journey/journey/internal/testkit"
)

// person runs journey on a terminal, plays turns with it, and returns the terminal's last state.
func person(t *testing.T, p *testkit.Project, args []string, turns ...terminal.Turn) terminal.State {
	t.Helper()
	cmd := p.Command(args...)
	cmd.Env = append(cmd.Env, "TERM="+terminal.Type)
	program := terminal.Program{Argv: cmd.Args, Env: cmd.Environ(), Dir: cmd.Dir}
	window, err := terminal.Start(terminal.Options{Program: program, Cols: 100, Rows: 40})
	if err != nil {
		t.Fatal(err)
	}
	defer window.Close()
	for _, turn := range turns {
		turn.Timeout, turn.Settle = testkit.Patience, testkit.Patience
		if outcome, err := window.Play(t.Context(), turn); err != nil || outcome.Failure != "" {
			t.Fatalf("%v %s\n%s", err, outcome.Failure, outcome.Picture)
		}
	}
	window.Wait(t.Context())
	state, err := window.State()
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func TestNewWritesWhatAPersonDidAsTurns(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bash")
	p := testkit.New(t, testkit.Files{"journey.toml": "secrets = ['TOKEN']\n[cli]\nargv = ['bash', '-c']"})
	p.Env = []string{"TOKEN=a-long-secret-value"}
	const product = `echo "Welcome at $(date +%T)"; read -p 'Name? ' name; echo "Hello, $name"
read -s -p 'Token? ' token; test "$token" = "$TOKEN" || exit 9; stty -icanon -echo; echo; echo Pick one
read -n3 key; test "$key" = $'\e[B' && echo Went down; exit 3`
	state := person(t, p, []string{"new", "greet", "--terminal", "--", product},
		terminal.Turn{Expect: `Name\?`},
		terminal.Turn{Prompt: new("Ann"), Expect: `Token\?`},
		terminal.Turn{Prompt: new("a-long-secret-value"), Expect: "Pick one"},
		terminal.Turn{Keys: []string{"Down"}, Expect: "Went down"})
	if state.Exit.Code != 0 || !strings.Contains(state.Text, "It passed both times") {
		t.Fatalf("exit %d:\n%s", state.Exit.Code, state.Text)
	}
	text := p.Read("e2e/journeys/greet.toml")
	for _, want := range []string{"cols = 100", "expect_returncode = 3", `prompt = "Ann"`, `prompt = "{env.TOKEN}"`, "keys = [\"Down\"]\nexpect_regex = \"Went down\""} {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in\n%s", want, text)
		}
	}
	p.WantNothingLeft()
}

func TestNewDoesNotSayThatARecordingWorksIfItsSecondReplayFails(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"journey.toml": shellProduct})
	const product = `printf x >>"$0"; test "$(cat "$0")" != xxx || exit 0; echo All is well; read l`
	state := person(t, p, []string{"new", "twice", "--terminal", "--", "-c", product, t.TempDir() + "/runs"},
		terminal.Turn{Expect: "All is well"}, terminal.Turn{Keys: []string{"C-]"}})
	if state.Exit.Code != 1 || !strings.Contains(state.Text, "replay 2 of") || strings.Contains(state.Text, "It passed") {
		t.Fatalf("exit %d:\n%s", state.Exit.Code, state.Text)
	}
	p.Run("new", "other", "--terminal").Want(2, "run it in a terminal")
}

func TestAFailedTurnShowsItsScreenOnceAndInColourOnATerminal(t *testing.T) {
	t.Parallel()
	journey := script("terminal", `printf '\033[35m%s\033[m\n' "$(echo plum | sed s/u/uu/)"`) + "turns = [{ expect_regex = 'pear' }]"
	p := testkit.New(t, testkit.Files{"journey.toml": "", "e2e/journeys/a.toml": journey})
	if out := p.Run("a").Want(1, "screen    │ pluum"); strings.Count(out.Stdout, "pluum") != 1 || strings.Contains(out.Stdout, "\x1b") {
		t.Errorf("in a log: %s", out)
	}
	p.Env = []string{"NO_COLOR="}
	shown := person(t, p, []string{"a"}).Picture
	if copies := shown.Find("pluum"); len(copies) != 1 || copies[0][0].Fg != "magenta" {
		t.Errorf("on a terminal: %v in\n%s", copies, shown)
	}
}

// dash reports an error as it exits if it cannot see the process group that it took the terminal from.
func TestAPersonsShellOwnsItsTerminalInASandbox(t *testing.T) {
	t.Parallel()
	testkit.NeedSandbox(t)
	p := testkit.New(t, testkit.Files{"journey.toml": "driver = 'sandbox'"})
	p.Run("up").Want(0)
	state := person(t, p, []string{"ssh", "--", "env", "PS1=ready>", "sh"},
		terminal.Turn{Expect: "ready>"},
		terminal.Turn{Prompt: new("tty; pwd"), Expect: `/dev/console\s+/run/journey/box/project`},
		terminal.Turn{Prompt: new("echo sum $((1+1)); exit 3"), Expect: "sum 2"})
	if state.Exit.Code != 3 || strings.Contains(state.Text, "process group") {
		t.Errorf("exit %d:\n%s", state.Exit.Code, state.Text)
	}
	p.Run("down").Want(0)
	p.WantNothingLeft()
}
