package api_test

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

var update = flag.Bool("update", false, "add newly exported names to api.txt")

const header = `# The exported API of the public packages. Other programs rely on these lines, so none may change or go.
# "*method" has a pointer receiver. To list a new name, run: go test ./tests/api -update
`

// compare returns the pinned lines that no longer hold, and the lines of today's API that are not pinned.
func compare(pinned []string, today *api) (broken, unlisted []string) {
	unlisted = slices.Clone(today.lines)
	for _, line := range pinned {
		i := slices.Index(unlisted, today.respell(line))
		if i < 0 {
			broken = append(broken, line)
			continue
		}
		unlisted = slices.Delete(unlisted, i, i+1)
	}
	return broken, unlisted
}

func TestTheExportedAPIIsTheOneInAPITxt(t *testing.T) {
	root := testkit.Root(t)
	testkit.DependOnSources(t)
	path := filepath.Join(root, "api.txt")
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var pinned []string
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			pinned = append(pinned, line)
		}
	}

	broken, unlisted := compare(pinned, loadAPI(t, root))
	if len(broken) > 0 {
		t.Errorf("these lines of api.txt no longer hold, which breaks the programs that use them:\n%s", strings.Join(broken, "\n"))
	}
	if len(unlisted) == 0 {
		return
	}
	if !*update || len(broken) > 0 {
		t.Fatalf("these are exported but not in api.txt. Unexport them, or list them with `go test ./tests/api -update`:\n%s", strings.Join(unlisted, "\n"))
	}
	all := slices.Concat(pinned, unlisted)
	slices.Sort(all)
	if err := os.WriteFile(path, []byte(header+strings.Join(all, "\n")+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}

// onePackage is an importer that knows a single package.
type onePackage struct{ *types.Package }

func (p onePackage) Import(string) (*types.Package, error) { return p.Package, nil }

// describeSource returns the API of a public package "lib" that can use an internal package "core".
func describeSource(t *testing.T, lib, core string) *api {
	t.Helper()
	check := func(source string, imported *types.Package) *types.Package {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "", source, 0)
		if err != nil {
			t.Fatal(err)
		}
		config := types.Config{Importer: onePackage{imported}}
		checked, err := config.Check(file.Name.Name, files, []*ast.File{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return checked
	}
	internal := check("package core; type Doc struct{}; "+core, nil)
	return describe(check(`package lib; import "core"; var _ core.Doc; `+lib, internal))
}

func TestOnlyAChangeThatBreaksACallerBreaksALine(t *testing.T) {
	const (
		typ    = "type T struct{ N int }; "
		method = "func (T) Get(name string) *core.Doc { return nil }; "
		rest   = "func New(...int) *T { return nil }; type I interface{ M() }; const C = 1"
	)
	pinned := describeSource(t, typ+method+rest, "").lines
	for _, c := range []struct{ name, lib, core, broken, unlisted string }{
		{name: "a parameter is renamed", lib: typ + strings.Replace(method, "name", "key", 1) + rest},
		{name: "the type moves and leaves an alias", lib: "type T = core.Moved; " + rest,
			core: "type Moved struct{ N int }; func (Moved) Get(string) *Doc { return nil }"},
		{name: "the type is defined from an internal one", lib: "type T core.Moved; " + method + rest, core: "type Moved struct{ N int }"},
		{name: "a field and a method are promoted", lib: "type T struct{ base }; type base struct{ N int }; func (base) Get(string) *core.Doc { return nil }; " + rest},
		{name: "an internal type gets a public name", lib: "type Report = core.Doc; " + typ + method + rest, unlisted: "lib.Report"},
		{name: "a field is added", lib: "type T struct{ N, O int }; " + method + rest, unlisted: "lib.T.O"},
		{name: "a method goes", lib: typ + rest, broken: "lib.T.Get"},
		{name: "a field changes its type", lib: "type T struct{ N string }; " + method + rest, broken: "lib.T.N", unlisted: "lib.T.N"},
		{name: "a method needs a pointer", lib: typ + strings.Replace(method, "(T)", "(*T)", 1) + rest, broken: "lib.T.Get", unlisted: "lib.T.Get"},
		{name: "a function takes a slice", lib: typ + method + strings.Replace(rest, "...", "[]", 1), broken: "lib.New", unlisted: "lib.New"},
		{name: "an interface grows", lib: typ + method + strings.Replace(rest, "M()", "M(); O()", 1), broken: "lib.I", unlisted: "lib.I"},
		{name: "a constant changes", lib: typ + method + rest + "0", broken: "lib.C", unlisted: "lib.C"},
	} {
		broken, unlisted := compare(pinned, describeSource(t, c.lib, c.core))
		if names(broken) != c.broken || names(unlisted) != c.unlisted {
			t.Errorf("%s: broken are %q and unlisted are %q, want %q and %q", c.name, broken, unlisted, c.broken, c.unlisted)
		}
	}
}

// names returns the names that the lines describe, separated by spaces.
func names(lines []string) string {
	var all []string
	for _, line := range lines {
		all = append(all, strings.Fields(line)[0])
	}
	return strings.Join(all, " ")
}
