package render

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/report"
)

func TestAFailureAnswersEveryQuestionAndAPassTakesOneLine(t *testing.T) {
	pass := passing("stash", 1)
	pass.CaptureMetadata.Source = "artifact"
	wantText(t, terminalText(document(pass, failing(), skipped("gpu", "requires gpu")), TerminalOptions{}), `
PASS  stash  0.01s  artifact

FAIL  undo-a-commit @ c-three-commits  0.04s
  e2e/journeys/undo-a-commit.toml:18  step "subject"
  $ git log --format=%s | head -1
  expected  stdout startsWith "Revert"
  stdout    "third\n"
  hint      revert made no commit: is user.name set?
  rerun     journey undo-a-commit
  inspect   journey ssh --box k3f9x2

SKIP  gpu  requires gpu

FAIL  1 passed, 1 failed, 1 skipped  1.50s
  failed    undo-a-commit @ c-three-commits  e2e/journeys/undo-a-commit.toml:18
`)
}

func TestAFailureInAFlowShowsItsCallerEffectsDiffAndEvidence(t *testing.T) {
	restored := "v0\n"
	row := failing()
	row.Kept, row.Dir, row.Reason = false, "/runs/7", "nothing changed"
	row.Leaks, row.Errors = []report.Leak{{PID: 41, Command: "sleep 100"}}, []string{"cleanup failed"}
	row.Steps[1] = &report.Step{StepID: "release", Type: "flow", Check: report.Check{Pos: at(20), Message: "nothing changed"}, Steps: []*report.Step{{
		StepID: "tag", Type: "cli", Check: report.Check{Pos: at(3), Message: "effect: nothing changed"}, Evidence: []string{"1/screen.png"},
		Result:  &report.Result{Argv: []string{"git", "tag"}, Returncode: 2, Stderr: "one\ntwo\n"},
		Effects: []*report.Effect{{Check: report.Check{Pos: at(6), Message: "nothing changed"}, Read: "ls tags", Restored: &restored}},
	}}}
	row.Assertions = []*report.Assertion{{Kind: "golden", Step: "revert", Check: report.Check{Pos: at(30), Message: "it differs",
		Mismatch: result.Mismatch{Expected: "a\n", Actual: "done\n", Diff: "@@ -1 +1 @@\n-a\n+done\n"}}}}
	wantText(t, detailsText(row)+"\n", `
e2e/journeys/undo-a-commit.toml:3  step "tag"
$ git tag
caller    e2e/journeys/undo-a-commit.toml:20  step "release"
returned  2
stderr    │ one
          │ two
effect    e2e/journeys/undo-a-commit.toml:6  ls tags
problem   nothing changed
before    ""
after     ""
restored  "v0\n"

e2e/journeys/undo-a-commit.toml:30  assertion golden of step "revert"
$ git revert -m 'it'\''s so'
problem   it differs
diff      │ @@ -1 +1 @@
          │ -a
          │ +done

error     cleanup failed
leaked    pid 41: sleep 100
evidence  /runs/7/1/screen.png
rerun     journey undo-a-commit
`)
	wantParts(t, terminalText(document(row), TerminalOptions{Color: true}), "\x1b[31m-a\x1b[0m", "\x1b[32m+done\x1b[0m")
}

func TestRowsPrintInTheCataloguesOrderAsSoonAsTheyCan(t *testing.T) {
	var out strings.Builder
	terminal, rows := NewTerminal(&out, TerminalOptions{}), []*report.Row{passing("a", 0), passing("b", 1), passing("c", 2), passing("d", 3)}
	for range 2 { // as under --watch
		out.Reset()
		terminal.Planned(rows)
		terminal.Notice("rebuilt a snapshot")
		terminal.Finished(rows[1])
		terminal.Finished(rows[3])
		wantText(t, out.String(), "notice  rebuilt a snapshot\n")
		terminal.Finished(rows[0])
		wantText(t, out.String(), "notice  rebuilt a snapshot\nPASS  a  0.01s\nPASS  b  0.01s\n")
		doc := document(rows...)
		doc.Notices = []string{"rebuilt a snapshot"}
		terminal.Summary(doc)
		wantText(t, out.String(), "notice  rebuilt a snapshot\nPASS  a  0.01s\nPASS  b  0.01s\nPASS  c  0.01s\nPASS  d  0.01s\n\nPASS  4 passed  1.50s\n")
	}
}

