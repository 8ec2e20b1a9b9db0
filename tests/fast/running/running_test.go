// Package running_test tries how journeys are picked and run from the command line, and how a run reads.
package running_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

const (
	passes = "[[steps]]\ntype = 'shell'\nrun = 'echo hi'\nexpect_stdout = \"hi\\n\"\n"
	fails  = "[[steps]]\ntype = 'shell'\nrun = 'echo no'\nexpect_stdout = \"hi\\n\"\n"
)

// project makes a project from files whose paths are relative to e2e, and have no .toml.
func project(t *testing.T, files testkit.Files) *testkit.Project {
	p := testkit.New(t, nil)
	for name, text := range files {
		p.Write(testkit.Files{"e2e/" + name + ".toml": text})
	}
	return p
}

func wantNone(t *testing.T, o *testkit.Outcome, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(o.Stdout+o.Stderr, text) {
			t.Errorf("want no %q from %s", text, o)
		}
	}
}

func TestNamesFoldersAndGlobsPickJourneys(t *testing.T) {
	t.Parallel()
	p := project(t, testkit.Files{
		"journeys/add/basic": passes, "journeys/add/many": "tags = ['slow']\n" + passes, "journeys/add/paid": "manual = true\n" + passes,
		"journeys/rm/basic": passes, "journeys/top": passes, "../drafts/idea": passes,
	})
	const all = "add/basic many paid(skipped) rm/basic top"
	for line, want := range map[string]string{
		"run": all, "run .": all, "run e2e/": all,
		"add":                       "add/basic many paid(skipped)",
		"matrix e2e/journeys/rm":    "rm/basic",
		"matrix top paid":           "paid top",
		"run */basic":               "add/basic rm/basic",
		"run ma* rm/":               "many rm/basic",
		"e2e/journeys/*.toml":       "top",
		"run e2e/journeys/[rt]*":    "rm/basic top",
		"run --journey *":           all,
		"run --journey bas*":        "add/basic rm/basic",
		"run --journey add/*":       "add/basic many paid(skipped)",
		"run drafts/":               "idea",
		"run add --skip-tag slow":   "add/basic paid(skipped)",
		"run top --skip-tag slow":   "top",
		"-C e2e/journeys/rm run ./": "rm/basic",
	} {
		var got []string
		for _, row := range p.Run(append(strings.Fields(line), "--dry-run", "--json")...).Want(0).Report().Rows {
			if row.Verdict != "" {
				row.ID += "(" + row.Outcome + ")"
			}
			got = append(got, row.ID)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("journey %s picked %q, want %s", line, got, want)
		}
	}
	p.Run("run", "top", "x*").Want(2, "x* matches no journey")
	p.Run("run", "--skip-tag", "slwo").Want(2, "matches nothing", "slow")
	p.Run("check", "add", "*/basic").Want(0)
	p.Write(testkit.Files{"drafts/idea.toml": fails})
	p.Run("drafts/", "--keep=never").Want(1, "drafts/idea.toml'\n")
}

func TestANameWithCasesOrAFolderDoesNotQuietlyRunLess(t *testing.T) {
	t.Parallel()
	const cases = "[[cases]]\nname = 'a'\nrun = 'echo hi'\nexpect_stdout = \"hi\\n\"\n"
	p := project(t, testkit.Files{"journeys/add": cases, "journeys/add/more": passes, "journeys/adder": passes})
	p.Run("run", "--journey", "add*", "--dry-run").Want(0, "add/a", "2 planned")
	p.Run("add", "--dry-run").Want(0, "1 planned", "add is also a folder")
	wantNone(t, p.Run("add", "add/", "--dry-run").Want(0, "2 planned"), "also a folder")
	p.Run("run", "--journey", "add", "--dry-run").Want(0, "1 planned", "add --journey 'add/*' to run them")
	wantNone(t, p.Run("run", "--journey", "add", "--journey", "add/*", "--dry-run").Want(0, "2 planned"), "also a folder")

	p = project(t, testkit.Files{"journeys/files/rm": passes, "journeys/files/rm/force": passes})
	p.Run("run", "rm", "--dry-run").Want(0, "1 planned", "rm is also a folder", "add files/rm/ to")
	wantNone(t, p.Run("run", "rm", "files/rm/", "--dry-run").Want(0, "2 planned"), "also a folder")
}

