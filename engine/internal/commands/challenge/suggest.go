package challenge

import (
	"slices"
	"strings"

	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/report"
)

// suggestion is a check that would catch a lie. Exactly one of the last five fields is set.
type suggestion struct {
	about        *recording // the step to check
	quotesOutput bool       // the check holds words that the step printed

	assertion []string // the keys of an assertion, as lines of TOML
	effect    []string // the keys of an effect, as lines of TOML
	expect    string   // one more expression for the step's expect
	stepKey   string   // one more key of the step, as a line of TOML
	advice    string   // what to do, if no check was found
}

// suggestFixes fills in the report of each lie that passed.
func (r *runner) suggestFixes(fooled []*challengedRow) {
	type assertionInFile struct{ file, text string }
	keyOf := func(c *challengedRow, s *suggestion) assertionInFile {
		return assertionInFile{c.out.File, strings.Join(s.assertion, "\n")}
	}

	suggestions := map[*lie]*suggestion{}
	rowsNeeding := map[assertionInFile]int{}
	for _, c := range fooled {
		needed := map[assertionInFile]bool{}
		for _, l := range c.lies {
			switch {
			case !l.fooled():
			case l.step == nil && (l.calls != nil || len(c.first.recordings) == 0):
				r.describeCall(l)
			default:
				suggestions[l] = r.suggest(l)
				needed[keyOf(c, suggestions[l])] = true
			}
		}
		for key := range needed {
			rowsNeeding[key]++
		}
	}

	for l, s := range suggestions {
		planned := l.owner.row
		// What one row of a matrix does, another may not.
		neededByAll := rowsNeeding[keyOf(l.owner, s)] >= planned.JourneyRowCount()
		if s.assertion != nil && len(planned.Journey.Matrix) > 0 && !neededByAll {
			s.assertion = append(s.assertion, "if = "+tomlfile.FormatString(matrixCondition(planned)))
		}
		r.describeStep(l.out, s.about)
		l.out.Fix = r.formatFix(planned.Journey, s)
	}
}

// matrixCondition returns an expression that holds only for a row's matrix values.
func matrixCondition(planned *plan.Row) string {
	var terms []string
	for _, test := range planned.AxisTests() {
		value := test.Literal
		if test.HasPlaceholder {
			value = asExpression(value, planned.Journey.Names.All())
		}
		terms = append(terms, test.Variable+" == "+value)
	}
	return strings.Join(terms, " && ")
}

var placeholder = lazy.Regexp(`\$?\{([A-Za-z_]\w*)((?:\.\w+)*)\}`)

// asExpression returns an expression for a quoted string with its placeholders replaced, since an expression takes none.
func asExpression(quoted string, known []string) string {
	joined := placeholder().ReplaceAllStringFunc(quoted, func(written string) string {
		parts := placeholder().FindStringSubmatch(written)
		isVariable := slices.Contains(known, parts[1]) || slices.Contains(known, parts[1]+parts[2]) || parts[2] != ""
		if written[0] == '$' || !isVariable {
			return written
		}
		return `" + string(` + parts[1] + parts[2] + `) + "`
	})
	return strings.TrimSuffix(strings.TrimPrefix(joined, `"" + `), ` + ""`)
}

// describeStep adds to a lie's report the step that went unchecked, and the files that it changed.
// The box is gone by now, so its paths are written as placeholders.
func (r *runner) describeStep(out *report.Lie, rec *recording) {
	out.Step, out.Pos = rec.name(), rec.step.Pos
	for i, arg := range rec.result.Argv {
		arg = r.session.Mask(arg)
		if i > 0 {
			arg = rec.placeholders.insert(arg)
		}
		out.Argv = append(out.Argv, arg)
	}
	if out.Kind == report.LieOutput {
		return
	}
	for _, change := range obviousFirst(rec.changes) {
		name := rec.placeholders.insert(r.session.Mask(change.Path))
		out.Unchecked = append(out.Unchecked, report.FileChange{Path: name, Kind: change.Kind})
	}
}

// suggest returns a check that both honest runs pass and the lie cannot, or else advice.
func (r *runner) suggest(l *lie) *suggestion {
	switch l.out.Kind {
	case report.LieHollow:
		return r.suggestForHollow(l.owner, l.step)
	case report.LieOutput:
		return r.suggestForOutput(l.owner, l.step)
	}
	return r.suggestForSilent(l.owner)
}

func (r *runner) suggestForHollow(c *challengedRow, rec *recording) *suggestion {
	if s := r.suggestFileCheck(rec, c.second.recordings[rec.target]); s != nil {
		return s
	}
	if rec.leftOnlyEmptyFiles {
		return &suggestion{about: rec, advice: "it failed and left an empty file, which is not worth a check: mend the product and give the step a refusal, or exempt it with challenge = false and a reason"}
	}
	if len(rec.changes) > 0 {
		return &suggestion{about: rec, advice: "it did not change the same files when it ran again: if a service wrote them, say so with challenge = false and a reason"}
	}
	return &suggestion{about: rec, advice: "its effects hold although it did nothing: read the state that it changes, with an `after` that only this step makes true"}
}

// suggestForOutput returns a check that quotes the step's output, since any other would pass on a wrong one.
func (r *runner) suggestForOutput(c *challengedRow, rec *recording) *suggestion {
	if s := r.suggestOutputCheck(c.row, rec, c.second.recordings[rec.target]); s != nil && s.quotesOutput {
		return s
	}
	return &suggestion{about: rec, advice: "check a part of its output that is the same in every run, with expect_stdout, expect_stderr or expect"}
}

// suggestForSilent prefers a check of any step's files to a check of any step's output.
func (r *runner) suggestForSilent(c *challengedRow) *suggestion {
	recordings := c.first.inOrder()
	for _, rec := range recordings {
		if s := r.suggestFileCheck(rec, c.second.recordings[rec.target]); s != nil {
			return s
		}
	}
	for _, rec := range recordings {
		if s := r.suggestOutputCheck(c.row, rec, c.second.recordings[rec.target]); s != nil {
			return s
		}
	}
	return &suggestion{about: recordings[0], advice: "no cli step prints anything or changes a file: give this one an effect that reads what it does elsewhere"}
}
