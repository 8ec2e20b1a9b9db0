package render

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/report"
)

// hostDirs are the folders of this machine that a record hides.
type hostDirs struct {
	Temp, Home string
}

// writeRecord writes a Markdown block to paste into a pull request. Paths in it
// begin with <temp>, <source> or <home> in place of this machine's folders.
func writeRecord(w io.Writer, doc *report.Document) error {
	home, _ := os.UserHomeDir() // without a home there is none to hide
	return writeRecordHiding(w, doc, hostDirs{Temp: os.TempDir(), Home: home})
}

func writeRecordHiding(w io.Writer, doc *report.Document, host hostDirs) error {
	rewriter := hostPathRewriter(doc, host)
	cell := func(text string) string { return codeIfNeeded(shorten(rewriter.String(text), maxCellBytes)) }

	var out strings.Builder
	out.WriteString("RECORD_BEGIN\n\n**" + escapeMarkdown(runLabel(doc)) + "**: " + countsText(doc) + "\n\n")
	about := provenance(doc)
	about.add("note", report.VerdictNote(doc))
	for _, entry := range about {
		out.WriteString("- " + entry.label + ": " + cell(entry.text) + "\n")
	}
	if len(doc.Rows) > 0 {
		out.WriteString("\n" + strings.Join(rowTable(doc.Rows, cell), ""))
	}
	out.WriteString("\nRECORD_END\n")
	_, err := io.WriteString(w, out.String())
	return err
}

// hostPathRewriter returns a rewriter that replaces this machine's folders with <source>, <temp> and <home>.
// If two of them are the same folder, the first one added counts.
func hostPathRewriter(doc *report.Document, host hostDirs) *rewrite.Rewriter {
	var rewriter rewrite.Rewriter
	hide := func(dir, name string) {
		if filepath.IsAbs(dir) {
			rewriter.Path(filepath.Clean(dir), name)
		}
	}
	hide(doc.RepoRoot, "<source>")
	for _, row := range doc.Rows {
		hide(filepath.Dir(row.BoxRoot), "<temp>")
	}
	hide(host.Home, "<home>")
	hide(host.Temp, "<temp>")
	return &rewriter
}
