// Package terminal_test tries terminal steps and captures through the binary.
package terminal_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

const shellProduct = "[cli]\nargv = [\"sh\"]\n"

func TestTheTerminalExamplesPass(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it runs a whole example")
	testkit.Need(t, "tmux", "git", "vim", "less", "python3", "fzf", "htop")
	p := testkit.Example(t, "terminal")
	if doc := p.Run("matrix", "--json", "--no-skips").Want(0).Report(); doc.PassCount != 9 {
		t.Fatalf("%d rows passed", doc.PassCount)
	}
	withoutTmux(t, p)
	if doc := p.Run("matrix", "--json").Want(0).Report(); doc.PassCount != 6 || doc.SkipCount != 3 {
		t.Fatalf("without tmux, %d rows passed and %d were skipped", doc.PassCount, doc.SkipCount)
	}
	p.WantNothingLeft()
}

// script starts a journey whose first step runs a script in a terminal.
func script(kind, run string) string {
	return fmt.Sprintf("[[steps]]\ntype = %q\nrun = '''%s'''\n", kind, run)
}

func turn(prompt, expect string) string {
	return fmt.Sprintf("[[steps.turns]]\nprompt = %q\nexpect_regex = %q\n", prompt, expect)
}

func TestTerminalStepsPassAndFailAsTheyShould(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux", "setsid")
	const answer = `while read l; do echo "got $l"; done`
	cases := map[string]struct {
		journey string
		verdict report.Verdict
		reason  string
	}{
		"no-turns":   {script("tmux", `stty size; echo $TERM; read l`) + `expect = ['stdout == "50 200\nscreen-256color\n"', 'exit_code == nil']`, report.Pass, ""},
		"blank":      {script("tmux", "read l") + "settle = 0.2", report.Fail, "the screen is blank"},
		"exit-code":  {script("tmux", "echo bye; exit 3") + "wait_exit = true", report.Fail, "3"},
		"early-exit": {script("tmux", "read l; exit 4") + turn("a", "never"), report.Fail, "exited with code 4 before its output matched `never`"},
		"own-echo":   {script("tmux", "cat >/dev/null") + turn("hello", "hello") + "timeout_s = 0.5", report.Fail, "no new output matched"},
		"process-keys": {
			script("tmux", `stty size </dev/tty; pwd; echo "$GREETING$TMUX"; cat`) + `cols = 120
rows = 5
cwd = "{home}"
env = { GREETING = "a 'b'; $c" }
stdin = "piped\n"
wait_exit = true
expect = "stdout == '5 120\\n' + home + '\\na \\'b\\'; $c\\npiped\\n'"`, report.Pass, "",
		},
		"product-alone": {
			"[[steps]]\ntype = 'tmux'\nsession = 's'\nargv = []\n" + turn("x=41; echo set", "^set") +
				"[[steps]]\ntype = 'tmux'\nsession = 's'\n" + turn("echo $((x + 1))", "^42") +
				"[[steps]]\ntype = 'tmux'\nsession = 's'\nargv = ['-i']\n" + turn("echo [$x]", `^\[\]`), report.Pass, "",
		},
		"two-at-once": {
			script("tmux", "echo one; "+answer) + "session = 'a'\n" + script("tmux", "echo two; "+answer) + "session = 'b'\n" +
				"[[steps]]\ntype = 'tmux'\nsession = 'a'\nexpect = 'stdout startsWith \"one\"'\n" + turn("x", "got x"), report.Pass, "",
		},
		"output-between-steps": {
			script("tmux", "echo up; until [ -e go ]; do sleep 0.05; done; echo went; touch gone; read l") + "session = 's'\n[[steps.turns]]\nexpect_regex = 'up'\n" +
				"[[steps]]\ntype = 'shell'\nrun = 'touch go; until [ -e gone ]; do sleep 0.05; done'\n" +
				"[[steps]]\ntype = 'tmux'\nsession = 's'\n[[steps.turns]]\nexpect_regex = 'went'\n", report.Pass, "",
		},
		"unknown-session": {script("tmux", "echo up") + "session = 'main'\n[[steps]]\ntype = 'tmux'\nsession = 'mian'\n", report.Error, `did you mean "main"`},
		"missing-program": {"[[steps]]\ntype = 'pty_runner'\nbinary = 'no-such-program'\n", report.Fail, "no-such-program"},
		"not-a-program":   {"[[steps]]\ntype = 'tmux'\nkind = 'shell'\nargv = ['./absent']\nexpect_returncode = 'any'\n", report.Fail, "absent"},
		"step-timeout": {
			script("tmux", "setsid sleep 600 & echo $! >pid; echo up; sleep 600") + "session = 's'\nwait_exit = true\ntimeout = 3\n" +
				"[[cleanup]]\ntype = 'shell'\ntimeout = 60\nrun = 'while [ -s pid ] && kill -0 $(cat pid); do sleep 0.02; done'\n", report.Fail, "timed out",
		},
		"leak":     {"leaks = 'fail'\n" + script("tmux", "setsid sh -c 'echo up; exec sleep 600' & read l") + "[[steps.turns]]\nexpect_regex = 'up'", report.Fail, "sleep 600"},
		"stubborn": {"leaks = 'fail'\n" + script("tmux", "trap \"\" HUP; echo up; sleep 600"), report.Pass, ""},
		"own-config": {
			"[[steps]]\ntype = 'write_file'\npath = '{home}/.tmux.conf'\ncontent = 'run-shell \"touch {project}/read\"'\n" + script("tmux", "echo up") +
				"[[assertions]]\nkind = 'path_not_exists'\npath = 'read'", report.Pass, "",
		},
		"runner-matches": {
			script("pty_runner", `read l; echo "got $l"; exit 5`) + "save_transcript = 'logs/pane.log'\n" + turn("a", "got a") +
				"[[assertions]]\nkind = 'file_contains'\npath = 'logs/pane.log'\nvalue = 'got a'", report.Pass, "",
		},
		"transcript-spares-a-hard-link": {
			script("shell", "echo old >mine; ln mine pane.log") + script("pty_runner", answer) + "save_transcript = 'pane.log'\n" + turn("a", "got a") +
				script("shell", `grep -q "got a" pane.log; test "$(cat mine)" = old`), report.Pass, "",
		},
		"runner-misses": {script("pty_runner", `read l; echo "got $l"; read l`) + turn("a", "got a") + turn("b", "got b"), report.Fail, "turn 2 of 2"},
		"runner-must-miss": {
			script("pty_runner", `read l`) + "expect_returncode = 1\nexpect = 'stderr contains \"never\"'\n" + turn("a", "never"), report.Pass, "",
		},
		"runner-must-match": {
			script("pty_runner", `read l`) + turn("a", "never") + "[[assertions]]\nkind = 'returncode'\nequals = 0", report.Fail, "returncode",
		},
		"runner-echo-agent": {
			"[[steps]]\ntype = 'pty_runner'\nagent = 'echo'\nbinary_name = '_echo_binary.py'\n" + turn("Add a farewell helper", "I'll add") +
				"[[assertions]]\nkind = 'file_contains'\npath = 'src/app.py'\nvalue = 'def farewell'", report.Pass, "",
		},
	}
	files := testkit.Files{"journey.toml": shellProduct}
	for name, c := range cases {
		files["e2e/journeys/"+name+".toml"] = c.journey
	}
	p := testkit.New(t, files).NotRoot()
	run := p.Run("matrix", "--json", "-j", "8", "--keep=never").Want(1)
	for name, c := range cases {
		if row := run.Row(name); row.Verdict != c.verdict || !strings.Contains(row.Reason, c.reason) {
			t.Errorf("%s: %s %s, want %s %s", name, row.Verdict, row.Reason, c.verdict, c.reason)
		}
	}
	for name, want := range map[string]int{"exit-code": 3, "early-exit": 4, "runner-misses": 1, "step-timeout": 124, "missing-program": 127, "not-a-program": 127} {
		if got := run.Row(name).Steps[0].Result.Returncode; got != want {
			t.Errorf("%s: returncode %d, want %d", name, got, want)
		}
	}
	if screens := run.Row("runner-misses").Steps[0].Result.Screens; len(screens) != 2 || !screens[0].OK || screens[1].OK || screens[0].Text != "a\ngot a\n" {
		t.Errorf("screens %+v", screens)
	}
	p.WantNothingLeft()
}

