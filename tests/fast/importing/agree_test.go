// Package importing_test tests journey import through the binary.
package importing_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/journey/journey/internal/testkit"
)

// verdict is a testscript.T for one script, which only notes whether that failed.
type verdict struct {
	failed bool
	log    strings.Builder
}

func (v *verdict) Skip(...any)       { runtime.Goexit() }
func (v *verdict) Fatal(args ...any) { v.Log(args...); v.FailNow() }
func (v *verdict) FailNow()          { v.failed = true; runtime.Goexit() }
func (v *verdict) Log(args ...any)   { fmt.Fprintln(&v.log, args...) }
func (v *verdict) Parallel()         {}
func (v *verdict) Verbose() bool     { return false }

func (v *verdict) Run(_ string, f func(testscript.T)) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f(v)
	}()
	<-done
}

func runWithTestscript(script, tools string) *verdict {
	v := &verdict{}
	testscript.RunT(v, testscript.Params{
		Files: []string{script},
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", tools+":"+env.Getenv("PATH"))
			return nil
		},
	})
	return v
}

func newProject(t *testing.T, files testkit.Files) *testkit.Project {
	t.Helper()
	tool, err := os.ReadFile("testdata/tool")
	if err != nil {
		t.Fatal(err)
	}
	p := testkit.New(t, testkit.Files{"tool": string(tool), "journey.toml": "strict = true\n[cli]\nargv = [\"tool\"]\nbuild = [\"cp\", \"tool\", \"{stage}\"]\n"})
	p.Write(files)
	return p
}

// Each script of testdata passes. A line of it that has "#! OTHER" gives one more script, with OTHER in its place, which fails.
func TestAJourneyPassesAndFailsWhereItsScriptDoes(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("there are no scripts")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			scripts := map[string]string{"whole": string(data)}
			lines := strings.SplitAfter(string(data), "\n")
			for i, line := range lines {
				if _, other, found := strings.Cut(line, " #! "); found {
					scripts[fmt.Sprint("line-", i+1)] = strings.Join(lines[:i], "") + other + strings.Join(lines[i+1:], "")
				}
			}
			p := newProject(t, nil)
			for name, text := range scripts {
				p.Write(testkit.Files{"scripts/" + name + ".txtar": text, "theirs/" + name + ".txtar": withExec.ReplaceAllString(text, "${1}exec tool ")})
			}
			if out := p.Run("import", "scripts").Want(0); strings.Contains(out.Stdout, "not imported") {
				t.Fatal(out)
			}
			run := p.Run("run", "--json", "--keep=never")
			for name := range scripts {
				theirs := runWithTestscript(filepath.Join(p.Dir, "theirs", name+".txtar"), p.Dir)
				if theirs.failed != (name != "whole") {
					t.Errorf("%s: in testscript, failed is %v:\n%s", name, theirs.failed, &theirs.log)
				}
				want := map[bool]string{false: "PASS", true: "FAIL"}[theirs.failed]
				if got := string(run.Row(name).Verdict); got != want {
					t.Errorf("%s is a %s, and not a %s:\n%s\n%s", name, got, want, p.Run(name, "--keep=never").Stdout, p.Read("e2e/journeys/"+name+".toml"))
				}
			}
			p.WantNothingLeft()
		})
	}
}

// withExec matches the product as a command of its own, which only testscript.Main can make it.
var withExec = regexp.MustCompile(`(?m)^((?:\[\S+\] |! )*)tool `)
