// Package services_test runs services, HTTP, mocks, sockets, stubs and secrets through the built binary.
package services_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

// row is a journey with the verdict that it must get, and texts that the report must give as its reasons.
type row struct {
	name    string
	verdict report.Verdict
	says    []string
	toml    string
}

func passes(name, toml string) row { return row{name, report.Pass, nil, toml} }

func fails(name, toml string, says ...string) row { return row{name, report.Fail, says, toml} }

func errs(name, toml string, says ...string) row { return row{name, report.Error, says, toml} }

// project makes a project whose product is the peer. settings are top-level keys of journey.toml.
func project(t *testing.T, settings string, rows ...row) *testkit.Project {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	files := testkit.Files{"journey.toml": fmt.Sprintf(`%s
cli = { argv = [%q, "peer"] }
env = { GORACE = "atexit_sleep_ms=0" }
vars = { peer = %[2]q, site = "http://127.0.0.1:{port}", tcp = "tcp:127.0.0.1:{port}" }
`, settings, self)}
	for _, r := range rows {
		files["e2e/journeys/"+r.name+".toml"] = r.toml
	}
	return testkit.New(t, files)
}

// verify runs all the rows in one run, and checks each in a subtest.
func verify(t *testing.T, p *testkit.Project, rows ...row) *testkit.Outcome {
	t.Helper()
	out := p.Run("matrix", "--json", "-j", "6")
	if out.Code > 1 {
		t.Fatal(out)
	}
	for _, want := range rows {
		got := out.Row(want.name)
		t.Run(want.name, func(t *testing.T) {
			whole, _ := json.MarshalIndent(got, "", " ")
			if got.Verdict != want.verdict {
				t.Fatalf("want %s, got %s: %s\n%.5000s", want.verdict, got.Verdict, reasons(got), whole)
			}
			for _, text := range want.says {
				if !strings.Contains(reasons(got), text) {
					t.Errorf("want %q in:\n%s", text, reasons(got))
				}
			}
		})
	}
	if left := p.Processes(); len(left) > 0 {
		t.Errorf("still running: %q", left)
	}
	return out
}

func check(t *testing.T, rows ...row) *testkit.Outcome {
	t.Helper()
	t.Parallel()
	return verify(t, project(t, "", rows...), rows...)
}

// reasons is what a row's report says went wrong, without the commands that ran.
func reasons(r *report.Row) string {
	texts := append([]string{r.Reason}, append(r.Errors, r.Notices...)...)
	for _, s := range r.Steps {
		if !s.OK {
			texts = append(texts, "step "+s.StepID+": "+s.Message, s.Hint)
			if s.Result != nil {
				texts = append(texts, fmt.Sprint("returncode ", s.Result.Returncode), s.Result.Stdout, s.Result.Stderr)
			}
		}
	}
	for _, a := range r.Assertions {
		if !a.OK {
			texts = append(texts, a.Message, a.Actual, a.Hint)
		}
	}
	for _, leak := range r.Leaks {
		texts = append(texts, "leak: "+leak.Command)
	}
	return strings.Join(texts, "\n")
}

// evidence reads the file of a row's evidence that has that name.
func evidence(t *testing.T, out *testkit.Outcome, journey, name string) string {
	t.Helper()
	r := out.Row(journey)
	paths := r.Evidence
	for _, s := range r.Steps {
		paths = append(paths, s.Evidence...)
	}
	for _, path := range paths {
		if strings.HasSuffix(path, name) {
			data, err := os.ReadFile(filepath.Join(out.Report().Dir, path))
			must(t, err)
			return string(data)
		}
	}
	t.Fatalf("%s has no evidence %s among %q", journey, name, paths)
	return ""
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