func TestMistakesInATerminalStepAreRefusedWithTheirLine(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"journey.toml":        shellProduct,
		"e2e/journeys/a.toml": "[[steps]]\ntype = 'tmux'\ncols = -1\n[[steps.turns]]\nprompt = 'x'\nkeys = ['y']\n[[steps.turns]]\nexpect_regex = '('\n",
		"e2e/journeys/b.toml": "[[steps]]\ntype = 'pty_runner'\nbinary = 'sh'\nsave_transcript = 3\n",
	})
	p.Run("check").Want(2, "a.toml:3: ", "a.toml:6: ", "a.toml:8: ", "b.toml:4: ")
}

func TestTheOtboxDialectPutsTheVerdictFirst(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux")
	p := testkit.New(t, testkit.Files{
		"journey.toml":        "dialect = 'otbox'\n",
		"e2e/journeys/a.toml": "[[steps]]\ntype = 'pty_runner'\nbinary = 'cat'\nmode = 'interactive'\nsave_transcript = true\n" + turn("one", "one") + turn("", ".*"),
	})
	step := p.Run("a", "--json").Want(0).Row("a").Steps[0]
	if !strings.HasPrefix(step.Result.Stdout, "verdict=PASS turns=2\none\none\n") || len(step.Evidence) != 2 {
		t.Fatalf("stdout %q, evidence %q", step.Result.Stdout, step.Evidence)
	}
}

