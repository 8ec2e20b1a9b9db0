package rewrite

import (
	"strings"
	"testing"
)

func moved() *Rewriter {
	var r Rewriter
	r.Dashed("/tmp/my box.1", "/var/new")
	r.Path("/tmp/my box.1", "/var/new")
	r.Path("/work", "/work/sub")
	r.Path("/work/stage", "/stage")
	r.Path("/work/gone", "")
	return &r
}

func TestOnlyTheStartOfAPathIsRewritten(t *testing.T) {
	for text, want := range map[string]string{
		"/work":                         "/work/sub",
		"PATH=/work/stage:/work/bin":    "PATH=/stage:/work/sub/bin",
		"/work/gone/x":                  "/work/sub/gone/x",
		`{"a":"x\n/work","b":"\/work"}`: `{"a":"x\n/work/sub","b":"\/work\/sub"}`,
		"file:///tmp/my%20box.1/x":      "file:///var/new/x",
		"cc -I/work/include":            "cc -I/work/sub/include",
		"\x1b[32m/work\x1b[0m":          "\x1b[32m/work/sub\x1b[0m",
		"${X:-/work}":                   "${X:-/work/sub}",
		"a\n-/work/removed":             "a\n-/work/sub/removed",
		"See “/work”, or /work.":        "See “/work/sub”, or /work/sub.",
		"-tmp-my box.1-project":         "-var-new-project",
		"x/-tmp-my-box-1/y":             "x/-var-new/y",
		"-tmp-my-box-12":                "",
		"/workshop /work.bak /work-2":   "",
		"/mnt/work ./work a//work":      "",
		"https://example.com/work":      "",
		"/é/work /worké":                "",
	} {
		if want == "" {
			want = text
		}
		if got := moved().String(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzWriterAgreesWithString(f *testing.F) {
	f.Add("a /work/stage\n-/work\n/tmp/my box.1", 5)
	f.Add("x\n/work/work\n", 2)
	f.Fuzz(func(t *testing.T, text string, cut int) {
		cut = min(max(cut, 0), len(text))
		var out strings.Builder
		w := moved().Writer(&out)
		_, _ = w.Write([]byte(text[:cut]))
		_, _ = w.Write([]byte(text[cut:]))
		if want := moved().String(text); w.Close() != nil || out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	})
}
