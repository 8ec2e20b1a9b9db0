// Package escape makes untrusted text safe to show in a terminal, a CI log or an XML file.
// It replaces each dangerous character with its Go escape sequence, such as \x1b.
package escape

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text escapes everything that a terminal would obey or that XML forbids: control characters
// other than newline and tab, text direction overrides, and bytes that are not UTF-8.
func Text(text string) string {
	var out strings.Builder
	copied := 0 // how much of text is already in out
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		invalid := r == utf8.RuneError && size == 1
		if invalid || needsEscape(r) {
			out.WriteString(text[copied:i])
			quoted := strconv.QuoteToASCII(text[i : i+size])
			out.WriteString(quoted[1 : len(quoted)-1])
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// Line is like Text, but also escapes newlines and tabs, so that the result fits on one line.
func Line(text string) string {
	text = strings.ReplaceAll(Text(text), "\n", `\n`)
	return strings.ReplaceAll(text, "\t", `\t`)
}

func needsEscape(r rune) bool {
	switch {
	case r == '\n' || r == '\t':
		return false
	case r < utf8.RuneSelf:
		return r < ' ' || r == 0x7f
	case r == 0xfffe || r == 0xffff: // XML forbids these two
		return true
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
