package render

import (
	"slices"
	"strings"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

// maxCellBytes is the size to which a table cell is shortened.
const maxCellBytes = 400

// escapeMarkdown returns text on one line, escaped so that Markdown shows it literally, also in a table cell.
func escapeMarkdown(text string) string {
	var out strings.Builder
	for _, r := range escape.Line(text) {
		if strings.ContainsRune("\\`*_[]<>|&~$!#", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// codeBlock returns text in a fenced block. The fence is longer than any run of backticks in the text.
func codeBlock(text string) string {
	longest, run := 2, 0
	for _, r := range text {
		if r == '`' {
			run++
		} else {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "text\n" + text + "\n" + fence + "\n"
}

func markdownRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// rowTable returns a Markdown table of rows and their recorded variables: first its heading, then a line
// for each row. cell turns a text into a table cell.
func rowTable(rows []*report.Row, cell func(string) string) []string {
	recorded := sortedKeys(rows, func(r *report.Row) map[string]any { return r.Record })
	heading := []string{"row", "verdict", "state", "time"}
	for _, name := range recorded {
		heading = append(heading, cell(name))
	}
	heading = append(heading, "reason")
	table := []string{markdownRow(heading...) + markdownRow(slices.Repeat([]string{"---"}, len(heading))...)}
	for _, row := range rows {
		verdict := strings.Join(nonEmpty(rowLabel(row), notableOutcome(row), agreementLabel(row)), " ")
		cells := []string{cell(report.RowName(row)), cell(verdict), cell(row.CaptureMetadata.Source), formatSeconds(row.DurationS)}
		for _, name := range recorded {
			text := ""
			if value, found := row.Record[name]; found {
				text = valueText(value)
			}
			cells = append(cells, cell(text))
		}
		table = append(table, markdownRow(append(cells, cell(reasonWithHint(row)))...))
	}
	return table
}

// reasonWithHint returns the first line of a row's reason, followed by the hints of its failures.
func reasonWithHint(row *report.Row) string {
	parts := []string{splitLines(row.Reason)[0]}
	for _, failed := range rowFailures(row) {
		for _, f := range failed.fields {
			if f.label == "hint" && !strings.Contains(parts[0], f.text) {
				parts = append(parts, "hint: "+strings.Join(strings.Fields(f.text), " "))
			}
		}
	}
	return strings.Join(nonEmpty(parts...), "; ")
}

// codeIfNeeded returns a table cell that reads the same before and after Markdown renders it.
// A text that Markdown would act on goes in backticks, or is escaped if backticks cannot hold it.
func codeIfNeeded(text string) string {
	// Scripts find a record by these markers, so no cell may contain one.
	text = strings.NewReplacer("RECORD_BEGIN", "RECORD BEGIN", "RECORD_END", "RECORD END").Replace(text)
	escaped := escapeMarkdown(text)
	line := escape.Line(text)
	if escaped == line || strings.ContainsAny(line, "`|") {
		return escaped
	}
	return "`" + line + "`"
}