func TestABrokenFileStopsOnlyWhatMayNeedIt(t *testing.T) {
	t.Parallel()
	p := project(t, testkit.Files{
		"journeys/suite/sound": passes, "journeys/suite/broken": "steps = [",
		"checkpoints/base": "typo = 1\n" + passes, "checkpoints/child": "composed_from = 'base'\nprovides = { a = 1 }\n" + passes,
		"flows/greet":       "name = 'hello'\nsteps = [",
		"journeys/on-child": "seed = 'child'\n" + passes,
		"journeys/chooses":  "preconditions = { a = 1 }\n" + passes,
		"journeys/calls":    "[[steps]]\ntype = 'flow'\nflow = 'hello'\n",
	})
	p.Run("sound").Want(0, "1 passed", "left out what is broken", "journey check")
	for _, args := range []string{"broken", "on-child", "chooses", "calls", "suite", "s*", "run", "check sound"} {
		p.Run(strings.Fields(args)...).Want(2, "broken.toml:1", "base.toml:1")
	}
}

func TestBareJourneyFitsAScreenAndFlagsAreGrouped(t *testing.T) {
	t.Parallel()
	p := project(t, nil)
	if o := p.Run().Want(2, "journey run", "journey init"); strings.Count(o.Stdout, "\n") > 23 {
		t.Errorf("too long: %s", o)
	}
	_, selection, _ := strings.Cut(p.Run("run", "--help").Want(0, "\nReport flags:\n").Stdout, "\nSelection flags:\n")
	selection, _, _ = strings.Cut(selection, "\n\n")
	if !strings.Contains(selection, "--skip-tag") || strings.Contains(selection, "--junit") {
		t.Errorf("the selection flags are\n%s", selection)
	}
}

func TestQuietFailFastTAPAndTheLastRun(t *testing.T) {
	t.Parallel()
	p := project(t, testkit.Files{"journeys/a": passes, "journeys/b # TODO": fails, "journeys/c": "manual = true\n" + passes, "journeys/d": passes})
	p.Run("report").Want(2, "nothing has run here")
	p.Run("run", "-x", "-j1", "--keep=never").Want(1, "1 passed, 1 failed, 2 skipped")
	wantNone(t, p.Run("run", "-q", "--keep=never").Want(1, "FAIL  b", "2 passed", "  failed    b # TODO  e2e/journeys/b # TODO.toml:4\n"), "PASS", "SKIP")
	tap := p.Run("-C", "e2e", "report", "--tap").Want(1, "TAP version 13\n1..4\nok 1 - a\nnot ok 2 - b \\# TODO\n# ", "\nok 3 - c # SKIP it is manual", "\nok 4 - d\n")
	p.Run("run", "--tap", "--json").Want(2, "both need standard output")
	p.Run("matrix", "--journey", "c", "--tap").Want(1, "1..2\n", "not ok 2 - the run")

	testkit.Need(t, "prove")
	p.Write(testkit.Files{"run.tap": tap.Stdout})
	out, err := exec.Command("prove", "--exec", "cat", filepath.Join(p.Dir, "run.tap")).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "Failed test:  2\n") || strings.Contains(string(out), "Parse errors") {
		t.Errorf("prove: %v\n%s", err, out)
	}
}

