// Package shorthand_test drives the short ways to write a journey: cases, files, cmd and expected texts.
package shorthand_test

import (
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

const printfProduct = "[cli]\nargv = ['printf']\n"

// wantVerdicts runs every journey. One whose description is "pass" must pass, and one
// whose description is "fail: TEXT" or "error: TEXT" must end so, with the text in its reason or hint.
func wantVerdicts(t *testing.T, p *testkit.Project, count int) {
	t.Helper()
	var listed struct {
		Journeys []struct{ Name, Description string }
	}
	p.Run("list", "--json").Want(0).JSON(&listed)
	if len(listed.Journeys) != count {
		t.Fatalf("there are %d journeys, want %d", len(listed.Journeys), count)
	}
	rows := map[string][]*report.Row{}
	for _, row := range p.Run("matrix", "--json", "--keep", "never").Report().Rows {
		rows[row.Journey] = append(rows[row.Journey], row)
	}
	for _, j := range listed.Journeys {
		verdict, text, _ := strings.Cut(j.Description, ": ")
		if len(rows[j.Name]) == 0 {
			t.Errorf("%s did not run", j.Name)
		}
		for _, row := range rows[j.Name] {
			said := row.Reason
			for _, step := range row.Steps {
				said += step.Hint + step.Diff
			}
			if !strings.EqualFold(string(row.Verdict), verdict) || !strings.Contains(said, text) {
				t.Errorf("%s: %s %s, want %s", j.Name, row.Verdict, said, j.Description)
			}
		}
	}
}

func TestEachShortKeyPassesAndFails(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, nil)
	keys := p.Read(testkit.Root(t) + "/tests/fast/shorthand/testdata/keys.toml")
	p.Write(testkit.Files{
		"journey.toml":               "[cli]\nargv = ['{repo_root}/bin/tool']\n[env]\nFROM_PROJECT = 'p'\n",
		"bin/tool":                   "#!/bin/sh\ncase $1 in *' '*) exit 2;; esac\nexec \"$@\"\n",
		"bin/other":                  "#!/bin/sh\necho other \"$@\"\n",
		"e2e/templates/run.sh":       "echo copied\n",
		"e2e/checkpoints/filed.toml": "[files]\n'base.txt' = '{project}'\n[[steps]]\ncmd = 'cp base.txt copy.txt'\n",
		"e2e/journeys/keys.toml":     keys,
	})
	testkit.Shell(t, p.Dir, "chmod +x bin/*")
	wantVerdicts(t, p, strings.Count(keys, "[[cases]]"))
}

func TestFoldersAndCasesAreNamed(t *testing.T) {
	t.Parallel()
	const one = "[[steps]]\ncmd = 'a'\nexpect_stdout = 'a'\n"
	const two = "[[cases]]\nname = 'good'\ncmd = 'a'\nexpect_stdout = 'a'\n[[cases]]\nname = 'bad'\ncmd = 'a'\nexpect_stdout = 'b'\n"
	p := testkit.New(t, testkit.Files{
		"journey.toml":                 printfProduct,
		"e2e/journeys/add/basic.toml":  one,
		"e2e/journeys/rm/basic.toml":   one,
		"e2e/journeys/rm/unique.toml":  one,
		"e2e/journeys/rm/several.toml": two,
		"alone.toml":                   two,
	})
	for args, want := range map[string]string{
		"add/basic unique":             "add/basic unique",
		"rm/unique rm/several/good":    "several/good unique",
		"several":                      "several/bad several/good",
		"e2e/journeys/rm/several.toml": "several/bad several/good",
		"alone.toml/good":              "alone/good",
	} {
		var names []string
		for _, row := range p.Run(append(strings.Fields(args), "--json", "--keep", "never")...).Report().Rows {
			names = append(names, row.Journey)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("journey %s ran %s, want %s", args, got, want)
		}
	}
	p.Run("basic").Want(2, "add/basic or rm/basic")
	p.Run("check", "rm/nothing").Want(2, "rm/nothing")
	p.Run("alone.toml", "--keep", "never").Want(1, "journey alone.toml/bad", "alone.toml:8")
}

