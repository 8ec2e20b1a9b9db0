package render

import (
	"slices"
	"strings"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

// markdown gives a text that Markdown shows as it is, in a table's cell too.
func markdown(text string) string {
	var out strings.Builder
	for _, r := range escape.Line(text) {
		if strings.ContainsRune("\\`*_[]<>|&~$!#", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// fenced gives a code block that no line of the text can end.
func fenced(text string) string {
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "text\n" + text + "\n" + fence + "\n"
}

func markdownRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// rowTable gives the lines of a table of rows with their recorded variables. cell makes a text fit for it.
func rowTable(rows []*report.Row, cell func(string) string) []string {
	recorded := names(rows, func(r *report.Row) map[string]any { return r.Record })
	heading := []string{"row", "verdict", "state", "time"}
	for _, name := range recorded {
		heading = append(heading, cell(name))
	}
	heading = append(heading, "reason")
	table := []string{markdownRow(heading...) + markdownRow(slices.Repeat([]string{"---"}, len(heading))...)}
	for _, row := range rows {
		verdict := strings.Join(nonEmpty(rowLabel(row), notableOutcome(row), agreementLabel(row)), " ")
		cells := []string{cell(report.RowName(row)), cell(verdict), cell(row.CaptureMetadata.Source), seconds(row.DurationS)}
		for _, name := range recorded {
			text := ""
			if value, there := row.Record[name]; there {
				text = valueText(value)
			}
			cells = append(cells, cell(text))
		}
		table = append(table, markdownRow(append(cells, cell(lines(row.Reason)[0]))...))
	}
	return table
}

// provenance says what was tested, and where.
func provenance(d *report.Document) facts {
	var f facts
	commit := d.Commit
	if d.Dirty {
		commit = strings.TrimSpace(commit + " (dirty)")
	}
	f.add("commit", commit, prose)
	f.add("product sha256", d.Product.SHA256, prose)
	f.add("product digest", d.Product.Digest, prose)
	f.add("platform", d.Platform, prose)
	f.add("driver", d.Driver, prose)
	if d.Shard != nil {
		f.add("shard", d.Shard.String(), prose)
	}
	f.add("journey", d.Version, prose)
	return f
}
