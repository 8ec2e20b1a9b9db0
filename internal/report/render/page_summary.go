package render

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

const (
	// Past this many rows the failures have scrolled away, so the summary names them again.
	recapAfter = 25
	mostRecap  = 20
)

func (p *page) summary(doc *report.Document, verbose bool) {
	if !doc.DryRun {
		p.axisTables(doc.Rows)
	}
	if verbose {
		p.checkTable(doc.Rows)
	}
	if len(doc.Updated) > 0 {
		for _, file := range doc.Updated {
			p.line("", p.word("UPDATED"), escape.Line(file))
		}
		p.gap()
	}
	shard := ""
	if doc.Shard != nil {
		shard = p.faint("shard " + doc.Shard.String())
	}
	took := ""
	if !doc.DryRun && len(doc.Rows) > 0 {
		took = p.faint(seconds(doc.DurationS))
	}
	p.line("", p.word(escape.Line(runLabel(doc))), p.paint(countsText(doc), color.Bold), took, shard)

	var rest facts
	if doc.ExitCode() == 0 {
		rest.add("note", report.VerdictNote(doc), prose)
		p.facts("  ", rest)
		return
	}
	rest.add("reason", report.VerdictNote(doc), prose)
	if blamed := rowsAgainstRun(doc); len(doc.Rows) > recapAfter {
		for _, row := range blamed[:min(len(blamed), mostRecap)] {
			rest.add(failureWord(row), report.RowName(row), prose)
		}
		if extra := len(blamed) - mostRecap; extra > 0 {
			rest.add("", "and "+plural(extra, "more row"), prose)
		}
	}
	if doc.Dir != "" {
		rest.add("report", nearby(filepath.Join(doc.Dir, "report.json")), prose)
	}
	p.facts("  ", rest)
}

func rowsAgainstRun(d *report.Document) []*report.Row {
	return slices.DeleteFunc(slices.Clone(d.Rows), func(row *report.Row) bool { return !report.CountsAgainstRun(d, row) })
}

// failureWord is one word for what a blamed row did.
func failureWord(r *report.Row) string {
	switch {
	case r.Verdict == report.Fail:
		return "failed"
	case r.Verdict == report.Error:
		return "error"
	case r.Lied:
		return "fooled"
	}
	return r.Outcome
}

// axisTables sets the rows of each journey with matrix axes or declarations against their verdicts.
func (p *page) axisTables(rows []*report.Row) {
	var journeys []string
	byJourney := map[string][]*report.Row{}
	for _, row := range rows {
		if len(row.Params) == 0 && row.Agrees == nil {
			continue
		}
		if byJourney[row.Journey] == nil {
			journeys = append(journeys, row.Journey)
		}
		byJourney[row.Journey] = append(byJourney[row.Journey], row)
	}
	for _, journey := range journeys {
		p.line("", p.paint(escape.Line(journey), color.Bold))
		p.axisTable(byJourney[journey])
		p.gap()
	}
}

func (p *page) axisTable(rows []*report.Row) {
	var heading []string
	var words []int
	body := make([][]string, len(rows))
	column := func(name string, ours bool, cell func(*report.Row) string) {
		if !slices.ContainsFunc(rows, func(r *report.Row) bool { return cell(r) != "" }) {
			return
		}
		if ours {
			words = append(words, len(heading))
		}
		heading = append(heading, name)
		for i, row := range rows {
			body[i] = append(body[i], cell(row))
		}
	}
	for _, axis := range names(rows, func(r *report.Row) map[string]any { return r.Params }) {
		column(axis, false, func(r *report.Row) string { return valueText(r.Params[axis]) })
	}
	column("checkpoint", false, func(r *report.Row) string { return r.BaseCheckpoint })
	column("declared", false, func(r *report.Row) string { return r.Declared })
	column("verdict", true, rowLabel)
	column("outcome", true, notableOutcome)
	column("", true, agreementLabel)
	p.table(heading, body, words...)
}

// checkTable lists every step, effect and assertion of the run.
func (p *page) checkTable(rows []*report.Row) {
	var body [][]string
	for _, row := range rows {
		name := report.RowName(row)
		add := func(c *report.Check, title string) {
			body = append(body, []string{name, title, checkState(c), c.Pos.String()})
			name = ""
		}
		eachStep(row.Steps, 0, func(step *report.Step, depth int) {
			indent := strings.Repeat("  ", depth)
			add(&step.Check, indent+stepTitle(step))
			for _, effect := range step.Effects {
				add(&effect.Check, indent+"  effect "+shorten(effect.Read, 48))
			}
		})
		for _, assertion := range row.Assertions {
			add(&assertion.Check, assertionTitle(assertion))
		}
	}
	if len(body) > 0 {
		p.line("", p.paint("checks", color.Bold))
		p.table([]string{"row", "check", "result", "where"}, body, 2)
		p.gap()
	}
}
