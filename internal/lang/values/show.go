package values

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

const (
	// shownBytes is how much of one value a message shows.
	shownBytes = 600
	// diffLines is how many lines of a diff a message shows.
	diffLines = 200
	// indentedLevels is how many levels Indented spreads over lines. Indentation grows with the square of the depth.
	indentedLevels = 32
)

// JSON returns a value as compact JSON.
func JSON(v any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return fmt.Sprint(v) // JSON cannot hold an infinity or NaN.
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// Indented returns a value as JSON with a line for each member, down to indentedLevels.
func Indented(v any) string {
	var out strings.Builder
	writeIndented(&out, v, 0)
	return out.String() + "\n"
}

func writeIndented(out *strings.Builder, v any, level int) {
	list, _ := v.([]any)
	object, _ := v.(map[string]any)
	if len(list)+len(object) == 0 || level == indentedLevels {
		out.WriteString(JSON(v))
		return
	}
	before, end := "[", "]"
	if object != nil {
		before, end = "{", "}"
	}
	newLine := "\n" + strings.Repeat("  ", level)
	write := func(label string, member any) {
		out.WriteString(before + newLine + "  " + label)
		writeIndented(out, member, level+1)
		before = ","
	}
	for _, member := range list {
		write("", member)
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		write(JSON(name)+": ", object[name])
	}
	out.WriteString(newLine + end)
}

// Mask hides secrets in a text. Its methods apply it before they shorten anything, because
// half of a secret would not be recognised. A nil Mask hides nothing.
type Mask func(text string) string

func (mask Mask) apply(text string) string {
	if mask == nil {
		return text
	}
	return mask(text)
}

// Show returns a value on one short line: text in quotes, anything else as JSON.
func (mask Mask) Show(v any) string {
	text, ok := v.(string)
	if !ok {
		return Shorten(mask.apply(JSON(v)))
	}
	text = mask.apply(text)
	if len(text) <= shownBytes {
		return strconv.Quote(text)
	}
	return mask.ShowEnds(text, text, int64(len(text)))
}

// ShowEnds is Show for a long text of the given size, of which only the start and the end are known.
func (mask Mask) ShowEnds(start, end string, size int64) string {
	return fmt.Sprintf("%q … %q (%d bytes)", head(mask.apply(start)), tail(mask.apply(end)), size)
}

// Shorten leaves out the middle of a long text.
func Shorten(text string) string {
	if len(text) <= shownBytes {
		return text
	}
	return fmt.Sprintf("%s … %s (%d bytes)", head(text), tail(text), len(text))
}

// head returns the part of text's start that is shown. It does not split a character.
func head(text string) string {
	end := min(len(text), shownBytes/2)
	limit := end - utf8.UTFMax // Text that is not UTF-8 may have no character boundary.
	for end < len(text) && end > limit && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// tail returns the part of text's end that is shown. It does not split a character.
func tail(text string) string {
	start := max(0, len(text)-shownBytes/2)
	limit := start + utf8.UTFMax
	for start > 0 && start < limit && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}

// Diff returns a unified diff of two texts, cut short when it is long.
func (mask Mask) Diff(oldName, newName, old, new string) string {
	var out strings.Builder
	count := 0
	for line := range strings.Lines(udiff.Unified(oldName, newName, mask.apply(old), mask.apply(new))) {
		count++
		if count <= diffLines {
			out.WriteString(Shorten(strings.TrimSuffix(line, "\n")) + "\n")
		}
	}
	if count > diffLines {
		fmt.Fprintf(&out, "… and %d more lines\n", count-diffLines)
	}
	return out.String()
}

// DiffValues returns a diff where one helps: between texts of several lines, and between
// lists or objects that are too long to compare by eye. Otherwise it is empty.
func (mask Mask) DiffValues(oldName, newName string, old, new any) string {
	if Kind(old) != Kind(new) {
		return ""
	}
	switch old := old.(type) {
	case string:
		new := new.(string)
		if hasSeveralLines(old) || hasSeveralLines(new) {
			return mask.Diff(oldName, newName, old, new)
		}
	case []any, map[string]any:
		if len(JSON(old))+len(JSON(new)) > 100 {
			return mask.Diff(oldName, newName, Indented(old), Indented(new))
		}
	}
	return ""
}

func hasSeveralLines(text string) bool {
	return strings.Contains(strings.TrimSuffix(text, "\n"), "\n")
}
