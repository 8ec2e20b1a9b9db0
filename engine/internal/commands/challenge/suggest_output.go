package challenge

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/internal/lang/wildcard"
)

// maxLineLength is the length of the longest line that a suggested check quotes.
const maxLineLength = 200

// suggestOutputCheck returns a check for all that a step printed if that is one stable line, else for a line that
// it printed in both honest runs, else for any output, else for a return code other than 0. It returns nil if there is none, or if the step did not run twice.
//
// A step in a flow gets an expect, since no assertion can name it. That quotes no line, since
// another call of the flow may print something else.
func (r *runner) suggestOutputCheck(planned *plan.Row, first, second *recording) *suggestion {
	if second == nil {
		return nil
	}
	assertion := func(kind, check string) *suggestion {
		lines := []string{`kind = "` + kind + `"`, "step = " + tomlfile.FormatString(first.step.ID), check}
		return &suggestion{about: first, assertion: lines}
	}

	for i, stream := range streamNames {
		if strings.TrimSpace(first.heads[i]) == "" || strings.TrimSpace(second.heads[i]) == "" {
			continue
		}
		if first.inFlow() {
			return &suggestion{about: first, expect: stream + ` != ""`}
		}
		line := r.commonLine(planned.Journey, first, second, i)
		if line == "" || first.inLab() { // In an assertion, placeholders do not mean a lab's paths.
			return assertion(stream+"_regex", `value = '\S'`)
		}
		isWhole := func(rec *recording) bool { return rec.placeholders.insert(rec.heads[i]) == line+"\n" }
		// A key of the step holds in every row of the journey, and in every case that shares the step.
		isOnlyRow := planned.JourneyRowCount() == 1 && !r.isInherited(planned.Journey, first.step.Pos)
		if isWhole(first) && isWhole(second) && isOnlyRow && len(first.step.Texts) == 0 && !first.step.Raw {
			return &suggestion{about: first, quotesOutput: true, stepKey: "expect_" + stream + " = " + tomlfile.FormatString(wildcard.Escape(line)+"\n")}
		}
		s := assertion(stream+"_contains", "value = "+tomlfile.FormatString(line))
		s.quotesOutput = true
		return s
	}

	code := first.result.Returncode
	if code == 0 || code != second.result.Returncode {
		return nil
	}
	if first.inFlow() {
		return &suggestion{about: first, expect: fmt.Sprintf("returncode == %d", code)}
	}
	return assertion("returncode", fmt.Sprintf("equals = %d", code))
}

// commonLine returns the first line of a stream that both runs printed and that is safe to quote,
// with placeholders in it. It returns "" if there is none.
func (r *runner) commonLine(j *catalogue.Journey, first, second *recording, stream int) string {
	text := first.heads[stream]
	// A secret may span lines, or run past the end of what was kept.
	mayEndInSecret := len(text) == headSize && !r.session.Project.Secrets.Empty()
	if first.sensitive || mayEndInSecret || r.session.Mask(text) != text {
		return ""
	}
	secondText := second.placeholders.insert(second.heads[stream])
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line == "" || !isPrintable(line) || unstableText().MatchString(first.placeholders.strip(line)) {
			continue
		}
		if j.Names.OtboxSyntax() && strings.ContainsAny(line, "{}") || len(j.Names.Unknown(variables.Field{Text: line})) > 0 {
			continue
		}
		line = first.placeholders.insert(line)
		if len(line) <= maxLineLength && strings.Contains(secondText, line) {
			return line
		}
	}
	return ""
}

func isPrintable(line string) bool {
	return utf8.ValidString(line) && !strings.ContainsFunc(line, func(c rune) bool { return c != '\t' && !unicode.IsPrint(c) })
}
