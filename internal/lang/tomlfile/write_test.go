package tomlfile

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func TestValuesAreWrittenInTheirMostReadableForm(t *testing.T) {
	for _, test := range []struct{ got, want string }{
		{FormatString("plain"), `"plain"`},
		{FormatString(`say "hi" \d`), `'say "hi" \d'`},
		{FormatString(`it's "so"`), `"it's \"so\""`},
		{FormatString("a\nb"), `"a\nb"`},
		{FormatString("\x7f\xff"), "\"\\u007f\uFFFD\""},
		{FormatMultiline("a\nb\n"), "'''\na\nb\n'''"},
		{FormatMultiline("a\n"), `"a\n"`},
		{FormatMultiline("a \nb"), `"a \nb"`},
		{FormatKey("a-b_1"), "a-b_1"},
		{FormatKey("a.b"), `"a.b"`},
		{FormatValue([]string{"a", `\`}), `["a", '\']`},
		{FormatValue(map[string]any{"b": 2.0, "a": []any{1, true}}), `{ a = [1, true], b = 2.0 }`},
	} {
		if test.got != test.want {
			t.Errorf("got %s, want %s", test.got, test.want)
		}
	}
}

func TestWhatIsWrittenReadsBackTheSame(t *testing.T) {
	pieces := []string{"a", "š", " ", "\t", "\n", "\r", "'", "'''", `"`, `"""`, `\`, "#", ".", "=", "\x00", "\x1b", "\x7f", "\u2028", "\ufeff"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var builder strings.Builder
		for range random.IntN(7) {
			builder.WriteString(pieces[random.IntN(len(pieces))])
		}
		text := builder.String()
		value := map[string]any{text: []any{text, int64(-3), 1e21, false, map[string]any{}}}
		file := "line = " + FormatString(text) + "\nlines = " + FormatMultiline(text) + "\nvalue = " + FormatValue(value) + "\n"
		doc, problem := Parse([]byte(file), "written.toml")
		if problem != nil {
			t.Fatalf("%q does not parse: %v", file, problem)
		}
		want := map[string]any{"line": text, "lines": text, "value": value}
		if !reflect.DeepEqual(doc.Table, want) {
			t.Fatalf("%q reads back as %#v, want %#v", file, doc.Table, want)
		}
	}
}
