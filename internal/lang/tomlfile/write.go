package tomlfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/BurntSushi/toml"
)

// FormatString returns text as a TOML string on one line. It uses single quotes where that saves escapes.
// TOML cannot hold bytes that are not UTF-8, so they become U+FFFD.
func FormatString(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	needsEscapes := strings.ContainsAny(text, `"\`)
	if needsEscapes && isPrintable(text) && !strings.ContainsAny(text, "'\n") {
		return "'" + text + "'"
	}
	encoded, _ := toml.Marshal(text) // Every string can be encoded.
	return string(encoded)
}

// FormatMultiline is like FormatString, but writes a text of several lines as a multi-line string if it can.
func FormatMultiline(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	severalLines := strings.Contains(strings.TrimSuffix(text, "\n"), "\n")
	endsTheString := strings.Contains(text, "'''") || strings.HasSuffix(text, "'")
	// An editor that trims lines would change such a text.
	trailingSpace := strings.Contains(text, " \n") || strings.Contains(text, "\t\n")
	if severalLines && isPrintable(text) && !endsTheString && !trailingSpace {
		return "'''\n" + text + "'''"
	}
	return FormatString(text)
}

// FormatKey returns name as one part of a TOML key, in quotes only if it needs them.
func FormatKey(name string) string {
	needsQuotes := func(r rune) bool { return r > unicode.MaxASCII || !isBare(byte(r)) }
	if name == "" || strings.ContainsFunc(name, needsQuotes) {
		return FormatString(name)
	}
	return name
}

// FormatValue returns a TOML value on one line. The value is a string, a bool, a number, a []string,
// or a []any or map[string]any of those. Anything else is written as the string that fmt prints for it.
func FormatValue(value any) string {
	switch value := value.(type) {
	case bool, int, int64, float64:
		encoded, _ := toml.Marshal(value) // Every value of these types can be encoded.
		return string(encoded)
	case []string:
		return formatList(value)
	case []any:
		return formatList(value)
	case map[string]any:
		return formatInlineTable(value)
	}
	return FormatString(fmt.Sprint(value))
}

func formatList[T any](list []T) string {
	members := make([]string, len(list))
	for i, member := range list {
		members[i] = FormatValue(member)
	}
	return "[" + strings.Join(members, ", ") + "]"
}

func formatInlineTable(table map[string]any) string {
	if len(table) == 0 {
		return "{}"
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(table)) {
		pairs = append(pairs, FormatKey(name)+" = "+FormatValue(table[name]))
	}
	return "{ " + strings.Join(pairs, ", ") + " }"
}

// isPrintable reports whether text has only visible characters, spaces, tabs and line feeds.
func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) })
}
