package render

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/journey/journey/internal/report"
)

// maxSummaryBytes stays below 1 MiB, past which GitHub drops a job summary.
const maxSummaryBytes = 900 << 10

// AppendJobSummary adds the run to the file that GitHub shows on a job's page.
func AppendJobSummary(path string, doc *report.Document) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(writeJobSummary(file, doc), file.Close())
}

// writeJobSummary writes the Markdown that GitHub shows on a job's page: the failures in full, then every row.
func writeJobSummary(w io.Writer, doc *report.Document) error {
	var out strings.Builder
	fmt.Fprintf(&out, "## journey: %s\n\n%s in %s\n\n", escapeMarkdown(runLabel(doc)), countsText(doc), formatSeconds(doc.DurationS))
	if note := report.VerdictNote(doc); note != "" {
		out.WriteString("Note: " + escapeMarkdown(shorten(note, maxAnnotationBytes)) + "\n\n")
	}
	// writeWithin writes count pieces, or as many as keep the summary within limit bytes.
	writeWithin := func(limit, count int, piece func(i int) string) {
		for i := range count {
			text := piece(i)
			if out.Len()+len(text) > limit {
				fmt.Fprintf(&out, "\n… and %s: see the JSON report.\n\n", plural(count-i, "more row"))
				return
			}
			out.WriteString(text)
		}
	}
	failing := rowsAgainstRun(doc)
	writeWithin(maxSummaryBytes*2/3, len(failing), func(i int) string {
		row := failing[i]
		return fmt.Sprintf("### %s %s\n\n%s\n", escapeMarkdown(rowLabel(row)), escapeMarkdown(report.RowName(row)), codeBlock(cmp.Or(detailsText(row), rowHeadline(row))))
	})
	if len(doc.Rows) > 0 {
		fmt.Fprintf(&out, "<details><summary>%s</summary>\n\n", plural(len(doc.Rows), "row"))
		table := rowTable(doc.Rows, func(text string) string { return codeIfNeeded(shorten(text, maxCellBytes)) })
		writeWithin(maxSummaryBytes, len(table), func(i int) string { return table[i] })
		out.WriteString("\n</details>\n\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}
