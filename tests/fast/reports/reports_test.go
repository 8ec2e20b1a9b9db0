// Package reports tests the reports of real runs, through the built binary.
package reports

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/creack/pty"

	"github.com/journey/journey/internal/testkit"
)

func project(t *testing.T) *testkit.Project {
	t.Parallel()
	return testkit.New(t, testkit.Files{
		"journey.toml": "[cli]\nargv = [\"printf\"]\n",
		"e2e/journeys/a-passes.toml": `record = ["where", "source"]
[[steps]]
argv = ["fine"]
expect = 'stdout == "fine"'
save = { where = "project", source = "repo_root" }
`,
		"e2e/journeys/b-prints-anything.toml": `[[steps]]
id = "noise"
argv = ['\033[2J\r\000]]></script>\n::error::planted\n\043\043[error]planted\n']
expect = 'stdout == "quiet"'
hint = "it is noisy on purpose"
`,
		"e2e/journeys/c-skips.toml": "requires = [\"no-such-program\"]\n[[steps]]\nargv = [\"x\"]\n",
	})
}

func TestEveryFormatOfARunIsWhatItsStoredReportGives(t *testing.T) {
	p := project(t)
	run := p.Run("matrix", "--out", "out/run.json", "--junit", "out/run.xml", "--html", "out/run.html", "--record").Want(1,
		"PASS  a-passes", "FAIL  b-prints-anything", `step "noise"`, `4 | expect = 'stdout == "quiet"'`, `\x1b[2J\r\x00`, "hint      it is noisy on purpose",
		"rerun     journey b-prints-anything", "inspect   journey ssh --box ", "SKIP  c-skips", "no-such-program", "FAIL  1 passed, 1 failed, 1 skipped")
	if strings.ContainsAny(run.Stdout, "\x1b\r\x00") {
		t.Errorf("the product's control characters got through: %q", run.Stdout)
	}
	_, record, _ := strings.Cut(run.Stdout, "RECORD_BEGIN")
	if !strings.Contains(record, "`<temp>/") || !strings.Contains(record, "`<source>`") || strings.Contains(record, filepath.Dir(p.Dir)) {
		t.Errorf("the record names this machine's folders:%s", record)
	}

	again := p.Run("report", p.Run("report", "out/run.json", "--json").Want(1).Report().Dir, "--out", "again.json", "--junit", "again.xml", "--html", "again.html").Want(1, "hint      it is noisy")
	for _, kind := range []string{"json", "xml", "html"} {
		if p.Read("again."+kind) != p.Read("out/run."+kind) {
			t.Errorf("the %s of the run and of %s differ", kind, again)
		}
	}
}

func TestARunsOwnReportsFindItsEvidence(t *testing.T) {
	p := project(t)
	testkit.Need(t, "tmux")
	p.Write(testkit.Files{"e2e/journeys/screen.toml": `[[steps]]
id = "screen"
type = "tmux"
argv = ["hello"]
wait_exit = true
expect = 'stdout contains "goodbye"'
`})
	run := p.Run("screen", "--html", "run.html", "--junit", "run.xml").Want(1)
	path := regexp.MustCompile(`evidence  (\S+\.cast)`).FindStringSubmatch(run.Stdout)
	if path == nil || !strings.Contains(p.Read(path[1]), "hello") {
		t.Fatalf("want the path of the recording from %s", run)
	}
	for _, file := range []string{"run.html", "run.xml"} {
		if !strings.Contains(p.Read(file), path[1]) {
			t.Errorf("%s does not name %s", file, path[1])
		}
	}
}

