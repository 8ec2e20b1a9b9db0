package render

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/report"
)

// otherDetails returns the row's reason, errors and notes, except what its failures already say.
func otherDetails(row *report.Row, failures []failure) fields {
	var f fields
	isShown := func(text string) bool {
		return slices.ContainsFunc(failures, func(failed failure) bool { return eitherContains(text, failed.message) })
	}
	// The reason of a row that is declared partial compares the failure with the declaration, so it is always shown.
	if !isShown(row.Reason) || row.Declared == "partial" {
		f.add("reason", row.Reason)
	}
	for _, assertion := range row.Assertions {
		if blockedByFailedStep(row, assertion) {
			f.add("not run", position(&assertion.Check)+"  "+assertionTitle(assertion)+", which never ran")
		}
	}
	for _, text := range row.Errors {
		if !isShown(text) {
			f.add("error", text)
		}
	}
	return slices.Concat(f, conversationFields(row), rowNotes(row))
}

// rowNotes returns the fields that are worth showing even for a row that passed.
func rowNotes(row *report.Row) fields {
	var f fields
	for _, step := range row.Steps {
		if step.Skipped && step.Phase == "cleanup" && report.IsRed(row) {
			f.add("skipped", stepTitle(step)+": "+step.Message)
		}
	}
	for _, text := range row.Notices {
		f.add("notice", text)
	}
	for _, leak := range row.Leaks {
		f.add("leaked", fmt.Sprintf("pid %d: %s", leak.PID, leak.Command))
	}
	for _, name := range slices.Sorted(maps.Keys(row.Record)) {
		f.add("record", name+" = "+valueText(row.Record[name]))
	}
	return f
}

// nextSteps returns the evidence files of a failed row, and the commands that rerun and inspect it.
func nextSteps(row *report.Row) fields {
	var f fields
	for _, name := range evidenceFiles(row) {
		f.add("evidence", displayPath(filepath.Join(row.Dir, name)))
	}
	f.add("rerun", row.Rerun)
	f.add("inspect", inspectCommand(row))
	return f
}

// inspectCommand returns the command that opens a shell in the row's box, or "" if the box was not kept.
func inspectCommand(row *report.Row) string {
	if !row.Kept || row.BoxID == "" {
		return ""
	}
	return cmp.Or(row.Inspect, "journey ssh --box "+row.BoxID)
}

// evidenceFiles returns the evidence of the row and of its steps, sorted and each file once.
func evidenceFiles(row *report.Row) []string {
	files := slices.Clone(row.Evidence)
	eachStep(row.Steps, 0, func(step *report.Step, _ int) { files = append(files, step.Evidence...) })
	slices.Sort(files)
	return slices.Compact(files)
}

// screenshotFiles returns the evidence files that are PNG images.
func screenshotFiles(row *report.Row) []string {
	return slices.DeleteFunc(evidenceFiles(row), func(name string) bool { return !strings.EqualFold(filepath.Ext(name), ".png") })
}

// eachStep visits the steps in order, and after each flow step the steps that it ran, one level deeper.
func eachStep(steps []*report.Step, depth int, visit func(step *report.Step, depth int)) {
	for _, step := range steps {
		visit(step, depth)
		eachStep(step.Steps, depth+1, visit)
	}
}
