package scaffold

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/variables"
)

// tomlBuilder builds the text of a TOML file.
type tomlBuilder struct {
	strings.Builder
	known *variables.Names // the variables that its assertions may use
}

// line writes one line, formatted as by fmt.Printf.
func (b *tomlBuilder) line(format string, args ...any) { fmt.Fprintf(b, format+"\n", args...) }

// set writes a key with a string value, unless the value is empty.
func (b *tomlBuilder) set(key, value string) {
	if value != "" {
		b.line("%s = %s", key, tomlfile.FormatMultiline(value))
	}
}

// setList writes a key with a list of strings, unless the list is empty.
func (b *tomlBuilder) setList(key string, values []string) {
	if len(values) > 0 {
		b.line("%s = %s", key, formatList(values))
	}
}

// assertion starts an assertion of the given kind. Keys and values alternate in pairs.
// It accepts the warnings that their texts would get, since the product really gave those.
func (b *tomlBuilder) assertion(kind string, pairs ...string) {
	b.line("\n[[assertions]]")
	b.set("kind", kind)
	var allow []string
	for i := 0; i < len(pairs); i += 2 {
		key, value := pairs[i], pairs[i+1]
		b.set(key, value)
		if len(b.known.Unknown(variables.Field{Text: value})) > 0 {
			allow = append(allow, string(warning.UnknownPlaceholder))
		}
		if w, found := warning.OfPath(value); found && key == "path" {
			allow = append(allow, string(w.Name))
		}
	}
	slices.Sort(allow)
	b.setList("allow", slices.Compact(allow))
}

// schema writes the comment by which editors find a JSON Schema, unless path is empty.
func (b *tomlBuilder) schema(path string) {
	if path != "" {
		b.line("#:schema %s", path)
	}
}

// formatList returns a TOML array of strings. Unlike tomlfile.FormatValue, it keeps a script of several lines readable.
func formatList(items []string) string {
	formatted := make([]string, len(items))
	for i, item := range items {
		formatted[i] = tomlfile.FormatMultiline(item)
	}
	return "[" + strings.Join(formatted, ", ") + "]"
}

// files writes a [files] table with the given contents, by path, unless there are none.
func (b *tomlBuilder) files(contents map[string]string) {
	if len(contents) > 0 {
		b.line("\n[files]")
	}
	for _, path := range slices.Sorted(maps.Keys(contents)) {
		text := contents[path]
		value := tomlfile.FormatMultiline(text)
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			value = `{ base64 = "` + base64.StdEncoding.EncodeToString([]byte(text)) + `" }`
		}
		b.line("%s = %s", tomlfile.FormatString(path), value)
	}
}
