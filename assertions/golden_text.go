package assertions

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/rewrite"
)

var crlf = lazy.Regexp("\r+\n")

// normalizeText removes what editors and git add to a text: a byte order mark, and CR before LF.
func normalizeText(text string) string {
	text = strings.TrimLeft(text, "\uFEFF")
	if !strings.Contains(text, "\r\n") {
		return text
	}
	return crlf().ReplaceAllString(text, "\n")
}

// scrubVolatile replaces the value of each variable with its placeholder. Longer values
// go first, so that a path becomes {project} and not {box_root}/project.
func scrubVolatile(text string, volatile map[string]string) string {
	names := slices.SortedFunc(maps.Keys(volatile), func(a, b string) int {
		return cmp.Or(len(volatile[b])-len(volatile[a]), strings.Compare(a, b))
	})
	for _, name := range names {
		value := volatile[name]
		placeholder := "{" + name + "}"
		switch {
		case len(value) < 2:
			// One character, such as the folder "/", would match all over the text.
		case value[0] == '/':
			text = replaceFolder(text, value, placeholder)
		default:
			var r rewrite.Rewriter
			r.Text(value, placeholder)
			text = r.String(text)
		}
	}
	return text
}

// replaceFolder replaces folder wherever no ASCII letter, digit or underscore follows it.
//
// It matches in more places than rewrite.Rewriter.Path, and in one spelling only. Committed
// golden files depend on both: they may hold "{project}.bak" or "/mnt{project}".
func replaceFolder(text, folder, placeholder string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, folder)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		if after != "" && rewrite.IsWordByte(after[0]) {
			out.WriteString(folder)
		} else {
			out.WriteString(placeholder)
		}
		text = after
	}
}
