// Package gotest_test runs journeys from go test, in a module outside this one.
package gotest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// outsideModule copies testdata/outside into a module of its own that uses this checkout.
func outsideModule(t *testing.T) *testkit.Project {
	t.Helper()
	p := testkit.New(t, nil)
	if err := os.Remove(filepath.Join(p.Dir, "journey.toml")); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(p.Dir, os.DirFS("testdata/outside")); err != nil {
		t.Fatal(err)
	}
	p.Write(testkit.Files{
		"go.mod":  "module outside\n\ngo 1.26.0\n",
		"go.work": "go 1.26.0\n\nuse (\n\t.\n\t\"" + testkit.Root(t) + "\"\n)\n",
	})
	return p
}

// goTest runs go test in the module, and fails unless it passes or not as wanted and prints every text.
func goTest(t *testing.T, p *testkit.Project, args string, wantPass bool, texts ...string) string {
	t.Helper()
	cmd := exec.Command("go", append([]string{"test", "-vet=off"}, strings.Fields(args)...)...)
	cmd.Dir = p.Dir
	cmd.Env = append(os.Environ(), "JOURNEY_BOXES="+p.Boxes, "CGO_ENABLED=0")
	out, err := cmd.CombinedOutput()
	if (err == nil) != wantPass {
		t.Fatalf("go test %s: %v\n%s", args, err, out)
	}
	for _, text := range texts {
		if !strings.Contains(string(out), text) {
			t.Fatalf("go test %s: want %q in\n%s", args, text, out)
		}
	}
	return string(out)
}

func TestEachRowIsASubtest(t *testing.T) {
	testkit.Need(t, "tmux")
	t.Parallel()
	p := outsideModule(t)
	goTest(t, p, "-v -parallel 2 .", false,
		"--- PASS: TestJourneys/kinds",
		"--- PASS: TestJourneys/meets_[side=a]",
		"--- PASS: TestJourneys/meets_[side=b]",
		"--- SKIP: TestJourneys/skips",
		"--- FAIL: TestJourneys/fails",
		"FAIL  fails",
		"go test -run 'TestJourneys/fails$'",
		"e2e/journeys/fails.toml:3",
		"--- PASS: TestObserver")
	if left := p.Processes(); len(left) > 0 {
		t.Errorf("processes are left: %q", left)
	}
}

func TestRunSelectsRowsAndAnEditIsNotServedFromTheTestCache(t *testing.T) {
	t.Parallel()
	p := outsideModule(t)
	p.Write(testkit.Files{
		"journey.toml": "[cli]\nargv = ['sh', '-c', 'cat \"$0\"', '{repo_root}/src/answer']\n",
		"src/answer":   "five\n",
	})
	const args = "-v -run TestJourneys/fails ."
	if out := goTest(t, p, args, true, "--- PASS: TestJourneys/fails"); strings.Contains(out, "meets") {
		t.Errorf("a row ran that was not selected:\n%s", out)
	}
	p.Write(testkit.Files{"src/answer": "six\n"})
	goTest(t, p, args, false, "--- FAIL: TestJourneys/fails")
}

func TestAForgottenMainIsAnError(t *testing.T) {
	t.Parallel()
	p := outsideModule(t)
	p.Write(testkit.Files{"e2e_test.go": strings.Replace(p.Read("e2e_test.go"), "func TestMain", "// func TestMain", 1)})
	out := goTest(t, p, ".", false, "journeytest.Run needs this in the test's package: func TestMain", "--- FAIL: TestObserver")
	if left := p.Processes(); len(left) > 0 {
		t.Errorf("processes are left: %q\n%s", left, out)
	}
}

func TestRowsWithOneNameEachGetTheirOwnVerdict(t *testing.T) {
	t.Parallel()
	p := outsideModule(t)
	// The first row and the last are both named "twins [x=a, y=b, y=c]".
	p.Write(testkit.Files{"e2e/journeys/twins.toml": `[matrix]
x = ["a, y=b", "a"]
y = ["c", "b, y=c"]

[[steps]]
type = "shell"
run = 'test "{x}" = a'
`})
	goTest(t, p, "-v -timeout 1m -run TestJourneys/twins .", false,
		"--- FAIL: TestJourneys/twins_[x=a,_y=b,_y=c] ",
		"--- PASS: TestJourneys/twins_[x=a,_y=b,_y=c]#01 ")
}
