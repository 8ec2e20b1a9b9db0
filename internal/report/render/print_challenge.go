package render

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/fatih/color"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

// maxUncheckedFiles is how many of a step's files are listed, without --verbose.
const maxUncheckedFiles = 6

// WriteChallenge renders a challenge for people: a line for a row that caught every lie, and a paragraph for one that did not.
func WriteChallenge(w io.Writer, c *report.Challenge, o TerminalOptions) error {
	p := &printer{color: o.Color, verbose: o.Verbose}
	p.WriteString("\n\n") // keeps blankLine from starting the output with an empty line; cut off below
	scored := 0
	var notTried report.NotTried
	for _, row := range c.Rows {
		p.challengedRow(row)
		notTried.Output += row.NotTried.Output
		notTried.Steps += row.NotTried.Steps
		notTried.LongOutput += row.NotTried.LongOutput
		if len(row.Lies) > 0 {
			scored++
		}
	}
	p.blankLine()
	score := "no lie was told"
	rows := plural(scored, "row") + " scored"
	if len(c.Command) > 0 {
		rows = plural(scored, "test") + " scored"
	}
	if c.Total > 0 {
		score = fmt.Sprintf("caught %d/%d lies (%d%%)", c.Caught, c.Total, int(c.Score))
	}
	if rest := len(c.Rows) - scored; rest > 0 {
		rows += fmt.Sprintf(", %d not", rest)
	}
	p.line("", p.keyword(string(c.Verdict)), p.paint(score, color.Bold), p.faint(rows), p.faint(formatSeconds(c.DurationS)))
	var notes fields
	notes.add("reason", c.Reason)
	notes.add("untried", describeNotTried(notTried))
	p.fields("  ", notes)
	_, err := w.Write(p.Bytes()[2:])
	return err
}

// describeNotTried returns what no lie was told about, or "".
func describeNotTried(n report.NotTried) string {
	var parts []string
	if n.Output > 0 {
		parts = append(parts, "wrong output from "+plural(n.Output, "call"))
	}
	if n.Steps > 0 {
		parts = append(parts, "the product in "+plural(n.Steps, "step")+" other than cli")
	}
	if len(parts) > 0 {
		return strings.Join(parts, ", and ") + ": add --deep"
	}
	if n.LongOutput > 0 {
		return "the hollow lie for " + plural(n.LongOutput, "call") + " with too much output to replay"
	}
	return ""
}

func (p *printer) challengedRow(row *report.ChallengedRow) {
	const indent = "  "
	name := escape.Line(row.ID)
	score := ""
	if len(row.Lies) > 0 {
		score = p.faint(fmt.Sprintf("caught %d/%d", report.CountLies(row, report.OutcomeCaught), len(row.Lies)))
	}
	if row.Outcome == report.OutcomeCaught && row.NotTried != (report.NotTried{}) {
		score += p.faint(fmt.Sprintf(", %d untried", row.NotTried.Output+row.NotTried.Steps+row.NotTried.LongOutput))
	}
	paragraph := row.Outcome == report.OutcomeFooled || row.Outcome == report.OutcomeError
	if paragraph {
		p.blankLine()
		name = p.paint(name, color.Bold)
	}
	label := map[string]string{
		report.OutcomeCaught:    p.paint("SOUND ", color.FgGreen),
		report.OutcomeFooled:    p.paint("FOOLED", color.FgRed, color.Bold),
		report.OutcomeError:     p.keyword("ERROR "),
		report.OutcomeNotScored: p.keyword("SKIP  "),
	}[row.Outcome]
	p.line("", label, name, score, shorten(escape.Line(row.Reason), maxLineBytes))

	var notes fields
	notes.add("rerun", row.Rerun)
	notes.add("output", strings.TrimSpace(row.Output))
	for _, e := range row.Exempt {
		notes.add("exempt", fmt.Sprintf("%s  step %q: %s", e.Pos, e.Step, e.Reason))
	}
	for _, lie := range row.Lies {
		showCaught := lie.Outcome == report.OutcomeCaught && p.verbose
		if lie.Outcome == report.OutcomeError || showCaught {
			notes.add(lie.Outcome, lieName(lie)+": "+lie.Reason)
		}
	}
	p.fields(indent, notes)
	shown := map[report.Fix]bool{}
	for _, lie := range row.Lies {
		if lie.Outcome == report.OutcomeFooled {
			p.unnoticedLie(indent, lie, shown[*lie.Fix] && lie.Call == 0 && lie.Kind != report.LieOutput)
			shown[*lie.Fix] = true
		}
	}
	if paragraph {
		p.blankLine()
	}
}

func lieName(l *report.Lie) string {
	if l.Kind == report.LieSilent && l.Call == 0 {
		return report.LieSilent
	}
	return l.Kind + " " + strings.TrimPrefix(lieSubject(l), "step ")
}

// lieSubject returns the step or the call that a lie is about.
func lieSubject(l *report.Lie) string {
	switch {
	case l.Call == 0:
		return "step " + strconv.Quote(l.Step)
	case l.Step == "":
		return fmt.Sprintf("call %d", l.Call)
	}
	return fmt.Sprintf("step %q, call %d", l.Step, l.Call)
}

// describeLie returns what the product did.
func describeLie(l *report.Lie) string {
	subject := "this step"
	if l.Call > 0 {
		subject = "this call"
	}
	switch {
	case l.Kind == report.LieHollow:
		return subject + " gave its recorded output and did nothing"
	case l.Kind == report.LieOutput:
		return subject + " really ran, and every word of its output was wrong"
	case l.Call == 0:
		subject = "every cli step"
	}
	return subject + " exited 0, printed nothing and did nothing"
}

// unnoticedLie writes a lie that the row did not catch, and the fix. fixShown means that the same fix is just above.
func (p *printer) unnoticedLie(indent string, lie *report.Lie, fixShown bool) {
	var details fields
	details.add("lie", lie.Kind+": "+describeLie(lie))
	if fixShown {
		details.add("fix", "as above")
		p.fields(indent, details)
		p.blankLine()
		return
	}
	label := "files"
	for i, change := range lie.Unchecked {
		remaining := len(lie.Unchecked) - i
		if i == maxUncheckedFiles && remaining > 1 && !p.verbose {
			details.add(label, fmt.Sprintf("and %d more (-v shows them)", remaining))
			break
		}
		details.add(label, change.Kind+" "+escape.Line(change.Path)+", unchecked")
		label = ""
	}
	details.add("fix", lie.Fix.Advice)
	step := &report.Step{Type: "cli", Result: &report.Result{Argv: lie.Argv}}
	p.failure(indent, failure{pos: lie.Pos, title: lieSubject(lie), command: stepCommand(step), fields: details})
	p.blankLine()
	if lie.Fix.TOML != "" {
		// The fix has no bar and is never cut, so that it can be pasted as it is.
		for _, line := range splitLines(escape.Text(lie.Fix.TOML)) {
			p.line(indent+indent, p.paint(line, color.FgGreen))
		}
		p.blankLine()
	}
}
