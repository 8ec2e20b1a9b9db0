package render

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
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

func writeRecordHiding(w io.Writer, doc *report.Document, places hostDirs) error {
	scrub := scrubber(doc, places)
	cell := func(text string) string { return codeIfNeeded(shorten(scrub(text), 400)) }

	var out strings.Builder
	out.WriteString("RECORD_BEGIN\n\n**" + markdown(runLabel(doc)) + "**: " + countsText(doc) + "\n\n")
	about := provenance(doc)
	about.add("note", report.VerdictNote(doc), prose)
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

// codeIfNeeded gives a cell that reads the same before and after Markdown renders
// it: in backticks if it has anything that Markdown would act on.
func codeIfNeeded(text string) string {
	// Nothing but our own last line may end the block for a script that looks for the marker.
	text = strings.NewReplacer("RECORD_BEGIN", "RECORD BEGIN", "RECORD_END", "RECORD END").Replace(text)
	escaped := markdown(text)
	if text = escape.Line(text); escaped == text || strings.ContainsAny(text, "`|") {
		return escaped
	}
	return "`" + text + "`"
}

// scrubber replaces each folder where it begins a path. The deepest folder wins.
func scrubber(doc *report.Document, places hostDirs) func(string) string {
	marks := map[string]string{}
	mark := func(dir, name string) {
		if dir = filepath.Clean(dir); filepath.IsAbs(dir) && dir != "/" {
			marks[dir] = name
		}
	}
	mark(places.Temp, "<temp>")
	mark(places.Home, "<home>")
	for _, row := range doc.Rows {
		mark(filepath.Dir(row.BoxRoot), "<temp>")
	}
	mark(doc.RepoRoot, "<source>")
	var dirs []string
	for dir := range marks {
		dirs = append(dirs, dir)
	}
	if len(dirs) == 0 {
		return func(text string) string { return text }
	}
	slices.SortFunc(dirs, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return func(text string) string {
		var out strings.Builder
		for i := 0; i < len(text); {
			at := -1
			if text[i] == '/' && !pathBefore().MatchString(text[max(i-3, 0):i]) {
				at = slices.IndexFunc(dirs, func(dir string) bool {
					rest, found := strings.CutPrefix(text[i:], dir)
					return found && !nameAfter().MatchString(rest)
				})
			}
			if at < 0 {
				out.WriteByte(text[i])
				i++
				continue
			}
			out.WriteString(marks[dirs[at]])
			i += len(dirs[at])
		}
		return out.String()
	}
}

var (
	// A letter before a slash makes it the middle of a path, unless it is a flag's (-I/tmp) or an escape's (\n/tmp).
	pathBefore = lazy.Regexp(`(^|[^\\-])[\w.]$`)
	nameAfter  = lazy.Regexp(`^\.?[\w-]`)
)
