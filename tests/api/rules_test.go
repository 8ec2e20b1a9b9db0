package api_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"
)

// layers lists the packages from the top down, as patterns for path.Match. A package may import those of lower
// layers, and those of its own layer only where peers is set.
var layers = []struct {
	packages []string
	peers    bool
}{
	{packages: []string{"cmd/*", "bench", "examples/*", "examples/*/*", "examples/*/cmd/*", "examples/builds/go/cmd/*", "tests/*", "tests/*/*"}},
	{packages: []string{"internal/testkit", "internal/testkit/*"}, peers: true},
	{packages: []string{"engine/journeytest"}},
	{packages: []string{"engine"}},
	{packages: []string{"engine/internal/commands/*"}},
	{packages: []string{"engine/internal/run"}},
	{packages: []string{"engine/internal/row"}},
	{packages: []string{"engine/internal/plan"}},
	{packages: []string{"engine/internal/pool", "engine/internal/scope"}},
	{packages: []string{"checkpoints"}},
	{packages: []string{"captures"}},
	{packages: []string{"internal/reads"}},
	{packages: []string{"catalogue"}},
	{packages: []string{"steps"}},
	{packages: []string{"assertions"}},
	{packages: []string{"snapshots"}},
	{packages: []string{"internal/report", "internal/report/*"}, peers: true},
	{packages: []string{"internal/authoring/*"}, peers: true},
	{packages: []string{"internal/kinds/*"}, peers: true},
	{packages: []string{"internal/lang/expression"}}, // Expressions read the files of a box.
	{packages: []string{"internal/host/*"}, peers: true},
	{packages: []string{"internal/lang/*"}, peers: true},
	{packages: []string{"internal/base/*", "internal/lang/values"}, peers: true},
}

// layerOf returns the index in layers of the package in dir, or -1. An exact name comes before a pattern.
func layerOf(dir string) int {
	for i, layer := range layers {
		if slices.Contains(layer.packages, dir) {
			return i
		}
	}
	for i, layer := range layers {
		for _, pattern := range layer.packages {
			if matches(pattern, dir) {
				return i
			}
		}
	}
	return -1
}

func matches(pattern, dir string) bool {
	matched, _ := path.Match(pattern, dir) // The patterns are well formed.
	return matched
}

// sourceFile is a parsed Go file of the module.
type sourceFile struct {
	name    string // from the module's root
	dir     string
	syntax  *ast.File
	imports map[string]string // the import path behind each name that the file can use
	files   *token.FileSet

	violations []string
}

// checkFile returns the rules that a file breaks, each as "file:line: what is wrong".
func checkFile(name string, source []byte) ([]string, error) {
	files := token.NewFileSet()
	syntax, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	f := &sourceFile{name: name, dir: path.Dir(name), syntax: syntax, imports: map[string]string{}, files: files}
	f.checkPackage()
	for _, spec := range syntax.Imports {
		f.checkImport(spec)
	}
	if !f.isTest() {
		ast.Inspect(syntax, func(node ast.Node) bool {
			f.checkPrinting(node)
			f.checkScheduler(node)
			return true
		})
	}
	return f.violations, nil
}

func (f *sourceFile) isTest() bool { return strings.HasSuffix(f.name, "_test.go") }

func (f *sourceFile) report(node ast.Node, format string, args ...any) {
	line := f.files.Position(node.Pos()).Line
	f.violations = append(f.violations, fmt.Sprintf("%s:%d: %s", f.name, line, fmt.Sprintf(format, args...)))
}

func (f *sourceFile) checkPackage() {
	names := append(strings.Split(f.dir, "/"), f.syntax.Name.Name)
	for _, vague := range []string{"util", "utils", "common", "helper", "helpers"} {
		if slices.Contains(names, vague) {
			f.report(f.syntax.Name, "name the package for what it does, not %q", vague)
		}
	}
	if layerOf(f.dir) < 0 {
		f.report(f.syntax.Name, "%s is in no layer: add it to the table in tests/api/rules_test.go", f.dir)
	}
}

func (f *sourceFile) checkImport(spec *ast.ImportSpec) {
	importPath, _ := strconv.Unquote(spec.Path.Value) // The parser has checked the quotes.
	name := path.Base(importPath)
	if spec.Name != nil {
		name = spec.Name.Name
	}
	f.imports[name] = importPath
	if importPath == "C" {
		f.report(spec, "cgo is not allowed: the binary must be static, to run in any guest")
	}

	imported, ours := strings.CutPrefix(importPath, module+"/")
	from, to := layerOf(f.dir), layerOf(imported)
	if !ours || f.isTest() || from < 0 || to < 0 {
		return // A package in no layer is reported at its own files.
	}
	switch {
	case to < from:
		f.report(spec, "%s may not import %s, which is in a higher layer", f.dir, imported)
	case to == from && !layers[from].peers:
		f.report(spec, "%s may not import %s, which is in the same layer", f.dir, imported)
	case !strings.HasPrefix(f.dir, "engine/internal/"):
		// The rest is for the inside of the engine.
	case imported == "internal/report/render":
		f.report(spec, "the engine returns a report, and leaves rendering it to its caller")
	case matches("internal/kinds/*", imported) && !mayUseKind(f.dir, path.Base(imported)):
		f.report(spec, "the engine knows a kind of step only through package steps")
	}
}

// mayUseKind reports whether a package inside the engine may import a package under internal/kinds.
func mayUseKind(dir, kind string) bool {
	switch kind {
	case "terminal": // Secrets are masked in recorded screens, and captures are recorded in a terminal.
		return true
	case "desktop": // Doctor checks which desktops can start.
		return dir == "engine/internal/commands/doctor"
	case "standin":
		return dir == "engine/internal/commands/challenge"
	default:
		return false
	}
}

// importedName returns a name of another package as "import/path.Name", or "" if node is anything else.
func (f *sourceFile) importedName(node ast.Node) string {
	selector, ok := node.(*ast.SelectorExpr)
	if !ok {
		return ""
	}
	qualifier, ok := selector.X.(*ast.Ident)
	if !ok || f.imports[qualifier.Name] == "" {
		return ""
	}
	return f.imports[qualifier.Name] + "." + selector.Sel.Name
}

func (f *sourceFile) checkPrinting(node ast.Node) {
	inEngine := f.dir == "engine" || strings.HasPrefix(f.dir, "engine/")
	if !inEngine || f.dir == "engine/journeytest" {
		return
	}
	name := f.importedName(node)
	if name == "os.Stdout" || strings.HasPrefix(name, "fmt.Print") || strings.HasPrefix(name, "log.Print") {
		f.report(node, "the engine never prints, but this uses %s", name)
	}
}

// mayChangeScheduler lists the library files that are exempt from checkScheduler.
var mayChangeScheduler = []string{
	"internal/host/process/monitor_linux.go", // It defines CalmMonitor.
}

// checkScheduler keeps libraries from changing GOMAXPROCS, which belongs to the program that uses them.
func (f *sourceFile) checkScheduler(node ast.Node) {
	call, ok := node.(*ast.CallExpr)
	if !ok || f.syntax.Name.Name == "main" || slices.Contains(mayChangeScheduler, f.name) {
		return
	}
	switch name := f.importedName(call.Fun); name {
	case "runtime.GOMAXPROCS":
		if literal, ok := call.Args[0].(*ast.BasicLit); ok && literal.Value == "0" {
			return // This only reads the setting.
		}
		fallthrough
	case "runtime.SetDefaultGOMAXPROCS", module + "/internal/host/process.CalmMonitor":
		f.report(call, "only a main package may change GOMAXPROCS, as %s does", path.Base(name))
	}
}
