package api_test

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// goFiles returns the text of each Go file of the module by its path, whatever its build tags.
func goFiles(t *testing.T) map[string][]byte {
	t.Helper()
	root := os.DirFS(testkit.Root(t))
	files := map[string][]byte{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case !entry.IsDir() && path.Ext(name) == ".go":
			files[name], err = fs.ReadFile(root, name)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d Go files: %v", len(files), err)
	}
	return files
}

func TestEveryFileKeepsTheRules(t *testing.T) {
	for name, source := range goFiles(t) {
		violations, err := checkFile(name, source)
		if err != nil {
			t.Error(err)
		}
		for _, violation := range violations {
			t.Error(violation)
		}
	}
}

func TestEachRuleCanFail(t *testing.T) {
	ours := func(dir string) string { return `import "` + module + "/" + dir + `"` }
	for _, c := range []struct{ dir, source, want string }{
		{"engine/internal/run", ours("engine/internal/row"), ""},
		{"engine/internal/row", ours("engine/internal/run"), "higher layer"},
		{"engine/internal/run", ours("engine/internal/commands/boxes"), "higher layer"},
		{"engine/internal/commands/doctor", ours("engine/internal/commands/boxes"), "same layer"},
		{"engine/internal/scope", ours("engine/internal/pool"), "same layer"},
		{"catalogue", ours("internal/reads"), "higher layer"},
		{"internal/kinds/mock", ours("steps"), "higher layer"},
		{"internal/base/secrets", ours("internal/lang/values"), ""},
		{"internal/base/secrets", ours("internal/lang/variables"), "higher layer"},
		{"engine", ours("internal/testkit"), "higher layer"},
		{"engine/journeytest", ours("internal/report/render"), ""},
		{"engine/internal/row", ours("internal/report/render"), "leaves rendering"},
		{"engine/internal/row", ours("internal/kinds/mock"), "only through package steps"},
		{"engine/internal/row", ours("internal/kinds/desktop"), "only through package steps"},
		{"internal/new", "", "in no layer"},
		{"internal/base/util", "", "for what it does"},
		{"snapshots", `import "C"`, "cgo"},
		{"engine/internal/run", `import "fmt"; func f() { fmt.Println() }`, "never prints"},
		{"engine", `import system "os"; var w = system.Stdout`, "never prints"},
		{"engine/journeytest", `import "fmt"; func f() { fmt.Println() }`, ""},
		{"catalogue", `import "runtime"; var n = runtime.GOMAXPROCS(0)`, ""},
		{"catalogue", `import "runtime"; var n = runtime.GOMAXPROCS(4)`, "only a main package"},
		{"engine/internal/run", ours("internal/host/process") + "; var stop = process.CalmMonitor()", "only a main package"},
	} {
		violations, err := checkFile(c.dir+"/file.go", []byte("package p; "+c.source))
		if err != nil {
			t.Fatal(err)
		}
		got := strings.Join(violations, "\n")
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s in %s: want %q, got %q", c.source, c.dir, c.want, got)
		}
	}
}

// `go install` refuses a module that has a replace directive.
func TestNoModuleIsReplaced(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(testkit.Root(t), "go.mod"))
	if err != nil {
		t.Fatal(err)
	}
	if line := regexp.MustCompile(`(?m)^\s*replace\b.*`).Find(text); line != nil {
		t.Errorf("go.mod has %q", line)
	}
}

func TestSystemAndSlowTestsStayOutOfAQuickRun(t *testing.T) {
	skipsUnderShort := map[string]bool{} // by package under tests/system
	for name, source := range goFiles(t) {
		text, dir := string(source), path.Dir(name)
		if strings.HasPrefix(name, "tests/slow/") && !strings.HasPrefix(text, "//go:build slow\n") {
			t.Errorf("%s must start with //go:build slow", name)
		}
		if strings.HasPrefix(name, "tests/system/") {
			skipsUnderShort[dir] = skipsUnderShort[dir] || strings.Contains(text, "testkit.RunSystemTests(m)")
		}
	}
	for dir, skips := range skipsUnderShort {
		if !skips {
			t.Errorf("%s needs a TestMain that calls testkit.RunSystemTests", dir)
		}
	}
}
