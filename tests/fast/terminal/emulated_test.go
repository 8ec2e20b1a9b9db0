package terminal_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

// withoutTmux gives the project a PATH that has every program of the tests' own, except tmux.
func withoutTmux(t *testing.T, p *testkit.Project) {
	t.Helper()
	dir := t.TempDir()
	for _, name := range strings.Fields("sh bash cat clear fold fzf git htop less python3 sed seq setsid sleep stty touch vim") {
		if path, err := exec.LookPath(name); err == nil {
			if err := os.Symlink(path, filepath.Join(dir, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	p.Env = append(p.Env, "PATH="+dir)
}

func TestEmulatedStepsPassAndFailAsTheyShould(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "setsid")
	const red = `printf 'an \033[1;31merror\033[m here\033]2;mine\007'`
	const exits = "wait_exit = true\n"
	cases := map[string]struct {
		journey string
		verdict report.Verdict
		reason  string
	}{
		"fields": {script("terminal", red+"; echo $TERM") + exits + `expect = ['screen == "an error herexterm-256color\n"', 'title == "mine"', 'cursor.row == 2 && cursor.visible', 'style("error").fg == "red"']
[[assertions]]
kind = "expr"
expr = 'style("error").bold && style("here").fg == "default"'`, report.Pass, ""},
		"wrong-style":   {script("terminal", red) + exits + `expect = 'style("error").fg == "green"'`, report.Fail, "is false"},
		"mixed-style":   {script("terminal", red) + exits + `expect = 'style("an error").fg != "green"'`, report.Fail, "both default and red"},
		"absent-text":   {script("terminal", red) + exits + `expect = 'not style("eror").bold'`, report.Fail, "not on the screen"},
		"no-screen":     {script("shell", red) + `expect = 'style("error").bold'`, report.Fail, "terminal step"},
		"turn-expect":   {"vars = { want = 'red' }\n" + script("terminal", "read l; "+red+"; read l") + `turns = [{ prompt = "go", expect = 'style("error").fg == want' }]`, report.Pass, ""},
		"turn-operands": {script("terminal", red) + `turns = [{ expect = 'cursor.col == 1' }]`, report.Fail, "cursor.col is 14"},
		"wide":          {script("terminal", "printf 一二三四五六七八九十") + exits + "cols = 10\n" + `expect = 'screen == "一二三四五\n六七八九十\n"'`, report.Pass, ""},
		"apart": {script("terminal", `echo out; echo err >&2; stty -echo; printf 'Password: ' >/dev/tty; read p </dev/tty; test ! -t 1; echo "$p"`) + exits + `streams = "apart"
turns = [{ expect_regex = "Password:" }, { prompt = "sesame" }]
expect = ['stdout == "out\nsesame\n"', 'stderr == "err\n"', 'screen == "Password:\n"']`, report.Pass, ""},
		"apart-and-piped": {script("terminal", `cat; echo asked >/dev/tty`) + exits + "streams = 'apart'\nstdin = 'in'\n" + `expect = 'stdout == "in" && screen == "asked\n"'`, report.Pass, ""},
		"session": {script("terminal", `while read l; do stty size; done`) + "session = 's'\nturns = [{ resize = [30, 4], pause = 0.01 }]\n" +
			"[[steps]]\ntype = 'terminal'\nsession = 's'\nturns = [{ text = 'a' }, { keys = ['Enter'], expect_regex = '^4 30$' }]", report.Pass, ""},
		"mouse": {script("terminal", `stty -icanon -echo; printf '\033[?1000;1006hOK\n'; cat -v`) + `turns = [
  { click = "OK", expect_regex = '<0;1;1m' }, { click = [2, 3], expect_regex = '<0;3;2m' },
  { scroll = [4, 5], expect_regex = '<65;5;4M' }, { scroll = { on = "OK", up = 2 }, expect_regex = '(<64;1;1M.*){2}' }]`, report.Pass, ""},
		"timeout":   {script("terminal", "setsid sleep 100 & echo up; sleep 100") + exits + "timeout = 0.5", report.Fail, "timed out"},
		"exit-code": {script("terminal", "echo bye; exit 3") + exits, report.Fail, "3"},
	}
	files := testkit.Files{"journey.toml": shellProduct}
	for name, c := range cases {
		files["e2e/journeys/"+name+".toml"] = c.journey
	}
	p := testkit.New(t, files)
	withoutTmux(t, p)
	out := p.Run("matrix", "--json").Want(1)
	for name, c := range cases {
		if row := out.Row(name); row.Verdict != c.verdict || !strings.Contains(row.Reason, c.reason) || len(row.Leaks) > 0 {
			t.Errorf("%s: %s, %q, leaks %v", name, row.Verdict, row.Reason, row.Leaks)
		}
	}
	if left := p.Processes(); len(left) > 0 {
		t.Errorf("still running: %q", left)
	}
}

func TestAProgramThatOutlivesItsStepIsStillJudged(t *testing.T) {
	t.Parallel()
	const up = "session = 's'\nturns = [{ expect_regex = 'up' }]\n"
	waits := script("terminal", "echo $$ >pid; echo up >/dev/tty; read l; echo late >&2") + up
	crash := script("shell", `kill -ABRT "$(cat pid)"; while kill -0 "$(cat pid)"; do sleep 0.01; done`)
	p := testkit.New(t, testkit.Files{
		"journey.toml":                "strict = true\n" + shellProduct,
		"e2e/journeys/crashed.toml":   waits + crash,
		"e2e/journeys/restarted.toml": waits + crash + waits,
		"e2e/journeys/expected.toml":  waits + crash + "[[steps]]\ntype = 'terminal'\nsession = 's'\nwait_exit = true\nexpect_returncode = 134",
		"e2e/journeys/too-early.toml": waits + "streams = 'apart'\nexpect_stderr = ''",
		"e2e/journeys/found.toml":     script("terminal", "echo out; echo up >/dev/tty; read l") + up + "streams = 'apart'\nexpect = 'stdout contains \"out\"'",
	})
	out := p.Run("matrix", "--json").Want(1)
	for name, reason := range map[string]string{
		"crashed": "crashed after its step", "restarted": "crashed after its step", "too-early": "only its stderr so far", "expected": "", "found": "",
	} {
		if row := out.Row(name); (row.Verdict == report.Pass) != (reason == "") || !strings.Contains(row.Reason, reason) {
			t.Errorf("%s: %s, %q", name, row.Verdict, row.Reason)
		}
	}
}

func TestATurnThatCannotWorkIsRefusedAtItsLine(t *testing.T) {
	t.Parallel()
	files := testkit.Files{"journey.toml": shellProduct}
	var want []string
	for name, c := range map[string]struct{ keys, message string }{
		"word":     {`keys = ["the", "end"]`, `there is no key "the"`},
		"two":      {"paste = 'a'\ntext = 'b'", "a turn takes text or paste, not both"},
		"empty":    {`text = ""`, "text is empty"},
		"click":    {`click = [0, 1]`, "click takes a text of one line, or [row, col]"},
		"scroll":   {`scroll = { on = "a", left = 1 }`, "scroll takes a text"},
		"resize":   {`resize = [80]`, "resize is [cols, rows]"},
		"gone":     {`gone = "x*"`, "this matches the empty text"},
		"anything": {`expect_regex = "x*"`, "this matches the empty text"},
		"region":   {`region = { rows = [1, 2] }`, "a region needs expect_regex, gone or expect"},
		"backward": {"region = { rows = [2, 1] }\ngone = 'a'", "rows is [first, last]"},
		"name":     {`expect = 'scren == ""'`, `unknown name "scren"`},
	} {
		files["e2e/journeys/"+name+".toml"] = script("terminal", "cat") + "[[steps.turns]]\n" + c.keys
		want = append(want, name+".toml:5: "+c.message)
	}
	testkit.New(t, files).Run("check").Want(2, want...)
}

func TestTmuxWarnsOfAKeyNameThatItWouldType(t *testing.T) {
	t.Parallel()
	journey := script("tmux", "cat") + "[[steps.turns]]\nkeys = ['Ctrl-c', 'Esc', 'C-c', 'word']\nexpect_regex = 'a'"
	out := testkit.New(t, testkit.Files{"journey.toml": "strict = false", "e2e/journeys/a.toml": journey}).Run("check")
	out.Want(0, `a.toml:5: tmux has no key "Ctrl-c"`, `tmux has no key "Esc"`)
	if count := strings.Count(out.Stdout+out.Stderr, "[typed-key-name]"); count != 2 {
		t.Errorf("%d warnings: %s", count, out)
	}
}

func TestAGoldenScreenKeepsStylesAndScrubsWhatWasWrapped(t *testing.T) {
	t.Parallel()
	journey := func(style string) string {
		return script("terminal", `printf 'an \033[`+style+`merror\033[m in \033[4m%s\033[m\n' "$PWD"
echo "$HOME" | fold -w 9
printf 'key \033[32mfirst-of\033[m%s\n' "${TOKEN#first-of}"`) + `cols = 24
wait_exit = true
[[assertions]]
kind = "golden"
file = "plain.txt"
stream = "screen"
[[assertions]]
kind = "golden"
file = "styled.txt"
stream = "screen"
styles = true`
	}
	p := testkit.New(t, testkit.Files{"journey.toml": "secrets = ['TOKEN']", "e2e/journeys/a.toml": journey("31")})
	p.Env = []string{"TOKEN=first-of-two-long-pieces"}
	if out := p.Run("a", "--update", "--json").Want(0, `"fg":"red"`); strings.Contains(out.Stdout, "first-of") || strings.Contains(out.Stdout, "eces") {
		t.Errorf("a part of the secret shows: %s", out)
	}
	if got, want := p.Read("e2e/golden/plain.txt"), "an error in {project}\n{home}\nkey {secret.TOKEN}\n"; got != want {
		t.Errorf("the plain screen is %q", got)
	}
	const styled = "|an error in {project}\n    ^^^^^ fg=red\n             ^^^^^^^^^ underline\n|{home}\n|key {secret.TOKEN}\n"
	if got := p.Read("e2e/golden/styled.txt"); !strings.HasPrefix(got, styled) {
		t.Errorf("the styled screen is\n%s", got)
	}
	p.Run("a").Want(0)
	p.Write(testkit.Files{"e2e/journeys/a.toml": journey("31;8")})
	if checks := p.Run("a", "--json").Want(1, "fg=red hidden").Row("a").Assertions; !checks[0].OK || checks[1].OK {
		t.Errorf("invisible text: the plain check is %v, and the styled one %v", checks[0].OK, checks[1].OK)
	}
}

func TestAScenarioAnswersADialogWithoutTmux(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bash")
	p := testkit.New(t, testkit.Files{"journey.toml": "", "e2e/scenarios/allow.toml": `
argv = ["bash", "-c", '''read -p '> ' l; read -s -n3 -p 'Allow? ' key; [ "$key" = $'\e[B' ] && touch allowed; clear; read -p '> ' l''']
version_argv = ["bash", "--version"]
turns = [{ prompt = "write it", expect_regex = 'Allow\?' }, { keys = ["Down"], gone = "Allow" }]
capture = { expected_paths = ["allowed"] }`})
	withoutTmux(t, p)
	p.Run("capture-refresh", "allow").Want(0)
	p.WantNothingLeft()
}
