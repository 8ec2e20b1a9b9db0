package service

import (
	"strings"
	"testing"
)

func FuzzExecLastOnlyAddsExec(f *testing.F) {
	for _, seed := range []string{"cd app && A=1 server >log", "f() { :; }; f", "cat <<E\n$(a)\nE\n`b` c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		got := ExecLast(script, func(string) bool { return true })
		for at := 0; got != script; at++ {
			if at > len(script) {
				t.Fatalf("got %q", got)
			}
			if rest, found := strings.CutPrefix(got[at:], "exec "); found && got[:at]+rest == script {
				return
			}
		}
	})
}