func TestProgressIsErasedOnceNothingRuns(t *testing.T) {
	var out strings.Builder
	terminal, row := NewTerminal(&out, TerminalOptions{Live: true}), passing("a", 0)
	terminal.Planned([]*report.Row{row})
	terminal.Started("a")
	terminal.Finished(row)
	terminal.Building("c-base")
	terminal.Built("c-base", time.Second, false)
	terminal.update(func(*printer) {
		wantParts(t, out.String(), "0/1", eraseLine+"PASS  a  0.01s\n", "building c-base")
		if !strings.HasSuffix(out.String(), eraseLine+"could not build c-base  1.00s\n") || terminal.progress.timer != nil {
			t.Errorf("a line or a timer is left: %q", &out)
		}
	})
}

func TestAMatrixEndsWithATableOfItsRows(t *testing.T) {
	var rows []*report.Row
	for i, shell := range []any{"bash", map[string]any{"name": "日本"}} {
		row, agrees := passing("complete", i), i == 0
		row.Params, row.Agrees, row.Declared = map[string]any{"shell": shell, "n": int64(i)}, &agrees, "full"
		rows = append(rows, row)
	}
	rows[1].Verdict, rows[1].Declared, rows[1].Reason = report.Fail, "partial", "it passed, but is declared to fail"
	wantParts(t, terminalText(document(rows...), TerminalOptions{}), "DISAGREES\n  reason    it passed, but is declared to fail\n", `
complete
  n  shell  declared  verdict
  0  bash   full      PASS     AGREES
  1  日本   partial   FAIL     DISAGREES
`)
}

func TestAFlakyRowShowsBothTries(t *testing.T) {
	wantParts(t, terminalText(document(flaky()), TerminalOptions{}), "PASS  undo-a-commit  0.01s  flaky\n  first try  FAIL", `    stdout    "third\n"`,
		"  second try  PASS", "FAIL  1 passed (1 flaky)", "--allow-flaky")
}

func TestADryRunListsItsRowsAndWhyTheyWerePicked(t *testing.T) {
	doc := &report.Document{DryRun: true, Rows: []*report.Row{{ID: "a", Changed: "src/a.go changed"}, skipped("b", "it is manual")}}
	doc.Tally()
	wantText(t, terminalText(doc, TerminalOptions{}), `
CHANGED  a  src/a.go changed

PLAN  a
SKIP  b  it is manual

PLAN  1 planned, 1 skipped
  note      a dry run: nothing ran
`)
}

func TestVerboseShowsEveryStepAndATableOfChecks(t *testing.T) {
	wantParts(t, terminalText(document(failing()), TerminalOptions{Verbose: true}), `
  ok        step "revert"  0.00s
            $ git revert -m 'it'\''s so'
            stdout    "done\n"
`, `
  row                              check           result  where
  undo-a-commit @ c-three-commits  step "revert"   ok      e2e/journeys/undo-a-commit.toml:12
                                   step "subject"  failed  e2e/journeys/undo-a-commit.toml:18
`)
}

func TestLongOutputKeepsBothEndsUnlessVerbose(t *testing.T) {
	row := failing()
	for i := range 500 {
		row.Steps[1].Result.Stderr += fmt.Sprintf("line %d\n", i)
	}
	row.Steps[1].Result.Stderr += strings.Repeat("é", 5000) + "end"
	got := terminalText(document(row), TerminalOptions{})
	wantParts(t, got, "│ line 0\n", "… 461 more lines", "│ line 499\n", "éend\n")
	if len(got) > 4000 || strings.Contains(got, `\x`) {
		t.Errorf("too long, or cut inside a character:\n%s", got)
	}
	wantParts(t, terminalText(document(row), TerminalOptions{Verbose: true}), "│ line 250\n")
}

func TestABrokenCheckpointIsToldOnce(t *testing.T) {
	row := func(name string) *report.Row {
		return &report.Row{ID: name, Verdict: report.Error, Reason: "c-base did not build"}
	}
	wantParts(t, terminalText(document(row("a"), row("b")), TerminalOptions{}), "ERROR a  0.00s\n  reason    c-base did not build\n\nERROR b  0.00s  as for a\n")
}

