package service

import "testing"

func TestOnlyAProgramThatEndsAScriptReplacesTheShell(t *testing.T) {
	for script, want := range map[string]string{
		"server --port 1":             "exec server --port 1",
		"setup\nA=1 server >log\n":    "setup\nA=1 exec server >log\n",
		"cd app && './my server'":     "cd app && exec './my server'",
		"exec server":                 "",
		"server &":                    "",
		"a && server &":               "",
		"server | tee log":            "",
		"server || true":              "",
		"! server":                    "",
		"echo done":                   "",
		"trap 'echo bye' TERM;server": "",
		"server() { :; }; server":     "",
		". ./functions; server":       "",
		"while :; do server; done":    "",
		"if then":                     "",
		"":                            "",
	} {
		if want == "" {
			want = script
		}
		if got := ExecLast(script, func(name string) bool { return name == "server" || name == "echo" }); got != want {
			t.Errorf("%q became %q, want %q", script, got, want)
		}
	}
}
