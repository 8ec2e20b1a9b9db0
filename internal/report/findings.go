package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/lang/keys"
)

// finding is one step, effect or assertion as its reader needs it. The terminal,
// JUnit and GitHub all tell a failure from these, so they tell it alike.
type finding struct {
	pos     keys.Pos
	title   string // step "subject"
	command string
	message string
	facts   facts
	step    *Step // whose output the facts give, if any's
}

// findings gives what failed in a row, in the order that it ran.
func findings(row *Row) []finding {
	var all []finding
	told := map[*Step]bool{} // a step's output is shown once, however many checks read it
	var walk func(steps []*Step, callers []*Step)
	walk = func(steps []*Step, callers []*Step) {
		for _, step := range steps {
			before := len(all)
			walk(step.Steps, append(slices.Clip(callers), step))
			switch {
			case len(all) > before:
				if told[step] = true; !step.OK {
					all[len(all)-1].facts.add("hint", step.Hint, prose)
				}
			case !step.OK || slices.ContainsFunc(step.Effects, func(e *Effect) bool { return !e.OK }):
				all = append(all, stepFinding(step, callers))
				told[step] = true
			}
		}
	}
	walk(row.Steps, nil)
	for _, assertion := range row.Assertions {
		if assertion.OK || row.leftUnchecked(assertion) {
			continue
		}
		found := finding{pos: assertion.Pos, title: assertion.title(), message: assertion.Message}
		found.facts.mismatch(&assertion.Check)
		if i := slices.IndexFunc(row.Steps, func(s *Step) bool { return s.StepID == assertion.Step }); i >= 0 {
			step := row.Steps[i]
			found.command = step.command()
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

// leftUnchecked says whether an assertion failed only because an earlier step did.
func (r *Row) leftUnchecked(a *Assertion) bool {
	return !a.OK && strings.HasSuffix(a.Message, fmt.Sprintf("step %q never ran", a.Step)) &&
		slices.ContainsFunc(r.Steps, func(s *Step) bool { return !s.OK })
}

func stepFinding(step *Step, callers []*Step) finding {
	found := finding{pos: step.Pos, title: step.title(), command: step.command(), message: step.Message, step: step}
	for _, caller := range slices.Backward(callers) {
		found.facts.add("caller", caller.where()+"  "+caller.title(), prose)
	}
	// A step that failed through an effect repeats that effect's words, which are told with it.
	if !slices.ContainsFunc(step.Effects, func(e *Effect) bool { return !e.OK && overlap(step.Message, e.Message) }) {
		found.facts.mismatch(&step.Check)
	}
	found.facts.result(step, &step.Check)
	found.facts.effects(step)
	found.facts.add("hint", step.Hint, prose)
	return found
}

func (s *Step) title() string {
	title := fmt.Sprintf("step %q", s.StepID)
	if s.Phase != "" && s.Phase != "steps" {
		title = s.Phase + " " + title
	}
	if s.On != "" {
		title += " on " + s.On
	}
	return title
}

func (a *Assertion) title() string {
	if a.Step == "" {
		return "assertion " + a.Kind
	}
	return fmt.Sprintf("assertion %s of step %q", a.Kind, a.Step)
}

// aside gives what a row has to say beside its findings.
func aside(row *Row, found []finding) facts {
	var f facts
	told := func(text string) bool {
		return slices.ContainsFunc(found, func(x finding) bool { return overlap(text, x.message) })
	}
	if !told(row.Reason) || row.Declared == "partial" { // there it sets the failure against the claim
		f.add("reason", row.Reason, prose)
	}
	for _, assertion := range row.Assertions {
		if row.leftUnchecked(assertion) {
			f.add("not run", assertion.where()+"  "+assertion.title()+", which never ran", prose)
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
func remarks(row *Row) facts {
	var f facts
	for _, step := range row.Steps {
		if step.Skipped && step.Phase == "cleanup" && row.red() {
			f.add("skipped", step.title()+": "+step.Message, prose)
		}
	}
	for _, text := range row.Notices {
		f.add("notice", text, prose)
	}
	for _, leak := range row.Leaks {
		f.add("leaked", fmt.Sprintf("pid %d: %s", leak.PID, leak.Command), prose)
	}
	for _, name := range names([]*Row{row}, func(r *Row) map[string]any { return r.Record }) {
		f.add("record", name+" = "+valueText(row.Record[name]), prose)
	}
	return f
}

// leads gives where to look next.
func leads(row *Row) facts {
	var f facts
	for _, name := range row.evidence() {
		f.add("evidence", nearby(filepath.Join(row.Dir, name)), prose)
	}
	f.add("rerun", row.Rerun, prose)
	return append(f, inspect(row)...)
}

func inspect(row *Row) facts {
	if !row.Kept || row.BoxID == "" {
		return nil
	}
	return facts{{"inspect", cmp.Or(row.Inspect, "journey ssh --box "+row.BoxID), prose}}
}

// evidence names the files of the row and of its steps, each once.
func (r *Row) evidence() []string {
	all := slices.Clone(r.Evidence)
	eachStep(r.Steps, 0, func(step *Step, _ int) { all = append(all, step.Evidence...) })
	slices.Sort(all)
	return slices.Compact(all)
}

// eachStep visits steps and, after each flow, the steps that it ran.
func eachStep(steps []*Step, depth int, visit func(step *Step, depth int)) {
	for _, step := range steps {
		visit(step, depth)
		eachStep(step.Steps, depth+1, visit)
	}
}

// headline says in one line why a row is not plainly green.
func (r *Row) headline() string {
	text := r.Reason
	if found := findings(r); text == "" && len(found) > 0 {
		text = found[0].title + ": " + found[0].message
	}
	if text == "" && r.FirstTry != nil {
		text = "the first try: " + r.FirstTry.headline()
	}
	return shorten(oneLine(lines(cmp.Or(text, r.Outcome))[0]), 300)
}
