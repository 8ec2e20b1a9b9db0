package tomlfile

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
)

// Span is the place of a string in the text of a file, quotes included.
type Span struct {
	text       *string // the whole file, as Read returned it
	start, end int
}

// Span returns the place of the string at this location.
func (loc Location) Span() Span {
	n := loc.doc.nodes[loc.node]
	return Span{text: loc.doc.source, start: int(n.start), end: int(n.end)}
}

// ReplaceStrings returns a file's bytes with other strings at some spans. Every other byte stays,
// and a new string has the file's line ends. It fails if the file has changed since it was parsed.
func ReplaceStrings(file []byte, texts map[Span]string) ([]byte, error) {
	current := string(asEditorShows(file))
	rest := string(file)
	var out strings.Builder
	if after, hasMark := strings.CutPrefix(rest, byteOrderMark); hasMark {
		out.WriteString(byteOrderMark)
		rest = after
	}
	offset := 0 // in current, of the start of rest
	advanceTo := func(target int) (passed string) {
		n := 0
		for ; offset < target; offset++ {
			if strings.HasPrefix(rest[n:], "\r\n") {
				n++
			}
			n++
		}
		passed, rest = rest[:n], rest[n:]
		return passed
	}
	usesCRLF := strings.Contains(rest, "\r\n")
	for _, span := range slices.SortedFunc(maps.Keys(texts), func(a, b Span) int { return cmp.Compare(a.start, b.start) }) {
		if *span.text != current {
			return nil, errors.New("it has changed since the run began")
		}
		out.WriteString(advanceTo(span.start))
		written := formatLike(advanceTo(span.end), texts[span])
		if usesCRLF {
			written = strings.ReplaceAll(written, "\n", "\r\n")
		}
		out.WriteString(written)
	}
	out.WriteString(rest)
	return []byte(out.String()), nil
}

// formatLike returns text as a TOML string, in the triple quotes of the old one where those can hold it.
func formatLike(old, text string) string {
	endsInBlank := strings.Contains(text, " \n") || strings.Contains(text, "\t\n")
	if text == "" || !isPrintable(text) || endsInBlank {
		return FormatString(text)
	}
	switch {
	case strings.HasPrefix(old, `"""`) && !strings.Contains(text, `"""`) && !strings.HasSuffix(text, `"`):
		return `"""` + "\n" + strings.ReplaceAll(text, `\`, `\\`) + `"""`
	case strings.HasPrefix(old, "'''") && !strings.Contains(text, "'''") && !strings.HasSuffix(text, "'"):
		return "'''\n" + text + "'''"
	}
	return FormatMultiline(text)
}
