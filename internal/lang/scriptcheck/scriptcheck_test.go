package scriptcheck

import (
	"strings"
	"testing"
)

func TestOnlyALostFailureIsWarnedOf(t *testing.T) {
	for script, want := range map[string]string{
		"! grep -q a f\ntrue":                         "line 1",
		"true\n! a | b; true":                         "line 2",
		"test -f a && test -f b\ntrue":                "&&",
		"tool init && tool add\ntrue":                 "&&",
		"cd a && tool list | grep -q b\ntrue":         "&&",
		"for f in a b; do ! grep -q x $f; done":       "after !",
		"if true; then ! a; fi\ntrue":                 "after !",
		"f() { ! a; b; }\nf":                          "after !",
		"{ ! a; }\ntrue":                              "after !",
		"#!/bin/bash\ntrue":                           `shell = "bash"`,
		"\n  #!/usr/bin/env -S python3 -u\nprint(1)":  "write_file",
		"#!/bin/sh\ntrue":                             "",
		"true\n! grep -q a f\n# done":                 "",
		"true\ntest -f a && test -f b":                "",
		"! grep -q a f || exit 1\ntrue":               "",
		"if ! a && b; then c; fi\ntrue":               "",
		"if true; then ! a; fi":                       "",
		"( ! a )\ntrue":                               "",
		"test -f a && rm a\ntrue":                     "",
		"mkdir a && cd a\ntrue":                       "",
		"while true; do tool ping && break; done\nls": "",
		"a && b\necho $?":                             "",
		"set +e\na && b\ntrue":                        "",
		"cat <<E\n! a\nE\ntrue":                       "",
		"! ( a":                                       "",
	} {
		got := ""
		for _, w := range Warnings(script, "") {
			got += w.Message
		}
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", script, got, want)
		}
	}
}

func TestACommandThatCouldNotLookIsWarnedOf(t *testing.T) {
	const noFile, noProgram = "grep: f: No such file or directory\n", "sh: 1: tool: not found\n"
	for _, c := range []struct {
		script, stderr string
		warns          bool
	}{
		{"! grep -q a f", noFile, true},
		{"! grep -q a f || exit 1", noFile, true},
		{"if grep -q a f; then exit 1; fi", noFile, true},
		{`test -z "$(tool list)"`, noProgram, true},
		{"tool list | wc -l", "bash: line 1: tool: command not found\n", true},
		{"if [[ -f a ]]; then exit 1; fi", "sh: 1: [[: not found\n", true},
		{"grep a f || true", noFile, false},
		{"! product", noProgram, false},
		{"! grep -q a f", "", false},
	} {
		if got := AfterSuccess(c.script, []byte(c.stderr)); len(got) > 0 != c.warns {
			t.Errorf("%q with %q: got %v", c.script, c.stderr, got)
		}
	}
}

func FuzzWarnings(f *testing.F) {
	f.Add("! a\nb && c <<E\nE\nd")
	f.Fuzz(func(t *testing.T, script string) {
		for _, w := range Warnings(script, "") {
			if w.Name == "" || w.Message == "" {
				t.Errorf("got %+v", w)
			}
		}
	})
}

func TestBusyBoxsComplaintsAreKnown(t *testing.T) {
	for script, stderr := range map[string]string{
		`test -z "$(git status)"`:            "sh: git: not found",
		"! git status":                       "sh: line 0: git: not found",
		`if [ "$n" -gt 0 ]; then exit 1; fi`: "sh: 3x: bad number",
		`if [ "$n" -lt 0 ]; then exit 1; fi`: "sh: out of range",
		"! grep a <missing":                  "sh: can't open missing: no such file",
		"! sh missing.sh":                    "sh: can't open 'missing.sh': No such file or directory",
	} {
		if len(AfterSuccess(script, []byte(stderr+"\n"))) == 0 {
			t.Errorf("%s: no warning after %q", script, stderr)
		}
		if found := AfterSuccess(script+" || true", []byte(stderr+"\n")); len(found) > 0 {
			t.Errorf("%s || true: got %v", script, found)
		}
	}
	if FailedRedirect("app <missing", []string{"app"}, []byte("sh: can't open missing: no such file\n")) == "" {
		t.Error("a redirection that failed is not seen")
	}
}
