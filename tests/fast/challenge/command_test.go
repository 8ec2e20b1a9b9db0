package challenge_test

import (
	"os"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

// wantTests checks the lies of each test of another runner, as deepStory gives them.
func wantTests(t *testing.T, doc *report.Challenge, want map[string]string) {
	t.Helper()
	for _, row := range doc.Rows {
		if got := deepStory(row); got != want[row.ID] {
			t.Errorf("%s: want %q, got %q: %s %s", row.ID, want[row.ID], got, row.Reason, row.Output)
		}
	}
	if len(doc.Rows) != len(want) {
		t.Errorf("want %d tests, got %d: %s", len(want), len(doc.Rows), doc.Reason)
	}
}

func TestTheWeakTestsOfABatsRunAreNamedAndNoSoundOne(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bats")
	p := testkit.New(t, testkit.Files{"notes": notes, "test/a.bats": `setup() {
  cd "$BATS_TEST_TMPDIR"
  notes put first
}
teardown() {
  notes put last
}
@test "put says so, and that's all" {
  run notes put a
  [ "$output" = "put in $PWD" ]
}
@test "get lists" {
  [ "$(notes get)" = first ]
}
`, "test/b.bats": `@test "fails" {
  PATH="$BATS_TEST_DIRNAME/..:$PATH"
  cd "$BATS_TEST_TMPDIR"
  run notes fail
  [ "$status" = 1 ]
}
`})
	doc := challenge(p, 1, "--program", "./notes", "--each", "test/*.bats", "--", "bats", "{}")
	wantTests(t, doc, map[string]string{
		"the setup of test/a.bats":                 "hollow#1:caught",
		"test/a.bats: put says so, and that's all": "hollow#2:fooled",
		"test/a.bats: get lists":                   "silent#2:caught",
		"test/b.bats: fails":                       "silent#1:caught",
	})
	if lie := doc.Rows[1].Lies[0]; lie.Line != 8 || strings.Join(lie.Argv, " ") != "notes put a" || lie.Unchecked[0].Path != "./notes.txt" {
		t.Errorf("got %+v", lie)
	}
	p.WantNothingLeft()
}

func TestACommandThatCannotBeScoredIsAnError(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"notes": notes})
	script := func(text string) *testkit.Outcome {
		_ = os.Remove(p.Dir + "/once") // Not every script leaves it.
		return p.Run("challenge", "--deep", "--program", "./notes", "--", "sh", "-ec", text)
	}
	script("cd $TMPDIR; notes put a; grep a notes.txt").Want(1, "caught 1/2", "$ notes put a", "every word of its output was wrong")
	script("true").Want(1, "ERROR", "never called")
	script("notes; test ! -e once; touch once").Want(1, "ERROR", "exited 0 and 1")
	script("notes; test -e once || notes; touch once").Want(1, "ERROR", "2 and 1 times")
	script("notes; echo broken; false").Want(1, "does not pass honestly", "broken")
	script("test ! -e once; touch once; notes fail 2>&1 | grep key; rm once").Want(1, "ERROR", "no longer passes")
	p.Run("challenge", "--", "true").Want(2, "--program")
	p.Run("challenge", "--program", "nowhere", "--", "true").Want(2, "no such program")
	p.Run("challenge", "--program", "./notes").Want(2, "after --")
	p.Run("challenge", "--program", "./notes", "--", "nowhere").Want(2, "neither a journey nor a program")
	p.Run("challenge", "--program", "./notes", "--each", "*", "--", "true").Want(2, "needs {}")
	p.Run("challenge", "--program", "./notes", "--each", "*.x", "--", "sh", "{}").Want(2, "matches no file")
	p.Run("challenge", "--program", "./notes", "--driver", "ssh", "--", "true").Want(2, "--driver")
	p.WantNothingLeft()
}

func TestACallWhoseWorkOutlivesTheRunIsNamed(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"save": "#!/bin/sh\necho a >saved.txt; echo done\n"})
	const notice = "`save` changed ./saved.txt in the first honest run only"
	for _, c := range []struct {
		script string
		named  bool
	}{{"save | grep done; rm saved.txt", false}, {"save | grep done", true}} {
		out := p.Run("challenge", "--program", "./save", "--", "sh", "-ec", c.script).Want(0)
		if strings.Contains(out.Stdout+out.Stderr, notice) != c.named {
			t.Errorf("%s: want the notice: %v, got %s", c.script, c.named, out)
		}
	}
}

func TestACommandIsWarnedOfOnceAndOnlyBeforeALie(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"say": "#!/bin/sh\necho a\n"})
	for script, want := range map[string]int{"say | grep a; say | grep a": 1, "true": 0} {
		out := p.Run("challenge", "--program", "./say", "--", "sh", "-ec", script)
		if strings.Count(out.Stderr, "in your real folder") != want {
			t.Errorf("%s: want %d warnings, got %s", script, want, out)
		}
	}
}

func TestEachKeepsANameWithASpaceWholeOrRefusesIt(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"say": "#!/bin/sh\necho a\n", "plain.sh": "say | grep a", "my test.sh": "say | grep a"})
	each := func(glob string, command ...string) *testkit.Outcome {
		return p.Run(append([]string{"challenge", "--program", "./say", "--each", glob, "--"}, command...)...)
	}
	each("*.sh", "sh", "-c", "sh {}").Want(2, `"my test.sh"`, `sh -c 'bats "$1"' sh {}`)
	each("*.sh", "sh", "-ec", "./{}").Want(2, "a word of its own")
	each("my*.sh", "sh", "-c", `sh "$1"`, "sh", "./{}").Want(0, "caught 1/1")
	each("plain.sh", "sh", "-c", "sh {}").Want(0, "caught 1/1")
}

func TestWordsAfterTheDashesThatSelectJourneysStillDo(t *testing.T) {
	t.Parallel()
	p := project(t, testkit.Files{"e2e/journeys/true.toml": sound, "e2e/journeys/weak.toml": weak})
	p.Run("challenge", "--", "true").Want(0, "SOUND   true")
}
