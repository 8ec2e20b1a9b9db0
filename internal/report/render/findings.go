package render

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

// finding is one step, effect or assertion as its reader needs it. The terminal,
// JUnit and GitHub all tell a failure from these, so they tell it alike.
type finding struct {
	pos     keys.Pos
	title   string // step "subject"
	command string
	message string
	facts   facts
	step    *report.Step // whose output the facts give, if any's
}

// findings gives what failed in a row, in the order that it ran.
func findings(row *report.Row) []finding {
	var all []finding
	told := map[*report.Step]bool{} // a step's output is shown once, however many checks read it
	var walk func(steps []*report.Step, callers []*report.Step)
	walk = func(steps []*report.Step, callers []*report.Step) {
		for _, step := range steps {
			before := len(all)
			walk(step.Steps, append(slices.Clip(callers), step))
			switch {
			case len(all) > before:
				if told[step] = true; !step.OK {
					all[len(all)-1].facts.add("hint", step.Hint, prose)
				}
			case !step.OK || slices.ContainsFunc(step.Effects, func(e *report.Effect) bool { return !e.OK }):
				all = append(all, stepFinding(step, callers))
				told[step] = true
			}
		}
	}
	walk(row.Steps, nil)
	for _, assertion := range row.Assertions {
		if assertion.OK || blockedByFailedStep(row, assertion) {
			continue
		}
		found := finding{pos: assertion.Pos, title: assertionTitle(assertion), message: assertion.Message}
		found.facts.mismatch(&assertion.Check)
		if i := slices.IndexFunc(row.Steps, func(s *report.Step) bool { return s.StepID == assertion.Step }); i >= 0 {
			step := row.Steps[i]
			found.command = stepCommand(step)
			if !told[step] {
				found.step = step
				found.facts.result(step, &assertion.Check)
			}
			told[step] = true
		}
		found.facts.add("hint", assertion.Hint, prose)
		all = append(all, found)
	}
	seen := map[string]bool{}
	for _, found := range all {
		for i, f := range found.facts {
			if f.form != output || strings.Count(f.text, "\n") < 3 {
				continue
			}
			if seen[f.text] {
				found.facts[i] = fact{f.label, "as above", prose}
			}
			seen[f.text] = true
		}
	}
	return all
}

// blockedByFailedStep says whether an assertion failed only because an earlier step did.
func blockedByFailedStep(r *report.Row, a *report.Assertion) bool {
	return !a.OK && strings.HasSuffix(a.Message, fmt.Sprintf("step %q never ran", a.Step)) &&
		slices.ContainsFunc(r.Steps, func(s *report.Step) bool { return !s.OK })
}

func stepFinding(step *report.Step, callers []*report.Step) finding {
	found := finding{pos: step.Pos, title: stepTitle(step), command: stepCommand(step), message: step.Message, step: step}
	for _, caller := range slices.Backward(callers) {
		found.facts.add("caller", caller.Pos.String()+"  "+stepTitle(caller), prose)
	}
	// A step that failed through an effect repeats that effect's words, which are told with it.
	if !slices.ContainsFunc(step.Effects, func(e *report.Effect) bool { return !e.OK && overlap(step.Message, e.Message) }) {
		found.facts.mismatch(&step.Check)
	}
	found.facts.result(step, &step.Check)
	found.facts.effects(step)
	found.facts.add("hint", step.Hint, prose)
	return found
}

func stepTitle(s *report.Step) string {
	title := fmt.Sprintf("step %q", s.StepID)
	if s.Phase != "" && s.Phase != "steps" {
		title = s.Phase + " " + title
	}
	if s.On != "" {
		title += " on " + s.On
	}
	return title
}

func assertionTitle(a *report.Assertion) string {
	if a.Step == "" {
		return "assertion " + a.Kind
	}
	return fmt.Sprintf("assertion %s of step %q", a.Kind, a.Step)
}

// aside gives what a row has to say beside its findings.
func aside(row *report.Row, found []finding) facts {
	var f facts
	told := func(text string) bool {
		return slices.ContainsFunc(found, func(x finding) bool { return overlap(text, x.message) })
	}
	if !told(row.Reason) || row.Declared == "partial" { // there it sets the failure against the claim
		f.add("reason", row.Reason, prose)
	}
	for _, assertion := range row.Assertions {
		if blockedByFailedStep(row, assertion) {
			f.add("not run", assertion.Pos.String()+"  "+assertionTitle(assertion)+", which never ran", prose)
		}
	}
	for _, text := range row.Errors {
		if !told(text) {
			f.add("error", text, prose)
		}
	}
	return append(f, remarks(row)...)
}

// remarks gives what is worth telling even of a row that passed.
func remarks(row *report.Row) facts {
	var f facts
	for _, step := range row.Steps {
		if step.Skipped && step.Phase == "cleanup" && report.IsRed(row) {
			f.add("skipped", stepTitle(step)+": "+step.Message, prose)
		}
	}
	for _, text := range row.Notices {
		f.add("notice", text, prose)
	}
	for _, leak := range row.Leaks {
		f.add("leaked", fmt.Sprintf("pid %d: %s", leak.PID, leak.Command), prose)
	}
	for _, name := range names([]*report.Row{row}, func(r *report.Row) map[string]any { return r.Record }) {
		f.add("record", name+" = "+valueText(row.Record[name]), prose)
	}
	return f
}

// leads gives where to look next.
func leads(row *report.Row) facts {
	var f facts
	for _, name := range evidenceFiles(row) {
		f.add("evidence", nearby(filepath.Join(row.Dir, name)), prose)
	}
	f.add("rerun", row.Rerun, prose)
	return append(f, inspect(row)...)
}

func inspect(row *report.Row) facts {
	if !row.Kept || row.BoxID == "" {
		return nil
	}
	return facts{{"inspect", cmp.Or(row.Inspect, "journey ssh --box "+row.BoxID), prose}}
}

// evidenceFiles names the files of the row and of its steps, each once.
func evidenceFiles(r *report.Row) []string {
	all := slices.Clone(r.Evidence)
	eachStep(r.Steps, 0, func(step *report.Step, _ int) { all = append(all, step.Evidence...) })
	slices.Sort(all)
	return slices.Compact(all)
}

// eachStep visits steps and, after each flow, the steps that it ran.
func eachStep(steps []*report.Step, depth int, visit func(step *report.Step, depth int)) {
	for _, step := range steps {
		visit(step, depth)
		eachStep(step.Steps, depth+1, visit)
	}
}

// rowHeadline says in one line why a row is not plainly green.
func rowHeadline(r *report.Row) string {
	text := r.Reason
	if found := findings(r); text == "" && len(found) > 0 {
		text = found[0].title + ": " + found[0].message
	}
	if text == "" && r.FirstTry != nil {
		text = "the first try: " + rowHeadline(r.FirstTry)
	}
	return shorten(escape.Line(lines(cmp.Or(text, r.Outcome))[0]), 300)
}
