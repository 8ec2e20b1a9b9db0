package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

// writeTAP writes the run as TAP version 13, with a test point for each row.
// It has a "not ok" exactly when the run is not green.
func writeTAP(w io.Writer, doc *report.Document) error {
	// An unescaped # in a name would start a directive, and "# TODO" turns a failure green.
	oneLine := func(text string) string { return strings.NewReplacer(`\`, `\\`, "#", `\#`).Replace(escape.Line(text)) }
	var points strings.Builder
	comment := func(text string) {
		for line := range strings.Lines(text) {
			points.WriteString(strings.TrimRight("# "+line, " \n") + "\n")
		}
	}
	count := len(doc.Rows)
	for i, row := range doc.Rows {
		point := fmt.Sprintf("ok %d - %s", i+1, oneLine(report.RowName(row)))
		switch {
		case report.CountsAgainstRun(doc, row):
			point = "not " + point
		case report.IsExcused(row):
			point += " # SKIP quarantined until " + oneLine(row.QuarantineUntil)
		case row.Verdict == report.Skip || row.Verdict == "":
			point += " # SKIP " + oneLine(cmp.Or(row.Reason, row.Outcome, "not run"))
		}
		points.WriteString(point + "\n")
		comment(detailsText(row))
	}
	if doc.ExitCode() != 0 && (doc.Reason != "" || len(rowsAgainstRun(doc)) == 0) {
		count++
		fmt.Fprintf(&points, "not ok %d - the run\n", count)
		comment(escape.Line(report.VerdictNote(doc)))
	}
	_, err := fmt.Fprintf(w, "TAP version 13\n1..%d\n%s", count, &points)
	return err
}
