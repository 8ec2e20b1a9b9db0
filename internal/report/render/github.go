package render

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

const (
	// GitHub drops a job summary of more than 1 MiB.
	mostSummaryBytes    = 900 << 10
	mostAnnotationBytes = 4000
)

// WriteAnnotations writes a GitHub Actions workflow command for each failure, at
// its file and line. workspace is the checkout, which GitHub reads paths from.
func WriteAnnotations(w io.Writer, doc *report.Document, workspace string) error {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var out strings.Builder
	annotate := func(level string, pos keys.Pos, title, message string) {
		out.WriteString("::" + level + " ")
		if pos.File != "" {
			out.WriteString("file=" + property.Replace(escape.Line(inWorkspace(pos.File, doc.RepoRoot, workspace))) + ",")
		}
		if pos.Line > 0 {
			fmt.Fprintf(&out, "line=%d,", pos.Line)
		}
		fmt.Fprintf(&out, "title=%s::%s\n", property.Replace(escape.Line(title)), data.Replace(shorten(message, mostAnnotationBytes)))
	}
	for _, row := range doc.Rows {
		level, try := "error", row
		if row.Outcome == report.OutcomeFlaky && row.FirstTry != nil {
			try = row.FirstTry
		}
		if !report.CountsAgainstRun(doc, row) {
			if try == row {
				continue
			}
			level = "warning"
		}
		title := report.RowName(row) + ": " + failureWord(row)
		found := findings(try)
		if len(found) == 0 || !report.IsRed(try) {
			annotate(level, keys.Pos{File: row.File}, title, cmp.Or(story(row), rowHeadline(row)))
			continue
		}
		for _, f := range found {
			var p page
			p.finding("", f)
			p.facts("", append(aside(try, found), leads(&report.Row{Rerun: row.Rerun})...))
			annotate(level, f.pos, title, strings.TrimSuffix(p.String(), "\n"))
		}
	}
	if remark := report.VerdictNote(doc); doc.ExitCode() != 0 && remark != "" {
		annotate("error", keys.Pos{}, "journey: "+string(doc.Verdict), escape.Text(remark))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// inWorkspace gives a file's path from the checkout, of which the project may be a folder.
func inWorkspace(file, root, workspace string) string {
	whole := file
	if !filepath.IsAbs(file) {
		whole = filepath.Join(root, file)
	}
	if below, err := filepath.Rel(workspace, whole); err == nil && filepath.IsLocal(below) {
		return below
	}
	return file
}

// writeJobSummary writes the Markdown that GitHub shows on a job's page: the failures in full, then every row.
func writeJobSummary(w io.Writer, doc *report.Document) error {
	var out strings.Builder
	fmt.Fprintf(&out, "## journey: %s\n\n%s in %s\n\n", markdown(runLabel(doc)), countsText(doc), seconds(doc.DurationS))
	if remark := report.VerdictNote(doc); remark != "" {
		out.WriteString("Note: " + markdown(shorten(remark, mostAnnotationBytes)) + "\n\n")
	}
	// fit writes the pieces that there is room for.
	fit := func(limit, count int, piece func(i int) string) {
		for i := range count {
			text := piece(i)
			if out.Len()+len(text) > limit {
				fmt.Fprintf(&out, "\n… and %s: see the JSON report.\n\n", plural(count-i, "more row"))
				return
			}
			out.WriteString(text)
		}
	}
	blamed := rowsAgainstRun(doc)
	fit(mostSummaryBytes*2/3, len(blamed), func(i int) string {
		row := blamed[i]
		return fmt.Sprintf("### %s %s\n\n%s\n", markdown(rowLabel(row)), markdown(report.RowName(row)), fenced(cmp.Or(story(row), rowHeadline(row))))
	})
	if len(doc.Rows) > 0 {
		fmt.Fprintf(&out, "<details><summary>%s</summary>\n\n", plural(len(doc.Rows), "row"))
		table := rowTable(doc.Rows, func(text string) string { return codeIfNeeded(shorten(text, 400)) })
		fit(mostSummaryBytes, len(table), func(i int) string { return table[i] })
		out.WriteString("\n</details>\n\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// ActionsLog wraps the writer of a Terminal that runs in GitHub Actions, whose
// runner obeys "##[command]" anywhere in a line, also where the product printed it.
func ActionsLog(w io.Writer) io.Writer { return actionsLog{w} }

type actionsLog struct{ w io.Writer }

func (l actionsLog) Write(text []byte) (int, error) {
	if _, err := l.w.Write(bytes.ReplaceAll(text, []byte("##["), []byte(`##\[`))); err != nil {
		return 0, err
	}
	return len(text), nil
}

// AppendJobSummary adds the run to the file that GitHub shows on a job's page.
func AppendJobSummary(path string, doc *report.Document) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(writeJobSummary(file, doc), file.Close())
}
