package assertions

import "testing"

func TestVolatileValuesBecomePlaceholders(t *testing.T) {
	volatile := map[string]string{"box_root": "/tmp/b", "project": "/tmp/b/project", "port": "4012", "nonce": "n0nce", "repo_root": "/"}
	for text, want := range map[string]string{
		"/tmp/b/project/a /tmp/b/home":    "{project}/a {box_root}/home",
		"/tmp/b.bak /tmp/b-2 /m/tmp/b":    "{box_root}.bak {box_root}-2 /m{box_root}",
		"/tmp/b2 /tmp/b_ /tmp/b/projects": "/tmp/b2 /tmp/b_ {box_root}/projects",
		`\/tmp\/b`:                        `\/tmp\/b`,
		":4012 a4012b 14012 40120":        ":{port} a{port}b 14012 40120",
		"xn0ncex":                         "x{nonce}x",
	} {
		if got := scrubVolatile(text, volatile); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