// A screenshot is saved in the same way.
func TestATranscriptThatIsSavedOutsideTheBoxStays(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux")
	p := testkit.New(t, testkit.Files{
		"e2e/journeys/a.toml": "[[steps]]\ntype = 'pty_runner'\nbinary = 'cat'\nmode = 'interactive'\nsave_transcript = '{repo_root}/out/pane.log'\n" + turn("one", "one"),
	})
	p.Run("a").Want(0)
	if got := p.Read("out/pane.log"); !strings.Contains(got, "one") {
		t.Errorf("got %q", got)
	}
}

func TestWithoutTmuxTheTierIsUnavailable(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"e2e/journeys/a.toml": "[[steps]]\ntype = 'tmux'\nkind = 'shell'\nargv = ['/bin/sh']\n"})
	p.Env = append(p.Env, "PATH="+t.TempDir())
	if row := p.Run("a", "--json").Want(1).Row("a"); row.Outcome != report.OutcomeUnavailable || !strings.Contains(row.Reason, "needs tmux") {
		t.Fatalf("%s: %s", row.Outcome, row.Reason)
	}
}

func TestASecretReachesTheProgramAndNoCommandLineOrRecording(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux")
	secret := "tok-" + strconv.Itoa(os.Getpid()) + "-a8f3c1d9e7"
	p := testkit.New(t, testkit.Files{
		"journey.toml": "secrets = ['TOKEN']\n",
		"e2e/journeys/a.toml": script("tmux", `read l; [ "$l" = "$COPY" ]; cat /proc/[0-9]*/cmdline >{tmp}/lines 2>/dev/null || true; echo "same $l"`) +
			"cols = 12\nenv = { COPY = '{env.TOKEN}' }\nexpect = 'not (read(tmp + \"/lines\") contains env.TOKEN)'\n" + turn("{env.TOKEN}", "same") +
			script("tmux", "echo private words") + "sensitive = true\n",
	})
	p.Env = append(p.Env, "TOKEN="+secret)
	run := p.Run("a", "--json").Want(0)
	row := run.Row("a")
	if len(row.Evidence) != 1 || strings.Contains(run.Stdout, secret) {
		t.Fatalf("evidence %q, from %s", row.Evidence, run)
	}
	if cast := p.Read(filepath.Join(run.Report().Dir, row.Evidence[0])); !strings.Contains(cast, `"version":2`) || !strings.Contains(cast, "same ***") || strings.Contains(cast, secret) {
		t.Fatalf("the recording is %s", cast)
	}
}