func TestAMistakeInAShortFormIsRefusedAtItsLine(t *testing.T) {
	t.Parallel()
	const step, aCase = "[[steps]]\ncmd = 'a'\n", "[[cases]]\nname = 'a'\n"
	files := testkit.Files{"journey.toml": printfProduct}
	mistakes := []struct{ text, line, message string }{
		{"[[steps]]\ncmd = 'a | b'", "2", "only a shell can act on its |"},
		{"[[steps]]\ncmd = 'a \"$HOME\"'", "2", "only a shell can act on its $"},
		{"[[steps]]\ncmd = \"a 'b\"", "2", "is not closed"},
		{"[[steps]]\n\ncmd = 'a {projcet}'", "3", "did you mean {project}"},
		{step + "argv = ['a']", "2", "keep one"},
		{"[[steps]]\ntype = 'write_file'\npath = 'a'\ncmd = 'a'", "4", "takes no cmd"},
		{step + "expect_stdout = \"...\\n\"", "3", "checks nothing"},
		{step + "expect_stderr = \"...\\n[..]\"", "3", "checks nothing"},
		{step + "expect_files = {}", "3", "names no file"},
		{step + "stdin = ''\nstdin_file = 'a'", "4", "keep one"},
		{step + "expect_returncode = '{nothing}'", "3", "not a variable"},
		{step + "expect_returncode = 'non-zero'", "3", `"nonzero"`},
		{step + "env = { PATH = false }", "3", "cannot be unset"},
		{step + "env = { A = true }", "3", "must be text"},
		{step + "name = 'a'", "3", "named by id"},
		{step + "stdout = 'a'", "3", "expect_stdout"},
		{step + `expect = 'stdout matches "added \d+"'`, "3", "backticks"},
		{"[files]\na.txt = 'a'\n" + step, "2", "goes in quotes"},
		{"[files]\n'../a' = 'a'\n" + step, "2", "not a path under the project"},
		{"[files]\na = { symlink = '/' }\n'a/b' = 'x'\n" + step, "3", "not a folder"},
		{"[files]\na = { base64 = '!' }\n" + step, "2", "not base64"},
		{"[files]\na = { dir = true, content = '' }\n" + step, "2", "keep one"},
		{"[files]\na = { from = 'templates/none' }\n" + step, "2", "there is no e2e/templates/none"},
		{"cases = []", "1", "one or more"},
		{"\n[[cases]]\ncmd = 'a'", "2", "needs a name"},
		{aCase + "cmd = 'a'\n" + aCase + "cmd = 'b'", "5", "already named"},
		{"\n" + aCase, "2", "no steps"},
		{aCase + "cmd = 'a'\nexpect_stdot = ''", "4", "expect_stdout"},
		{aCase + "cmd = 'a'\nexpect = 'stdot'", "4", "unknown name"},
		{aCase + "cmd = 'a'\n[[cases.steps]]\ncmd = 'b'", "3", "steps of its own"},
		{aCase + "type = 'http'\nurl = 'http://localhost'", "3", "[[cases.steps]]"},
		{step + aCase + "cmd = 'b'", "1", "never be used"},
		{"seed = 'none'\n" + aCase + "cmd = 'b'", "1", "no checkpoint"},
	}
	name := func(i int) string { return "e2e/journeys/" + strings.Repeat("m", i+1) + ".toml" }
	for i, mistake := range mistakes {
		files[name(i)] = mistake.text + "\n"
	}
	out := testkit.New(t, files).Run("check").Want(2)
	for i, mistake := range mistakes {
		found := false
		for line := range strings.Lines(out.Stdout + out.Stderr) {
			found = found || strings.Contains(line, name(i)+":"+mistake.line+": ") && strings.Contains(line, mistake.message)
		}
		if !found {
			t.Errorf("line %s of this is not said to have %q:\n%s", mistake.line, mistake.message, mistake.text)
		}
	}
	if t.Failed() {
		t.Log(out)
	}
}

func TestTheNewWordsAreStillFreeAsNames(t *testing.T) {
	t.Parallel()
	var journey strings.Builder
	words := []string{"cases", "files", "cmd", "raw", "program", "nonzero", "count_matches", "stdin_file", "stdout_to", "expect_stdout"}
	journey.WriteString("[vars]\n" + strings.Join(words, " = 'v'\n") + " = 'v'\n")
	for _, word := range words {
		journey.WriteString(strings.ReplaceAll("[[steps]]\nid = 'W'\nargv = ['{W}']\nexpect = 'stdout == W'\n", "W", word))
	}
	testkit.New(t, testkit.Files{"journey.toml": printfProduct, "e2e/journeys/cases.toml": journey.String()}).Run("cases").Want(0)
}

func TestAVariableThatIsGivenAndNeverReadGetsAWarning(t *testing.T) {
	t.Parallel()
	const echo = "steps = [{ type = 'shell', run = 'echo {want} {colour}' }]\n"
	oneCase := func(vars string) string {
		return echo + "vars = { want = 'ok', other = 1 }\n[[cases]]\nname = 'a'\nvars = { " + vars + " }"
	}
	call := func(flow, more string) string {
		return "[[steps]]\ntype = 'flow'\nname = '" + flow + "'\nwith = { want = 'good' }\n" + more
	}
	p := testkit.New(t, testkit.Files{
		"journey.toml":            "vars = { colour = 'red' }",
		"e2e/flows/deaf.toml":     "params = ['want']\nsteps = [{ type = 'shell', run = 'echo unwanted' }]",
		"e2e/flows/outer.toml":    "params = ['want']\nsteps = [{ type = 'flow', name = 'inner' }]",
		"e2e/flows/inner.toml":    "steps = [{ type = 'shell', run = 'true', expect = 'stdout == want' }]",
		"e2e/journeys/label.toml": oneCase("speed = 'slow'"),
		"e2e/journeys/share.toml": "vars = { colour2 = 'blue' }\ncases = [{ name = 'a', run = 'echo {colour}' }, { name = 'b', run = 'echo {colour2}' }]",
		"e2e/journeys/files.toml": "files = { '{wants}/a' = '' }\n" + oneCase("wants = 'x'"),
		"e2e/journeys/spare.toml": echo + "vars = { want = 'x', wants = 1 }",
		"e2e/journeys/deep.toml":  call("outer", ""),
		"e2e/journeys/known.toml": call("deaf", "allow = ['ignored-key']"),
	})
	p.Run("check", "--strict").Want(0)
	p.Write(testkit.Files{
		"e2e/journeys/typo.toml":    oneCase("wantt = 'bad'"),
		"e2e/journeys/project.toml": echo + "vars = { want = 'x', color = 'blue' }",
		"e2e/journeys/flow.toml":    call("deaf", ""),
	})
	p.Run("check", "--strict").Want(2, "typo.toml:5: nothing reads wantt, and want keeps its default",
		"project.toml:2: nothing reads color, and colour keeps", "flow.toml:4: the flow deaf never reads want")
}
