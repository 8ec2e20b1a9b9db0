package render

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

// maxRecapRows is how many failed rows the summary names.
const maxRecapRows = 50

// summary writes the end of a run: its tables, its verdict and counts, and why it is red if it is.
func (p *printer) summary(doc *report.Document, o TerminalOptions) {
	if !doc.DryRun && !o.Brief {
		p.matrixTables(doc.Rows)
	}
	if o.Verbose {
		p.checkTable(doc.Rows)
	}
	if len(doc.Updated) > 0 {
		for _, file := range doc.Updated {
			p.line("", p.keyword("UPDATED"), escape.Line(file))
		}
		p.blankLine()
	}
	if len(doc.Warnings) > 0 {
		for _, w := range doc.Warnings {
			p.line("", p.keyword("warning"), escape.Line(w.String()))
		}
		p.blankLine()
	}
	shard := ""
	if doc.Shard != nil {
		shard = p.faint("shard " + doc.Shard.String())
	}
	took := ""
	if !doc.DryRun && len(doc.Rows) > 0 {
		took = p.faint(formatSeconds(doc.DurationS))
	}
	p.line("", p.keyword(escape.Line(runLabel(doc))), p.paint(countsText(doc), color.Bold), took, shard)

	var notes fields
	for _, c := range doc.Coverage {
		total := "no total: " + c.Reason
		if c.Total > 0 {
			total = fmt.Sprintf("%.1f%% of %d %s", float64(100*c.Covered)/float64(c.Total), c.Total, c.Unit)
		}
		notes.add("coverage", c.Language+"  "+total+"  "+displayPath(c.Path))
	}
	if doc.ExitCode() == 0 {
		notes.add("note", report.VerdictNote(doc))
		p.fields("  ", notes)
		return
	}
	notes.add("reason", report.VerdictNote(doc))
	if len(doc.Rows) > 1 { // a lone row is just above
		failing := rowsAgainstRun(doc)
		for _, row := range failing[:min(len(failing), maxRecapRows)] {
			notes.add(failureWord(row), strings.TrimSpace(report.RowName(row)+"  "+failurePlace(row)))
		}
		if extra := len(failing) - maxRecapRows; extra > 0 {
			notes.add("", "and "+plural(extra, "more row"))
		}
	}
	if doc.Dir != "" {
		notes.add("report", displayPath(filepath.Join(doc.Dir, "report.json")))
	}
	p.fields("  ", notes)
}

// rowsAgainstRun returns the rows that make the run red.
func rowsAgainstRun(d *report.Document) []*report.Row {
	return slices.DeleteFunc(slices.Clone(d.Rows), func(row *report.Row) bool { return !report.CountsAgainstRun(d, row) })
}

// matrixTables writes a table of rows and verdicts for each journey that has matrix axes or declared results.
func (p *printer) matrixTables(rows []*report.Row) {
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
		p.matrixTable(byJourney[journey])
		p.blankLine()
	}
}

func (p *printer) matrixTable(rows []*report.Row) {
	var heading []string
	var keywordColumns []int
	body := make([][]string, len(rows))
	// addColumn adds a column, unless all its cells are empty.
	addColumn := func(name string, isKeyword bool, cell func(*report.Row) string) {
		if !slices.ContainsFunc(rows, func(r *report.Row) bool { return cell(r) != "" }) {
			return
		}
		if isKeyword {
			keywordColumns = append(keywordColumns, len(heading))
		}
		heading = append(heading, name)
		for i, row := range rows {
			body[i] = append(body[i], cell(row))
		}
	}
	for _, axis := range sortedKeys(rows, func(r *report.Row) map[string]any { return r.Params }) {
		addColumn(axis, false, func(r *report.Row) string { return valueText(r.Params[axis]) })
	}
	addColumn("checkpoint", false, func(r *report.Row) string { return r.BaseCheckpoint })
	addColumn("declared", false, func(r *report.Row) string { return r.Declared })
	addColumn("verdict", true, rowLabel)
	addColumn("outcome", true, notableOutcome)
	addColumn("", true, agreementLabel)
	p.table(heading, body, keywordColumns...)
}

// checkTable lists every step, effect and assertion of the run.
func (p *printer) checkTable(rows []*report.Row) {
	var body [][]string
	for _, row := range rows {
		name := report.RowName(row)
		add := func(c *report.Check, title string) {
			body = append(body, []string{name, title, checkState(c), position(c)})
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
		p.blankLine()
	}
}

// failurePlace returns the file and line of a row's first failure, or else its file.
func failurePlace(row *report.Row) string {
	if failures := rowFailures(row); len(failures) > 0 {
		return failures[0].place()
	}
	return row.File
}
