package scaffold

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/BurntSushi/toml"
)

// quote writes a TOML string in the form that is easiest to read.
func quote(text string) string {
	tame := !strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) })
	switch lines := strings.Contains(strings.TrimSuffix(text, "\n"), "\n"); {
	case tame && lines && !strings.Contains(text, "'''") && !strings.HasSuffix(text, "'") && !blankAtLineEnd(text):
		return "'''\n" + text + "'''"
	case tame && strings.ContainsAny(text, `"\`) && !strings.ContainsAny(text, "'\n"):
		return "'" + text + "'"
	}
	encoded, _ := toml.Marshal(text) // every string can be encoded
	return string(encoded)
}

// blankAtLineEnd says whether an editor that trims lines would change the text.
func blankAtLineEnd(text string) bool {
	return strings.Contains(text, " \n") || strings.Contains(text, "\t\n")
}

// list writes a TOML array of strings.
func list(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// file is a TOML file being written.
type file struct{ strings.Builder }

func (f *file) line(format string, args ...any) { fmt.Fprintf(f, format+"\n", args...) }

// text writes a key, unless its value is empty.
func (f *file) text(key, value string) {
	if value != "" {
		f.line("%s = %s", key, quote(value))
	}
}

// texts writes a key, unless its list is empty.
func (f *file) texts(key string, values []string) {
	if len(values) > 0 {
		f.line("%s = %s", key, list(values))
	}
}

// assertion starts one, with pairs of keys and values.
func (f *file) assertion(kind string, pairs ...string) {
	f.line("\n[[assertions]]")
	f.text("kind", kind)
	for i := 0; i < len(pairs); i += 2 {
		f.text(pairs[i], pairs[i+1])
	}
}

// schema writes the line by which editors find a JSON Schema.
func (f *file) schema(path string) {
	if path != "" {
		f.line("#:schema %s", path)
	}
}
