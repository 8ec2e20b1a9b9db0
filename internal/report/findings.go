package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/keys"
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

// fact is one labelled value.
type fact struct {
	label string
	text  string
	form  form
}

type form int

const (
	prose  form = iota // ours, or the author's
	output             // the product's, where every byte counts
	diff
)

type facts []fact

func (f *facts) add(label, text string, form form) {
	if text != "" {
		*f = append(*f, fact{label, text, form})
	}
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
				if !step.OK {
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
		if assertion.OK {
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
	return all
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

func (f *facts) mismatch(c *Check) {
	// A message that only says what the next lines do is left out.
	where, isFalse := strings.CutSuffix(c.Message, c.Expected+" is false")
	switch {
	case isFalse && c.Expected != "":
		if where != "" {
			f.add("problem", where+"this is false", prose)
		}
	case c.Actual == "" || !strings.HasPrefix(c.Message, c.Actual+", expected "):
		f.add("problem", c.Message, prose)
	}
	if c.Diff == "" || len(c.Operands) > 0 {
		f.value("expected", c.Expected)
		f.value("got", c.Actual)
	}
	for _, operand := range c.Operands {
		f.value(operand.Name, operand.Value)
	}
	f.add("diff", c.Diff, diff)
}

// value adds what a check saw. A long quoted text of several lines reads better as those lines.
func (f *facts) value(label, text string) {
	if len(text) > 70 && text[0] == '"' {
		if plain, err := strconv.Unquote(text); err == nil && len(lines(plain)) > 1 {
			f.add(label, plain, output)
			return
		}
	}
	f.add(label, text, prose)
}

// result adds what a step gave, less what the check c has shown already.
func (f *facts) result(step *Step, c *Check) {
	if step.Attempts > 1 {
		f.add("attempts", strconv.Itoa(step.Attempts), prose)
	}
	if step.Sensitive {
		f.add("output", "not shown: the step is sensitive", prose)
		return
	}
	r := step.Result
	if r == nil {
		return
	}
	if code := strconv.Itoa(r.Returncode); r.Returncode != 0 && !r.TimedOut && !c.shows(code) && !c.shows("returncode "+code) {
		f.add("returned", code, prose)
	}
	for _, stream := range []struct {
		name, text string
		size       int64
	}{{"stdout", r.Stdout, r.StdoutBytes}, {"stderr", r.Stderr, r.StderrBytes}} {
		if !c.shows(stream.text) {
			f.add(stream.name, stream.text, output)
		}
		if stream.size > int64(len(stream.text)) {
			f.add("", fmt.Sprintf("(%s was %d bytes in all)", stream.name, stream.size), prose)
		}
	}
}

// shows says whether the check gives all of a text as what came.
func (c *Check) shows(text string) bool {
	quoted := strconv.Quote(text)
	for _, operand := range c.Operands {
		if operand.Value == text || operand.Value == quoted {
			return true
		}
	}
	return c.Actual == text || c.Actual == quoted
}

func (f *facts) effects(step *Step) {
	for _, effect := range step.Effects {
		heading := effect.Read
		if effect.Line > 0 {
			heading = effect.where() + "  " + heading
		}
		*f = append(*f, fact{"effect", heading, prose})
		if !effect.OK {
			f.mismatch(&effect.Check)
		}
		// An empty read is a value too.
		*f = append(*f, fact{"before", effect.Before, output})
		if !effect.Skipped {
			*f = append(*f, fact{"after", effect.After, output})
		}
		if effect.Restored != nil {
			*f = append(*f, fact{"restored", *effect.Restored, output})
		}
		if effect.Hint != step.Hint {
			f.add("hint", effect.Hint, prose)
		}
	}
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
	return facts{{"inspect", "journey ssh --box " + row.BoxID, prose}}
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
