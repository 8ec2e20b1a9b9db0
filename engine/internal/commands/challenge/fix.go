package challenge

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/report"
)

// formatFix returns a suggestion as TOML to paste, and where to put it. It follows the form
// that the file has, since TOML cannot add a [[table]] to a list that is written inline.
func (r *runner) formatFix(j *catalogue.Journey, s *suggestion) *report.Fix {
	switch {
	case s.assertion != nil:
		return r.assertionFix(j, s.assertion)
	case s.effect != nil:
		return r.effectFix(s.about.step, s.effect)
	case s.stepKey != "":
		return fixAt(s.about.step.Pos, "add this key to the step at", s.stepKey)
	case s.expect != "":
		return expectFix(s.about.step, s.expect)
	}
	return &report.Fix{Advice: s.advice}
}

func (r *runner) assertionFix(j *catalogue.Journey, lines []string) *report.Fix {
	switch {
	case len(j.Assertions) > 0 && r.isInherited(j, j.Assertions[0].Pos):
		return fixAt(j.Pos, "a case's assertions replace the file's, so copy those and this into the case at", table("[[cases.assertions]]", lines))
	case len(j.Assertions) > 0 && r.isInline(j.Assertions[0].Pos):
		return fixAt(j.Assertions[0].Pos, "add this to the list of assertions at", inlineTable(lines)+",")
	case j.Case != "" && r.isInline(j.Pos):
		return fixAt(j.Pos, "add this key to the case at", "assertions = ["+inlineTable(lines)+"]")
	case j.Case != "":
		return fixAt(j.Pos, "add this below the keys of the case at", table("[[cases.assertions]]", lines))
	}
	return &report.Fix{
		TOML:   table("[[assertions]]", lines) + "\n",
		Pos:    keys.Pos{File: j.Path},
		Advice: "add this at the end of " + j.Path + ":",
	}
}

func (r *runner) effectFix(step *catalogue.Step, lines []string) *report.Fix {
	switch {
	case len(step.Effects) > 0 && r.isInline(step.Effects[0].Pos):
		return fixAt(step.Effects[0].Pos, "add this to the list of effects at", inlineTable(lines)+",")
	case r.isInline(step.Pos):
		return fixAt(step.Pos, "add this key to the step at", "effects = ["+inlineTable(lines)+"]")
	}
	return fixAt(step.Pos, "add this below the keys of the step at", table("[["+r.headerAt(step.Pos)+".effects]]", lines))
}

func expectFix(step *catalogue.Step, expression string) *report.Fix {
	if len(step.Expect) == 0 {
		return fixAt(step.Pos, "add this key to the step at", "expect = "+tomlfile.FormatString(expression))
	}
	all := append(slices.Clone([]string(step.Expect)), expression)
	return fixAt(step.Pos, "put this in place of the expect of the step at", "expect = "+tomlfile.FormatValue(all))
}

func fixAt(pos keys.Pos, advice, toml string) *report.Fix {
	return &report.Fix{TOML: toml + "\n", Pos: pos, Advice: advice + " " + pos.String() + ":"}
}

func table(header string, lines []string) string { return header + "\n" + strings.Join(lines, "\n") }

func inlineTable(lines []string) string { return "{ " + strings.Join(lines, ", ") + " }" }

// isInline reports whether the table at pos is written in braces.
func (r *runner) isInline(pos keys.Pos) bool { return r.headerAt(pos) == "" }

// isInherited reports whether the table at pos is one that a case has from its file.
func (r *runner) isInherited(j *catalogue.Journey, pos keys.Pos) bool {
	if j.Case == "" {
		return false
	}
	header := r.headerAt(pos)
	return pos.Line < j.Pos.Line || header != "" && !strings.HasPrefix(header, "cases")
}

// headerAt returns the name in the [[header]] at pos, or "" if there is none. A file that is gone is taken to have the usual form.
func (r *runner) headerAt(pos keys.Pos) string {
	const usual = "steps"
	file := pos.File
	if !filepath.IsAbs(file) {
		file = filepath.Join(r.session.Catalogue.Root, file)
	}
	data, err := os.ReadFile(file)
	if err != nil || len(data) == 0 {
		return usual
	}
	lines := strings.Split(string(data), "\n")
	if pos.Line < 1 || pos.Line > len(lines) {
		return usual
	}
	line := strings.TrimLeft(lines[pos.Line-1], "\uFEFF \t")
	inner, isHeader := strings.CutPrefix(line, "[[")
	if !isHeader {
		return ""
	}
	name, _, _ := strings.Cut(inner, "]]")
	return strings.TrimSpace(name)
}
