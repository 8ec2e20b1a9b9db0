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

func failing() *Row {
	step := &Step{StepID: "subject", Check: Check{Message: "it is false"}, Result: &Result{Command: "git log", Stdout: "third\n"}}
	return &Row{Journey: "undo", ID: "undo", Verdict: Fail, Outcome: OutcomeFail, Steps: []*Step{step}}
}

func flaky() *Row {
	row := passing("undo-a-commit", 0)
	row.Outcome, row.FirstTry = OutcomeFlaky, failing()
	return row
}

// rowFilledWith returns a failed row with text in every place that a product or an author can fill.
func rowFilledWith(text string) *Row {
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