func TestASecretThatIsDrawnInPartsStaysOutOfTheRecording(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux")
	p := testkit.New(t, testkit.Files{
		"journey.toml":        "secrets = ['TOKEN']\n",
		"e2e/journeys/a.toml": script("tmux", `printf '| %s |\033[2;1H| %s | end' $(echo $TOKEN | fold -w 10)`) + "wait_exit = true\n",
	})
	p.Env = append(p.Env, "TOKEN=abcdefghij0123456789")
	run := p.Run("a", "--json").Want(0)
	step := run.Row("a").Steps[0]
	if cast := p.Read(filepath.Join(run.Report().Dir, step.Evidence[0])); !strings.Contains(cast, `"| *** |\u001b[2;1H| *** | end"`) {
		t.Errorf("the recording is %s", cast)
	}
	if screen := step.Result.Screens[0].Text; screen != "| *** |\n| *** | end\n" {
		t.Errorf("the screen is %q", screen)
	}
}

func TestTmuxLeavesWhenTheRunIsKilled(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux")
	p := testkit.New(t, testkit.Files{"e2e/journeys/a.toml": script("tmux", "echo up; sleep 600") + "wait_exit = true\n"})
	run := p.Start("a")
	testkit.Eventually(t, "the program runs", func() bool { return slices.Contains(p.Processes(), "sleep 600 ") })
	if err := run.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	run.Wait()
	testkit.Eventually(t, "its processes are gone", func() bool { return len(p.Processes()) == 0 })
}

// JOURNEY_SOAK=20 runs them 20 times.
func TestManyTerminalJourneysInParallelLeaveNoServer(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it is a stress test")
	testkit.Need(t, "tmux", "bash", "less")
	shapes := []string{
		script("tmux", `while read l; do echo "got $l"; done`) + turn("{nonce}", "^got {nonce}$") + turn("{nonce}", "^got {nonce}$"),
		script("tmux", "PS1='$ ' exec bash --norc") + "cols = 20\nwait_exit = true\nexpect_returncode = 9\n[[steps.turns]]\nexpect_regex = '^\\$ $'\n" +
			turn("echo a line that wraps: $((6 * 7))", `wraps: 42\n\$ $`) + "[[steps.turns]]\nprompt = 'exit 9'\n",
		script("pty_runner", "seq 500 >lines; less lines") + "wait_exit = true\n[[steps.turns]]\nexpect_regex = '^lines'\n" + turn("/400", "^401$") + "[[steps.turns]]\nkeys = ['q']\n",
		script("tmux", "seq 2000; exit 3") + "wait_exit = true\nexpect_returncode = 3\nexpect = 'stdout startsWith \"1\\n\" and stdout endsWith \"\\n2000\\n\"'\n",
		"[[steps]]\ntype = 'pty_runner'\nagent = 'echo'\n" + turn("Add a helper", "I'll add") + turn("yes", "Done") + turn("exit", "Goodbye"),
	}
	files := testkit.Files{}
	count := testkit.Rounds(2, 10) * len(shapes)
	for i := range count {
		files[fmt.Sprintf("e2e/journeys/j%d.toml", i)] = "leaks = 'fail'\n" + shapes[i%len(shapes)]
	}
	p := testkit.New(t, files)
	rounds, _ := strconv.Atoi(os.Getenv("JOURNEY_SOAK"))
	for range max(1, rounds) {
		p.Run("matrix", "-j", "8").Want(0, fmt.Sprint(count, " passed"))
		p.WantNothingLeft()
	}
}
