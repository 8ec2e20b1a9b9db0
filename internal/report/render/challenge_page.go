package render

import (
	"fmt"
	"io"
	"strconv"

	"github.com/fatih/color"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

// mostUnchecked is how many of a step's files are listed, unless all was asked for.
const mostUnchecked = 6

// WriteChallenge renders a challenge for people: a line for a row that caught every lie, and a paragraph for one that did not.
func WriteChallenge(w io.Writer, c *report.Challenge, o TerminalOptions) error {
	p := &page{color: o.Color, whole: o.Verbose}
	p.WriteString("\n\n") // so that no gap comes first
	scored := 0
	for _, row := range c.Rows {
		p.challenged(row)
		if len(row.Lies) > 0 {
			scored++
		}
	}
	p.gap()
	score, rows := "no lie was told", plural(scored, "row")+" scored"
	if c.Total > 0 {
		score = fmt.Sprintf("caught %d/%d lies (%d%%)", c.Caught, c.Total, int(c.Score))
	}
	if rest := len(c.Rows) - scored; rest > 0 {
		rows += fmt.Sprintf(", %d not", rest)
	}
	p.line("", p.word(string(c.Verdict)), p.paint(score, color.Bold), p.faint(rows), p.faint(seconds(c.DurationS)))
	var rest facts
	rest.add("reason", c.Reason, prose)
	p.facts("  ", rest)
	_, err := w.Write(p.Bytes()[2:])
	return err
}

func (p *page) challenged(row *report.ChallengedRow) {
	const indent = "  "
	name, score := escape.Line(row.ID), ""
	if len(row.Lies) > 0 {
		score = p.faint(fmt.Sprintf("caught %d/%d", report.CountLies(row, report.OutcomeCaught), len(row.Lies)))
	}
	paragraph := row.Outcome == report.OutcomeFooled || row.Outcome == report.OutcomeError
	if paragraph {
		p.gap()
		name = p.paint(name, color.Bold)
	}
	label := map[string]string{
		report.OutcomeCaught:    p.paint("SOUND ", color.FgGreen),
		report.OutcomeFooled:    p.paint("FOOLED", color.FgRed, color.Bold),
		report.OutcomeError:     p.word("ERROR "),
		report.OutcomeNotScored: p.word("SKIP  "),
	}[row.Outcome]
	p.line("", label, name, score, shorten(escape.Line(row.Reason), mostLineBytes))

	var rest facts
	rest.add("rerun", row.Rerun, prose)
	for _, e := range row.Exempt {
		rest.add("exempt", fmt.Sprintf("%s  step %q: %s", e.Pos, e.Step, e.Reason), prose)
	}
	for _, lie := range row.Lies {
		if lie.Outcome == report.OutcomeError || lie.Outcome == report.OutcomeCaught && p.whole {
			rest.add(lie.Outcome, lieName(lie)+": "+lie.Reason, prose)
		}
	}
	p.facts(indent, rest)
	shown := map[report.Fix]bool{}
	for _, lie := range row.Lies {
		if lie.Outcome == report.OutcomeFooled {
			p.fooled(indent, lie, shown[*lie.Fix])
			shown[*lie.Fix] = true
		}
	}
	if paragraph {
		p.gap()
	}
}

func lieName(l *report.Lie) string {
	if l.Kind == report.LieSilent {
		return report.LieSilent
	}
	return l.Kind + " " + strconv.Quote(l.Step)
}

// fooled writes a lie that passed, with its fix unless that is just above.
func (p *page) fooled(indent string, lie *report.Lie, repeated bool) {
	told := "hollow: this step gave its recorded output and did nothing"
	if lie.Kind == report.LieSilent {
		told = "silent: every cli step exited 0, printed nothing and did nothing"
	}
	var all facts
	if repeated {
		all.add("lie", told, prose)
		all.add("fix", "as above", prose)
		p.facts(indent, all)
		p.gap()
		return
	}
	all.add("lie", told, prose)
	label := "files"
	for i, change := range lie.Unchecked {
		if rest := len(lie.Unchecked) - i; i == mostUnchecked && rest > 1 && !p.whole {
			all.add(label, fmt.Sprintf("and %d more (-v shows them)", rest), prose)
			break
		}
		all.add(label, change.Kind+" "+escape.Line(change.Path)+", unchecked", prose)
		label = ""
	}
	all.add("fix", lie.Fix.Advice, prose)
	step := &report.Step{Type: "cli", Result: &report.Result{Argv: lie.Argv}}
	p.finding(indent, finding{pos: lie.Pos, title: "step " + strconv.Quote(lie.Step), command: stepCommand(step), facts: all})
	if p.gap(); lie.Fix.TOML != "" {
		// No bar and no cut, so that it can be pasted as it stands.
		for _, line := range lines(escape.Text(lie.Fix.TOML)) {
			p.line(indent+indent, p.paint(line, color.FgGreen))
		}
		p.gap()
	}
}