func TestJUnitAndJSONParseWhateverBytesTheProductPrints(t *testing.T) {
	p := project(t)
	testkit.Need(t, "xmllint")
	var bytes strings.Builder
	for b := range 256 {
		fmt.Fprintf(&bytes, `\%03o`, b)
	}
	p.Write(testkit.Files{"e2e/journeys/bytes.toml": "[[steps]]\nargv = ['" + bytes.String() + `\357\277\277']` + "\nexpect_returncode = 1\n"})
	run := p.Run("bytes", "--json", "--junit", "run.xml").Want(1)
	if !utf8.ValidString(run.Stdout) || !strings.HasPrefix(run.Row("bytes").Steps[0].Result.Stdout, "\x00\x01") {
		t.Errorf("the output is not in the JSON of %s", run)
	}
	out, err := exec.Command("xmllint", "--xpath", "string(//failure)", filepath.Join(p.Dir, "run.xml")).CombinedOutput()
	if err != nil || !strings.Contains(string(out), `\xfe\xff\uffff`) {
		t.Errorf("xmllint: %v: %s", err, out)
	}
}

func TestInGitHubActionsFailuresAreAnnotatedAndJSONStaysAlone(t *testing.T) {
	p := project(t)
	p.Write(testkit.Files{"summary.md": "an earlier command's\n"})
	p.Env = []string{"GITHUB_ACTIONS=true", "GITHUB_WORKSPACE=" + filepath.Dir(p.Dir), "GITHUB_STEP_SUMMARY=" + filepath.Join(p.Dir, "summary.md")}
	annotation := regexp.MustCompile(`(?m)^::error file=my project/e2e/journeys/b-prints-anything.toml,line=\d+,title=`)
	command := regexp.MustCompile(`(?m)^\s*::|^[^:].*##\[`)

	run := p.Run("matrix", "--json", "--record", "--out", "run.json").Want(1)
	if !json.Valid([]byte(run.Stdout)) || !annotation.MatchString(run.Stderr) || !strings.Contains(run.Stderr, "RECORD_END") {
		t.Errorf("want the document alone on standard output, and the rest beside it, from %s", run)
	}
	if summary := p.Read("summary.md"); !strings.HasPrefix(summary, "an earlier command's\n## journey: FAIL") || !strings.Contains(summary, "it is noisy on purpose") {
		t.Errorf("the job summary is\n%s", summary)
	}
	text := p.Run("report", "run.json", "-v").Want(1, "planted")
	if !annotation.MatchString(text.Stdout) || len(command.FindAllString(text.Stdout, -1)) != 1 {
		t.Errorf("want our annotation and no other command from %s", text)
	}
}

func TestProgressAndColourAreForATerminal(t *testing.T) {
	p := project(t)
	const green, erase = "\x1b[32mPASS", "\r\x1b[K"
	for _, c := range []struct {
		env            []string
		colour, redraw bool
	}{
		{[]string{"TERM=xterm", "NO_COLOR="}, true, true},
		{[]string{"TERM=xterm", "NO_COLOR=1"}, false, true},
		{[]string{"TERM=dumb", "NO_COLOR="}, false, false},
	} {
		p.Env = c.env
		cmd := p.Command("a-passes")
		terminal, err := pty.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		screen, _ := io.ReadAll(terminal) // a terminal ends with an error, not with EOF
		terminal.Close()
		if err := cmd.Wait(); err != nil || strings.Contains(string(screen), green) != c.colour || strings.Contains(string(screen), erase) != c.redraw {
			t.Errorf("with %s: %v: %q", c.env, err, screen)
		}
	}
}

func TestAReportThatCannotBeWrittenIsRefusedBeforeAnythingRuns(t *testing.T) {
	p := project(t).NotRoot()
	if err := os.Mkdir(filepath.Join(p.Dir, "locked"), 0o555); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"is a folder":       {"--html", "e2e"},
		"not a directory":   {"--out", "journey.toml/run.json"},
		"permission denied": {"--junit", "locked/deep/run.xml"},
		"both name":         {"--out", "run", "--junit", "./run"},
	} {
		if run := p.Run(append([]string{"matrix"}, args...)...).Want(2, args[0], want); run.Stdout != "" {
			t.Errorf("something ran: %s", run)
		}
	}
	p.Run("report").Want(2, "--out")
	p.Run("report", "nowhere.json", "journey.toml").Want(2, "nowhere.json: no such file", "journey.toml: not a whole JSON report")
}