func TestAssertionsThatAFailedStepStoppedTakeALineAndOutputIsShownOnce(t *testing.T) {
	row := failing()
	long := report.Check{Message: "no match", Mismatch: result.Mismatch{Actual: strconv.Quote(strings.Repeat("the same line\n", 6))}}
	row.Assertions = []*report.Assertion{
		{Kind: "stdout_regex", Check: long}, {Kind: "stdout_regex", Check: long},
		{Kind: "returncode", Step: "push", Check: report.Check{Pos: at(40), Message: `step "push" never ran`}},
	}
	wantParts(t, detailsText(row), "got       │ the same line\n", "got       as above\n",
		`not run   e2e/journeys/undo-a-commit.toml:40  assertion returncode of step "push", which never ran`)
	row.Steps[1].OK = true // then nothing else explains it
	wantParts(t, detailsText(row), `problem   step "push" never ran`)
}

func TestAMessageIsLeftOutOnlyWhenItRestatesWhatWasExpected(t *testing.T) {
	for _, c := range []struct{ message, expected, actual, want string }{
		{"stdout does not match ^a", "stdout matches ^a", `"b"`, "expected  stdout matches ^a\ngot       \"b\"\n"},
		{"returncode 1, expected 0", "returncode 0", "returncode 1", "expected  returncode 0\ngot       returncode 1\n"},
		{"after the step: x is false", "x", "", "expected  after the step: x\n"},
		{"json.x is not there", "json.x", "", "problem   json.x is not there\nexpected  json.x\n"},
	} {
		var shown fields
		var p printer
		shown.addMismatch(&report.Check{Message: c.message, Mismatch: result.Mismatch{Expected: c.expected, Actual: c.actual}})
		p.fields("", shown)
		wantText(t, p.String(), c.want)
	}
}

func TestOnATerminalTimesLineUp(t *testing.T) {
	wantParts(t, terminalText(document(passing("a", 0), passing("longer", 1)), TerminalOptions{Live: true}), "PASS  a       0.01s\nPASS  longer  0.01s\n")
}

func TestTheCountsNameEveryVerdictThatOccurs(t *testing.T) {
	pass, skip, broken := passing("a", 0), skipped("b", "no gpu"), &report.Row{Verdict: report.Error}
	doc := document(pass, pass, pass, pass, failing(), broken, broken, skip, skip, skip)
	wantText(t, countsText(doc), "4 passed, 1 failed, 2 errors, 3 skipped")
}

func TestRowTextIsWhatTheTerminalPrintsForTheRow(t *testing.T) {
	for _, verbose := range []bool{false, true} {
		var out strings.Builder
		RowText(&out, failing(), verbose)
		wantParts(t, out.String(), "FAIL  undo-a-commit", "rerun     journey undo-a-commit\n")
		wantParts(t, terminalText(document(failing()), TerminalOptions{Verbose: verbose}), out.String())
	}
}

// lineWriter sends each write on a channel, and drops it if nobody waits.
type lineWriter chan string

func (w lineWriter) Write(text []byte) (int, error) {
	select {
	case w <- string(text):
	default:
	}
	return len(text), nil
}

func TestASlowRowIsNamedWhileItRuns(t *testing.T) {
	out := make(lineWriter, 1)
	terminal := NewTerminal(out, TerminalOptions{})
	terminal.slowAfter = time.Millisecond
	terminal.Started("a")
	wantText(t, <-out, "SLOW  a  still running after 1ms\n")
	terminal.Finished(passing("a", 0))
	terminal.update(func(*printer) {
		if len(terminal.slowTimers) > 0 {
			t.Error("a timer is left")
		}
	})
}

func TestOnlyVerboseSaysThatAStateIsSynthetic(t *testing.T) {
	row := passing("a", 0)
	row.CaptureMetadata.Source = "synthetic"
	wantParts(t, terminalText(document(row), TerminalOptions{}), "PASS  a  0.01s\n")
	wantParts(t, terminalText(document(row), TerminalOptions{Verbose: true}), "PASS  a  0.01s  synthetic\n")
}