func TestRerunsMakeALatePassGreenAndFlaky(t *testing.T) {
	t.Parallel()
	passesOnTry := func(n string) string {
		return "[[steps]]\ntype = 'shell'\nrun = 'echo >>{repo_root}/tries" + n + "; test $(wc -l <{repo_root}/tries" + n + ") = " + n + "'\n"
	}
	p := project(t, testkit.Files{
		"journeys/late": "reruns = 2\n" + passesOnTry("3"), "journeys/never": "reruns = 1\n" + passesOnTry("4"),
		"journeys/plain": passesOnTry("2"), "journeys/steady": passes,
	})
	p.Run("late", "steady", "--shard=1/2", "--out=1.json", "--keep=never").Want(0, "flaky", "second try  FAIL", "third try  PASS")
	p.Run("late", "steady", "--shard=2/2", "--out=2.json").Want(0)
	p.Run("report", "1.json", "2.json").Want(0, "2 passed (1 flaky)")
	p.Run("never", "--keep=never").Want(1, "second try  FAIL")
	if tries := p.Read("tries4"); tries != "\n\n" {
		t.Errorf("reruns = 1 gave %d tries", len(tries))
	}
	p.Write(testkit.Files{"tries3": "\n"})
	p.Run("late", "plain", "--rerun", "--keep=never").Want(1, "2 flaky", "--allow-flaky")
	p.WantNothingLeft()
}

func TestTheFirstOfThreeTriesKeepsItsLog(t *testing.T) {
	t.Parallel()
	p := project(t, testkit.Files{"journeys/a": "reruns = 2\n" + fails})
	first := p.Run("a", "--json").Want(1).Report().Rows[0].FirstTry.FirstTry
	p.Run("logs", "--box", first.BoxID).Want(0, "$ echo no")
}

func TestQuietStillTellsOfASkippedCleanup(t *testing.T) {
	t.Parallel()
	const neverSaves = "[[steps]]\ntype = 'shell'\nif = 'false'\nrun = 'echo'\nsave = { id = 'stdout' }\n"
	p := project(t, testkit.Files{"journeys/a": passes + neverSaves + "[[cleanup]]\ntype = 'shell'\nrun = 'echo {id}'\n"})
	p.Run("a", "-q").Want(0, "the cleanup step", "was skipped")
}

func TestAFailureIsPrintedWhileAnEarlierRowStillRuns(t *testing.T) {
	t.Parallel()
	p := project(t, testkit.Files{"journeys/a": "[[steps]]\ntype = 'shell'\nrun = 'until test -e {repo_root}/seen; do sleep 0.05; done'\n", "journeys/b": fails})
	cmd := p.Command("run", "-j2", "--keep=never")
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("starting journey:", err)
	}
	last := ""
	for lines := bufio.NewScanner(out); lines.Scan(); last += lines.Text() + "\n" {
		if strings.HasPrefix(lines.Text(), "FAIL  b") {
			p.Write(testkit.Files{"seen": ""})
		}
	}
	if cmd.Wait() == nil || !strings.Contains(last, "1 passed, 1 failed") {
		t.Error(last)
	}
}

func TestAFailureSaysWhereAndWhy(t *testing.T) {
	t.Parallel()
	const shell = "[[steps]]\ntype = 'shell'\n"
	p := project(t, testkit.Files{
		"journeys/three": "description = 'It counts.'\n" + shell + "run = 'echo third'\nexpect = [\n  'stdout startsWith \"Revert\"',\n  'stderr == \"\"',\n  'stderr != \"\"',\n  'len(stdout) == 2',\n]\n",
		"journeys/long":  shell + "run = 'seq 101 140 >want; seq 101 141'\nexpect = 'read(\"want\") == stdout'\n",
		"journeys/third": "\uFEFF" + shell + "run = '''\necho one\nfalse && true\ntest $? = 0\necho four\n'''\n",
		"journeys/user":  shell + "run = 'set -u; echo $USER'\n",
		"journeys/path":  "env = { PATH = '{repo_root}/bin:$PATH' }\n" + shell + "run = 'ls'\n",
		"journeys/shim":  shell + "run = 'echo \"error: rustup could not choose a version of cargo to run\" >&2; exit 1'\n",
		"journeys/ready": "[[steps]]\ntype = 'service'\nid = 's'\nkind = 'shell'\nrun = 'sleep 100'\nready_path = 'never'\nready_timeout = 1\n",
		"journeys/hint":  fails + "hint = 'is it plugged in?'\n",
		"journeys/copy":  "[[steps]]\ntype = 'write_file'\npath = 'key'\ncontent = 'x'\n[[steps]]\ntype = 'copy'\nfrom = 'key'\nto = 'key'\nsensitive = true\n",
	})
	p.Write(testkit.Files{"e2e/key": "a-very-private-key"})
	o := p.Run("run", "--keep=never", "--record").Want(1, `
  It counts.

  e2e/journeys/three.toml:6  step "shell-0"
  4 | run = 'echo third'
  6 |   'stdout startsWith "Revert"',
    |    ^^^^^^ "third\n"
  8 |   'stderr != ""',
    |    ^^^^^^ ""
  9 |   'len(stdout) == 2',
`,
		`--- expected: read("want")`, "+++ got: stdout",
		"third.toml:6  step", "  6 | test $? = 0\n", "line 3    test $? = 0\n",
		`pass_env = ["USER"]`, "$PATH stays as it is written", "a box has its own home",
		"was not ready after 1s", "; hint: is it plugged in?` |", "overwrite")
	wantNone(t, o, "after 0s", "a-very-private-key", "what it saw is sensitive", "_journey_line")
	if n := strings.Count(o.Stdout, " 140\n"); n != 1 {
		t.Errorf("a long text is shown %d times by %s", n, o)
	}
}

