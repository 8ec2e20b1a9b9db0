package report

import (
	"strings"
	"testing"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/keys"
)

func passing(name string, order int) *Row {
	return &Row{Journey: name, ID: name, Order: order, Verdict: Pass, Outcome: OutcomePass, DurationS: 0.01}
}

func skipped(name, reason string) *Row {
	return &Row{Journey: name, ID: name, Verdict: Skip, Outcome: OutcomeSkipped, Reason: reason}
}

func at(line int) keys.Pos { return keys.Pos{File: "e2e/journeys/undo-a-commit.toml", Line: line} }

func failing() *Row {
	const message = `stdout startsWith "Revert" is false`
	return &Row{
		Journey: "undo-a-commit", BaseCheckpoint: "c-three-commits", ID: "undo-a-commit @ c-three-commits", File: at(0).File,
		Verdict: Fail, Outcome: OutcomeFail, Reason: `step "subject": ` + message, DurationS: 0.04,
		BoxID: "k3f9x2", Kept: true, Rerun: "journey undo-a-commit",
		Steps: []*Step{
			{StepID: "revert", Type: "cli", Phase: "steps", Check: Check{OK: true, Pos: at(12)},
				Result: &Result{Argv: []string{"/stage/git", "revert", "-m", "it's so"}, Stdout: "done\n"}},
			{StepID: "subject", Type: "shell", Phase: "steps",
				Check: Check{Pos: at(18), Message: message, Hint: "revert made no commit: is user.name set?",
					Mismatch: result.Mismatch{Expected: `stdout startsWith "Revert"`, Operands: []result.Operand{{Name: "stdout", Value: `"third\n"`}}}},
				Result: &Result{Command: "git log --format=%s | head -1", Stdout: "third\n"}},
		},
	}
}

func flaky() *Row {
	row := passing("undo-a-commit", 0)
	row.Outcome, row.FirstTry = OutcomeFlaky, failing()
	return row
}

// saying gives a failed row with text in every place that a product or an author can fill.
func saying(text string) *Row {
	check := Check{Message: text, Hint: text, Pos: keys.Pos{File: text, Line: 1},
		Mismatch: result.Mismatch{Expected: text, Actual: text + "!", Diff: text, Operands: []result.Operand{{Name: text, Value: text + "?"}}}}
	return &Row{
		Journey: text, ID: "row " + text, BaseCheckpoint: text, File: text, Verdict: Fail, Outcome: OutcomeFail, Reason: "why " + text,
		Params: map[string]any{"axis": text}, Record: map[string]any{text: text}, Changed: text, Rerun: text, Description: text,
		Leaks: []Leak{{1, text}}, Notices: []string{text}, Errors: []string{text}, Evidence: []string{text},
		Steps: []*Step{{StepID: text, Type: "cli", On: text, Check: check,
			Result:  &Result{Argv: []string{text}, Stdout: text, Stderr: "a\n" + text, Screens: []result.Screen{{Input: text, Text: text}}},
			Effects: []*Effect{{Check: check, Read: text, Before: text, After: text, Restored: &text}}}},
		Assertions: []*Assertion{{Kind: text, Step: text, Check: check}},
	}
}

func document(rows ...*Row) *Document {
	doc := &Document{Schema: Schema, Rows: rows, DurationS: 1.5}
	doc.Tally()
	return doc
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if want = strings.TrimPrefix(want, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in\n%s", part, got)
		}
	}
}
