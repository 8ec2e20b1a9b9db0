package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fatih/color"
)

// row writes one line for a row that passed, and for one that did not, all that its reader needs.
func (p *page) row(row *Row, verbose bool) {
	p.heading(row, "")
	if verbose {
		p.everyStep(row)
	}
	p.details(row)
}

// long says whether a row takes a paragraph of its own.
func (r *Row) long() bool { return r.red() || r.FirstTry != nil }

// neverStarted says whether a row is an ERROR before any step of its own, as when its checkpoint does not build.
func (r *Row) neverStarted() bool {
	own := func(s *Step) bool { return s.Phase != "checkpoint" && s.Phase != "audit" }
	return r.Verdict == Error && r.Reason != "" && r.FirstTry == nil && !slices.ContainsFunc(r.Steps, own)
}

func (p *page) heading(row *Row, note string) {
	name := oneLine(row.name())
	if row.red() {
		name = p.paint(name, color.Bold)
	} else if row.Verdict != "" {
		name += strings.Repeat(" ", max(p.names-columns(name), 0))
	}
	parts := []string{p.word(fmt.Sprintf("%-5s", oneLine(row.label()))) + " " + name}
	if row.Verdict != Skip && row.Verdict != "" {
		parts = append(parts, p.faint(seconds(row.DurationS)), p.faint(oneLine(row.CaptureMetadata.Source)))
	}
	parts = append(parts, p.word(oneLine(row.nuance())), p.word(row.agreement()))
	if row.Lied {
		parts = append(parts, p.faint("lied to"))
	}
	if !row.long() {
		parts = append(parts, oneLine(row.Reason))
	}
	p.line("", append(parts, oneLine(note))...)
}

// details writes what goes under a row's heading.
func (p *page) details(row *Row) {
	const indent = "  "
	if first := row.FirstTry; first != nil {
		p.line(indent, p.faint("first try"), p.word(oneLine(first.label())), p.faint(seconds(first.DurationS)))
		p.failure(indent+indent, first)
		earlier := *first
		if row.red() {
			earlier.Rerun = "" // told once, at the end
		}
		p.facts(indent+indent, leads(&earlier))
		p.line(indent, p.faint("second try"), p.word(oneLine(row.label())), p.faint(seconds(row.DurationS)))
		if row.red() {
			p.failure(indent+indent, row)
		}
	} else if row.red() {
		p.failure(indent, row)
	}
	if row.red() {
		p.facts(indent, leads(row))
	} else {
		p.facts(indent, append(remarks(row), inspect(row)...))
	}
}

func (p *page) failure(indent string, row *Row) {
	found := findings(row)
	if len(found) == 0 && row.File != "" {
		p.line(indent, p.paint(oneLine(row.File), color.FgCyan))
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

func (c *Check) where() string { return c.String() }

func (c *Check) state() string {
	switch {
	case !c.OK:
		return "failed"
	case c.Skipped:
		return "skipped"
	}
	return "ok"
}

// everyStep lists all that a row did. What failed is told in full afterwards.
func (p *page) everyStep(row *Row) {
	entry := func(indent string, c *Check, title, took string) {
		why := ""
		if c.Skipped || !c.OK && !row.red() {
			why = oneLine(c.Message)
		}
		p.line(indent, p.word(fmt.Sprintf("%-*s", labelWidth, c.state()))+oneLine(title), p.faint(took), why)
	}
	eachStep(row.Steps, 0, func(step *Step, depth int) {
		indent, took := strings.Repeat("  ", depth+1), ""
		if step.Result != nil {
			took = seconds(step.Result.DurationS)
		}
		entry(indent, &step.Check, step.title(), took)
		if !step.OK && row.red() {
			return
		}
		indent += strings.Repeat(" ", labelWidth)
		var shown facts
		if len(step.Steps) == 0 { // a flow's result is its last step's
			p.command(indent, step.command())
			shown.result(step, &Check{})
		}
		shown.effects(step)
		p.facts(indent, shown)
	})
	for _, assertion := range row.Assertions {
		entry("  ", &assertion.Check, assertion.title(), "")
	}
}

// story is a row's details as plain text, for the reports that quote them.
func story(row *Row) string {
	var p page
	p.details(row)
	all := lines(p.String())
	for i := range all {
		all[i] = strings.TrimPrefix(all[i], "  ")
	}
	return strings.Join(all, "\n")
}
