package render

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

const maxAnnotationBytes = 4000

// WriteAnnotations writes a GitHub Actions workflow command for each failure, at its file and line.
// workspace is the folder of the checkout, to which GitHub expects paths to be relative.
func WriteAnnotations(w io.Writer, doc *report.Document, workspace string) error {
	a := annotator{repoRoot: doc.RepoRoot, workspace: workspace}
	for _, row := range doc.Rows {
		try := row // the try to describe
		if row.Outcome == report.OutcomeFlaky && row.FirstTry != nil {
			try = row.FirstTry
		}
		switch {
		case report.CountsAgainstRun(doc, row):
			a.addRow("error", row, try)
		case try != row, report.IsExcused(row): // a flaky row that was allowed, or a quarantined one
			a.addRow("warning", row, try)
		}
	}
	for _, w := range doc.Warnings {
		a.add("warning", keys.Pos{File: w.File, Line: w.Line}, string(w.Name), escape.Text(w.Message))
	}
	note := report.VerdictNote(doc)
	if doc.ExitCode() != 0 && note != "" {
		a.add("error", keys.Pos{}, "journey: "+string(doc.Verdict), escape.Text(note))
	}
	_, err := io.WriteString(w, a.out.String())
	return err
}

// annotator collects workflow commands.
type annotator struct {
	out       strings.Builder
	repoRoot  string
	workspace string
}

// addRow adds an annotation for each failure in one try of a row, or one for the row's file if it has no failures.
func (a *annotator) addRow(level string, row, try *report.Row) {
	title := report.RowName(row) + ": " + failureWord(row)
	failures := rowFailures(try)
	if len(failures) == 0 || !report.IsRed(try) {
		a.add(level, keys.Pos{File: row.File}, title, cmp.Or(detailsText(row), rowHeadline(row)))
		return
	}
	details := otherDetails(try, failures)
	details.add("rerun", row.Rerun)
	for _, f := range failures {
		var p printer
		p.failure("", f)
		p.fields("", details)
		a.add(level, f.pos, title, strings.TrimSuffix(p.String(), "\n"))
	}
}

// add adds one line of the form ::level file=F,line=N,title=T::message.
func (a *annotator) add(level string, pos keys.Pos, title, message string) {
	a.out.WriteString("::" + level + " ")
	if pos.File != "" {
		fmt.Fprintf(&a.out, "file=%s,", escapeProperty(a.workspacePath(pos.File)))
	}
	if pos.Line > 0 {
		fmt.Fprintf(&a.out, "line=%d,", pos.Line)
	}
	fmt.Fprintf(&a.out, "title=%s::%s\n", escapeProperty(title), escapeMessage(shorten(message, maxAnnotationBytes)))
}

// workspacePath returns the path of a project's file relative to the checkout, of which the project may be a subfolder.
func (a *annotator) workspacePath(file string) string {
	relative, err := filepath.Rel(a.workspace, paths.Resolve(a.repoRoot, file))
	if err != nil || !filepath.IsLocal(relative) {
		return file
	}
	return relative
}

func escapeMessage(text string) string {
	return strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace(text)
}

func escapeProperty(text string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(escapeMessage(escape.Line(text)))
}

// ActionsLog wraps w to escape "##[". The runner of GitHub Actions obeys "##[command]"
// anywhere in a line of the log, even if the product printed it.
func ActionsLog(w io.Writer) io.Writer { return actionsLog{w} }

type actionsLog struct{ w io.Writer }

func (l actionsLog) Write(text []byte) (int, error) {
	if _, err := l.w.Write(bytes.ReplaceAll(text, []byte("##["), []byte(`##\[`))); err != nil {
		return 0, err
	}
	return len(text), nil
}
