package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

// RowText writes one row as the terminal shows it, without colour. A verbose row lists every step.
// Like Terminal, it ignores write errors. For evidence paths to be right, call Document.LocateEvidence first.
func RowText(w io.Writer, row *report.Row, verbose bool) {
	p := page{whole: verbose}
	p.row(row, verbose)
	_, _ = w.Write(p.Bytes())
}

// row writes one line for a row that passed, and for one that did not, all that its reader needs.
func (p *page) row(row *report.Row, verbose bool) {
	p.heading(row, "")
	if verbose {
		p.everyStep(row)
	}
	p.details(row)
}

// needsParagraph says whether a row takes a paragraph of its own.
func needsParagraph(r *report.Row) bool { return report.IsRed(r) || r.FirstTry != nil }

// neverStarted says whether a row is an ERROR before any step of its own, as when its checkpoint does not build.
func neverStarted(r *report.Row) bool {
	own := func(s *report.Step) bool { return s.Phase != "checkpoint" && s.Phase != "audit" }
	return r.Verdict == report.Error && r.Reason != "" && r.FirstTry == nil && !slices.ContainsFunc(r.Steps, own)
}

func (p *page) heading(row *report.Row, note string) {
	name := escape.Line(report.RowName(row))
	if report.IsRed(row) {
		name = p.paint(name, color.Bold)
	} else if row.Verdict != "" {
		name += strings.Repeat(" ", max(p.names-columns(name), 0))
	}
	parts := []string{p.word(fmt.Sprintf("%-5s", escape.Line(rowLabel(row)))) + " " + name}
	if row.Verdict != report.Skip && row.Verdict != "" {
		parts = append(parts, p.faint(seconds(row.DurationS)), p.faint(escape.Line(row.CaptureMetadata.Source)))
	}
	parts = append(parts, p.word(escape.Line(notableOutcome(row))), p.word(agreementLabel(row)))
	if row.Lied {
		parts = append(parts, p.faint("lied to"))
	}
	if !needsParagraph(row) {
		parts = append(parts, escape.Line(row.Reason))
	}
	p.line("", append(parts, escape.Line(note))...)
}

// details writes what goes under a row's heading.
func (p *page) details(row *report.Row) {
	const indent = "  "
	if first := row.FirstTry; first != nil {
		p.line(indent, p.faint("first try"), p.word(escape.Line(rowLabel(first))), p.faint(seconds(first.DurationS)))
		p.failure(indent+indent, first)
		earlier := *first
		if report.IsRed(row) {
			earlier.Rerun = "" // told once, at the end
		}
		p.facts(indent+indent, leads(&earlier))
		p.line(indent, p.faint("second try"), p.word(escape.Line(rowLabel(row))), p.faint(seconds(row.DurationS)))
		if report.IsRed(row) {
			p.failure(indent+indent, row)
		}
	} else if report.IsRed(row) {
		p.failure(indent, row)
	}
	if report.IsRed(row) {
		p.facts(indent, leads(row))
	} else {
		p.facts(indent, append(remarks(row), inspect(row)...))
	}
}

func (p *page) failure(indent string, row *report.Row) {
	found := findings(row)
	if len(found) == 0 && row.File != "" {
		p.line(indent, p.paint(escape.Line(row.File), color.FgCyan))
	}
	for i, f := range found {
		if i > 0 {
			p.gap()
		}
		p.finding(indent, f)
	}
	rest := aside(row, found)
	if len(found) > 1 {
		p.gap()
	}
	p.facts(indent, rest)
}

func checkState(c *report.Check) string {
	switch {
	case !c.OK:
		return "failed"
	case c.Skipped:
		return "skipped"
	}
	return "ok"
}

// everyStep lists all that a row did. What failed is told in full afterwards.
func (p *page) everyStep(row *report.Row) {
	entry := func(indent string, c *report.Check, title, took string) {
		why := ""
		if c.Skipped || !c.OK && !report.IsRed(row) {
			why = escape.Line(c.Message)
		}
		p.line(indent, p.word(fmt.Sprintf("%-*s", labelWidth, checkState(c)))+escape.Line(title), p.faint(took), why)
	}
	eachStep(row.Steps, 0, func(step *report.Step, depth int) {
		indent, took := strings.Repeat("  ", depth+1), ""
		if step.Result != nil {
			took = seconds(step.Result.DurationS)
		}
		entry(indent, &step.Check, stepTitle(step), took)
		if !step.OK && report.IsRed(row) {
			return
		}
		indent += strings.Repeat(" ", labelWidth)
		var shown facts
		if len(step.Steps) == 0 { // a flow's result is its last step's
			p.command(indent, stepCommand(step))
			shown.result(step, &report.Check{})
		}
		shown.effects(step)
		p.facts(indent, shown)
	})
	for _, assertion := range row.Assertions {
		entry("  ", &assertion.Check, assertionTitle(assertion), "")
	}
}

// story is a row's details as plain text, for the reports that quote them.
func story(row *report.Row) string {
	var p page
	p.details(row)
	all := lines(p.String())
	for i := range all {
		all[i] = strings.TrimPrefix(all[i], "  ")
	}
	return strings.Join(all, "\n")
}
