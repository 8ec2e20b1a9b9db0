package render

import (
	"strings"
	"testing"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/report"
)

func passing(name string, order int) *report.Row {
	return &report.Row{Journey: name, ID: name, Order: order, Verdict: report.Pass, Outcome: report.OutcomePass, DurationS: 0.01}
}

func skipped(name, reason string) *report.Row {
	return &report.Row{Journey: name, ID: name, Verdict: report.Skip, Outcome: report.OutcomeSkipped, Reason: reason}
}

func at(line int) keys.Pos { return keys.Pos{File: "e2e/journeys/undo-a-commit.toml", Line: line} }

func failing() *report.Row {
	const message = `stdout startsWith "Revert" is false`
	return &report.Row{
		Journey: "undo-a-commit", BaseCheckpoint: "c-three-commits", ID: "undo-a-commit @ c-three-commits", File: at(0).File,
		Verdict: report.Fail, Outcome: report.OutcomeFail, Reason: `step "subject": ` + message, DurationS: 0.04,
		BoxID: "k3f9x2", Kept: true, Rerun: "journey undo-a-commit",
		Steps: []*report.Step{
			{StepID: "revert", Type: "cli", Phase: "steps", Check: report.Check{OK: true, Pos: at(12)},
				Result: &report.Result{Argv: []string{"/stage/git", "revert", "-m", "it's so"}, Stdout: "done\n"}},
			{StepID: "subject", Type: "shell", Phase: "steps",
				Check: report.Check{Pos: at(18), Message: message, Hint: "revert made no commit: is user.name set?",
					Mismatch: result.Mismatch{Expected: `stdout startsWith "Revert"`, Operands: []result.Operand{{Name: "stdout", Value: `"third\n"`}}}},
				Result: &report.Result{Command: "git log --format=%s | head -1", Stdout: "third\n"}},
		},
	}
}

func flaky() *report.Row {
	row := passing("undo-a-commit", 0)
	row.Outcome, row.FirstTry = report.OutcomeFlaky, failing()
	return row
}

// rowFilledWith returns a failed row with text in every place that a product or an author can fill.
func rowFilledWith(text string) *report.Row {
	check := report.Check{Message: text, Hint: text, Pos: keys.Pos{File: text, Line: 1},
		Mismatch: result.Mismatch{Expected: text, Actual: text + "!", Diff: text, Operands: []result.Operand{{Name: text, Value: text + "?"}}}}
	return &report.Row{
		Journey: text, ID: "row " + text, BaseCheckpoint: text, File: text, Verdict: report.Fail, Outcome: report.OutcomeFail, Reason: "why " + text,
		Params: map[string]any{"axis": text}, Record: map[string]any{text: text}, Changed: text, Rerun: text, Description: text,
		Leaks: []report.Leak{{PID: 1, Command: text}}, Notices: []string{text}, Errors: []string{text}, Evidence: []string{text},
		Steps: []*report.Step{{StepID: text, Type: "cli", On: text, Check: check,
			Result:  &report.Result{Argv: []string{text}, Stdout: text, Stderr: "a\n" + text, Screens: []result.Screen{{Input: text, Text: text}}},
			Effects: []*report.Effect{{Check: check, Read: text, Before: text, After: text, Restored: &text}}}},
		Assertions: []*report.Assertion{{Kind: text, Step: text, Check: check}},
	}
}

func document(rows ...*report.Row) *report.Document {
	doc := &report.Document{Schema: report.Schema, Rows: rows, DurationS: 1.5}
	doc.Tally()
	return doc
}

func terminalText(doc *report.Document, o TerminalOptions) string {
	var out strings.Builder
	NewTerminal(&out, o).Summary(doc)
	return out.String()
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	want = strings.TrimPrefix(want, "\n")
	if got != want {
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