func TestAScriptCannotTellThatItsLinesAreTracked(t *testing.T) {
	t.Parallel()
	const script = `# a comment
! true
echo $?
cat <<END; echo same line
here $#
END
trap 'echo trapped' EXIT
f() { return 3; }
f || echo $?
set -C; sleep 0 &
wait $!
`
	p := project(t, testkit.Files{"journeys/a": "[[steps]]\ntype = 'shell'\nrun = '''\n" + script + "'''\n" +
		`expect_stdout = "1\nhere 0\nsame line\n3\ntrapped\n"` + "\nexpect_stderr = ''\n[[assertions]]\nkind = 'files_changed'\n"})
	wantNone(t, p.Run("a", "--json").Want(0), "_journey_line")
}

func TestGCWorksWithNoProject(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"lone.toml": fails})
	if err := os.Remove(filepath.Join(p.Dir, "journey.toml")); err != nil {
		t.Fatal(err)
	}
	p.Run("lone.toml").Want(1, "inspect")
	p.Run("report").Want(1, "FAIL  lone")
	if err := os.RemoveAll(filepath.Join(p.Dir, ".journey", "runs")); err != nil {
		t.Fatal(err)
	}
	p.Run("gc").Want(0, "boxes of dead runs removed: 1")
	p.WantNothingLeft()
}

func TestAFixForOneRowLoadsWhenItsMatrixValueHasAPlaceholder(t *testing.T) {
	t.Parallel()
	const journey = "[matrix]\nto = ['{project}/a', '{project}/b']\n[[steps]]\nargv = ['{to}']\nexpect_stdout = ''\n"
	p := project(t, testkit.Files{"journeys/make": journey, "../journey": "[cli]\nargv = ['touch']\n"})
	var doc struct {
		Rows []struct {
			Lies []struct{ Fix struct{ TOML string } }
		}
	}
	p.Run("challenge", "--json").Want(1).JSON(&doc)
	fixed := journey
	for _, row := range doc.Rows {
		fixed += row.Lies[0].Fix.TOML
	}
	p.Write(testkit.Files{"e2e/journeys/make.toml": fixed})
	p.Run("challenge").Want(0)
}

func TestNewBringsFilesInAndLeavesOpenWhatDiffersBetweenTwoRuns(t *testing.T) {
	t.Parallel()
	const tool = "#!/bin/sh -e\nwc -l \"$1\"\necho \"your key is K$(od -An -N12 -tx1 /dev/urandom | tr -d ' ' | tr 0-9 G-P), keep it\"\n"
	p := testkit.New(t, testkit.Files{"journey.toml": "[cli]\nargv = ['{repo_root}/tool']\n", "tool": tool, "in/sample.txt": "a {b}\nc\n"})
	wantNone(t, p.Run("new", "count", "--", "in/sample.txt").Want(0, "[files]", "2 in/sample.txt", "your key is"), "warning")
	p.Run("count").Want(0)
	p.Write(testkit.Files{"tool": strings.Replace(tool, "keep it", "lose it", 1)})
	p.Run("count", "--keep=never").Want(1)
}
