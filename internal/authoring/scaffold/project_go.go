package scaffold

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// goProject finds the main package of a Go module or workspace.
func goProject(ctx context.Context, d projectDir) (*Project, error) {
	const format = `{{if eq .Name "main"}}{{.ImportPath}}{{"\t"}}{{.Dir}}{{"\t"}}{{with .Module}}{{.Path}}{{end}}{{end}}`
	pattern := "./..."
	if !d.has("go.mod") {
		pattern = "work" // every module of the workspace
	}
	out, err := d.runTool(ctx, "go", "list", "-e", "-find", "-buildvcs=false", "-f", format, pattern)
	if err != nil {
		return nil, err
	}
	root, err := filepath.EvalSymlinks(string(d))
	if err != nil {
		return nil, err
	}
	programs := map[string]string{} // the program's name for each package, such as ./cmd/tool
	// The best guess is the root package, then the one in cmd that is named after the module, then any in cmd.
	preferred := []string{"."}
	for line := range strings.Lines(string(out)) {
		columns := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(columns) != 3 {
			continue
		}
		importPath, dir, module := columns[0], columns[1], columns[2]
		dir, _ = filepath.EvalSymlinks(dir) // on failure dir is empty, which Rel refuses
		if rel, err := filepath.Rel(root, dir); err == nil {
			programs[strings.TrimSuffix("./"+rel, "/.")] = goProgramName(importPath)
			preferred = append(preferred, "./cmd/"+goProgramName(module))
		}
	}
	if len(programs) == 0 {
		return nil, errNoProgram
	}
	packages := slices.Sorted(maps.Keys(programs))
	for _, pkg := range packages {
		if strings.HasPrefix(pkg, "./cmd") {
			preferred = append(preferred, pkg)
		}
	}
	main, others := chooseProgram(packages, preferred...)
	staged := "{stage}/" + programs[main]
	// A box may be on another platform than the host, as a Linux container on a Mac is.
	build := []string{"env", "GOOS={guest_os}", "GOARCH={guest_arch}", "go", "build", "-cover={cover}", "-o", staged, main}
	return &Project{Name: programs[main], Others: others, argv: []string{staged}, build: build}, nil
}

// goProgramName returns the name that go install would give a program.
func goProgramName(importPath string) string {
	return path.Base(regexp.MustCompile(`/v\d+$`).ReplaceAllString(importPath, ""))
}