func TestAShardOfAnotherProductCatalogueOrPlanIsRefused(t *testing.T) {
	p := project(t)
	p.Write(testkit.Files{"journey.toml": "[cli]\nargv = [\"{repo_root}/say\"]\n", "say": "#!/bin/sh\nprintf \"$@\"\n"})
	shard := func(index, out string, more ...string) {
		p.Run(append([]string{"matrix", "--shard", index + "/2", "--out", out}, more...)...)
	}
	shard("1", "1.json")
	shard("2", "2.json")
	merged := p.Run("-C", "e2e", "report", "../2.json", "../1.json", "--json").Want(1).Report()
	if len(merged.Rows) != 3 || merged.Rows[0].Journey != "a-passes" || merged.Rows[2].Journey != "c-skips" || merged.Shard != nil {
		t.Errorf("merged into %+v", merged)
	}

	shard("2", "plan.json", "--journey", "[ab]-*")
	p.Run("report", "1.json", "plan.json").Want(2, "plan.json: from another plan")
	for _, file := range []string{"golden/out.txt", "templates/app/f", "journeys/c-skips.toml"} {
		shard("1", "1.json")
		p.Write(testkit.Files{"e2e/" + file: "[[steps]]\nargv = [\"y\"]\n"})
		shard("2", "catalogue.json")
		p.Run("report", "1.json", "catalogue.json").Want(2, "catalogue.json: from another catalogue")
	}
	p.Write(testkit.Files{"say": "#!/bin/sh\nprintf -- \"$@\"\n"})
	shard("2", "product.json")
	p.Run("report", "1.json", "product.json").Want(2, "product.json: from another product")
}

func TestShardsOfDifferentCommitsAreRefused(t *testing.T) {
	p := project(t)
	shard := func(index, commit string) {
		text := p.Run("run", "--shard", index+"/2", "--json", "--keep=never").Stdout
		text = regexp.MustCompile(`"commit": "\w+",`).ReplaceAllString(text, "")
		p.Write(testkit.Files{index + ".json": strings.Replace(text, "{", `{"commit": "`+commit+`",`, 1)})
	}
	shard("1", "aaa")
	for _, commit := range []string{"aaa", ""} {
		shard("2", commit)
		p.Run("report", "1.json", "2.json").Want(1, "1 passed, 1 failed")
	}
	shard("2", "bbb")
	p.Run("report", "1.json", "2.json").Want(2, `2.json: from another commit ("bbb") than 1.json ("aaa")`)
}

func TestARefusedRunLeavesNoEarlierReportToPassForItsOwn(t *testing.T) {
	p := project(t)
	sound := p.Read("journey.toml")
	run := []string{"run", "a-passes", "--out", "run.json", "--junit", "run.xml"}
	for _, broken := range []string{`build = ["false"]`, "no_such_key = 1"} {
		p.Write(testkit.Files{"journey.toml": sound})
		dir := p.Run(append(run, "--json")...).Want(0).Report().Dir
		p.Run("reprot").Want(2, `"reprot" is not a command`)
		p.Run("run", "nosuch").Want(2)
		p.Run("report").Want(0)

		p.Write(testkit.Files{"journey.toml": sound + broken})
		p.Run(run...).Want(2)
		p.Run("report", "run.json").Want(2, "its run was refused")
		p.Run("report").Want(2, "the last run was refused", filepath.Base(dir))
		p.Run("report", dir).Want(0)
		if junit := p.Read("run.xml"); junit != "" {
			t.Errorf("the earlier JUnit report stayed: %s", junit)
		}
	}
}

func TestARefusedRunEmptiesNeitherItsArgumentNorItsLog(t *testing.T) {
	p := project(t)
	p.Write(testkit.Files{"run.json": "kept", "log": "kept"})
	p.Run("reprot", "./run.json", "--out", "run.json").Want(2)

	log, err := os.OpenFile(filepath.Join(p.Dir, "log"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd := p.Command("run", "nosuch", "--out", "/dev/stdout")
	cmd.Stdout = log
	if err := cmd.Run(); err == nil {
		t.Error("the run was not refused")
	}
	for _, name := range []string{"run.json", "log"} {
		if got := p.Read(name); got != "kept" {
			t.Errorf("%s now has %q", name, got)
		}
	}
}
