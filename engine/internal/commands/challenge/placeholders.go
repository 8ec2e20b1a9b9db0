package challenge

import (
	"maps"
	"slices"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/rewrite"
)

// unstableText matches what a suggested check must not contain: text that may be taken for a
// placeholder, and dates, times and hashes, which two runs within one second may share.
var unstableText = lazy.Regexp(`\{[\pL_{]|\}\}|[$^@]/|\d[-:/]\d\d|\d{6}|\b[0-9a-f]{7,}\b`)

// placeholderWriter replaces the values that belong to one run, such as the box's paths, its ports and the nonce.
type placeholderWriter struct {
	toPlaceholder, toSlash rewrite.Rewriter
}

// newPlaceholderWriter returns a writer for the values of built-in variables, which are given by name.
func newPlaceholderWriter(values map[string]string) *placeholderWriter {
	byPlaceholder := map[string]string{}
	for name, value := range values {
		byPlaceholder["{"+name+"}"] = value
	}
	w := &placeholderWriter{}
	// Of several placeholders with the same value, the first in order is used.
	for _, placeholder := range slices.Sorted(maps.Keys(byPlaceholder)) {
		value := byPlaceholder[placeholder]
		if len(value) > 1 {
			w.toPlaceholder.Text(value, placeholder)
		}
		w.toSlash.Text(value, "/")
	}
	return w
}

// insert returns text with each value replaced by its placeholder.
func (w *placeholderWriter) insert(text string) string { return w.toPlaceholder.String(text) }

// strip returns text with each value replaced by a slash, so that the rest can be examined.
func (w *placeholderWriter) strip(text string) string { return w.toSlash.String(text) }
