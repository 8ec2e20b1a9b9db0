package scaffold

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func goProject(ctx context.Context, d folder) (*Project, error) {
	const format = `{{if eq .Name "main"}}{{.ImportPath}}{{"\t"}}{{.Dir}}{{"\t"}}{{with .Module}}{{.Path}}{{end}}{{end}}`
	pattern := "./..."
	if !d.has("go.mod") {
		pattern = "work"
	}
	out, err := d.ask(ctx, "go", "list", "-e", "-find", "-buildvcs=false", "-f", format, pattern)
	if err != nil {
		return nil, err
	}
	root, err := filepath.EvalSymlinks(string(d))
	if err != nil {
		return nil, err
	}
	names, preferred := map[string]string{}, []string{"."}
	for line := range strings.Lines(string(out)) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(cells) != 3 {
			continue
		}
		dir, _ := filepath.EvalSymlinks(cells[1]) // Rel refuses what this cannot find
		if rel, err := filepath.Rel(root, dir); err == nil {
			names[strings.TrimSuffix("./"+rel, "/.")] = goName(cells[0])
			preferred = append(preferred, "./cmd/"+goName(cells[2]))
		}
	}
	if len(names) == 0 {
		return nil, errNoProgram
	}
	packages := slices.Sorted(maps.Keys(names))
	inCmd := slices.DeleteFunc(slices.Clone(packages), func(p string) bool { return !strings.HasPrefix(p, "./cmd") })
	main, others := pick(packages, append(preferred, inCmd...)...)
	staged := "{stage}/" + names[main]
	return &Project{Name: names[main], Others: others, argv: []string{staged}, build: []string{"go", "build", "-o", staged, main}}, nil
}

// goName gives the name that go install gives a program.
func goName(importPath string) string {
	return path.Base(regexp.MustCompile(`/v\d+$`).ReplaceAllString(importPath, ""))
}

type cargoMetadata struct {
	Root     string `json:"workspace_root"`
	Packages []struct {
		Name       string
		Manifest   string `json:"manifest_path"`
		DefaultRun string `json:"default_run"`
		Targets    []struct {
			Name     string
			Kind     []string
			Features []string `json:"required-features"`
		}
	}
}

func cargoProject(ctx context.Context, d folder) (*Project, error) {
	out, err := d.ask(ctx, "cargo", "metadata", "--no-deps", "--offline", "--format-version", "1")
	if err != nil {
		return nil, err
	}
	var meta cargoMetadata
	if err := json.Unmarshal(out, &meta); err != nil {
		return nil, fmt.Errorf("cargo metadata: %w", err)
	}
	root, err := filepath.EvalSymlinks(string(d))
	if err != nil {
		return nil, err
	}
	flags, preferred := map[string]string{}, []string{filepath.Base(root)}
	for _, pkg := range meta.Packages {
		if filepath.Dir(pkg.Manifest) == root {
			preferred = append([]string{pkg.DefaultRun, pkg.Name}, preferred...)
		}
		for _, target := range pkg.Targets {
			if slices.Contains(target.Kind, "bin") {
				flags[target.Name] = "-p " + pkg.Name + " --bin " + target.Name
				if len(target.Features) > 0 {
					flags[target.Name] += " --features " + strings.Join(target.Features, ",")
				}
			}
		}
	}
	if len(flags) == 0 {
		return nil, errNoProgram
	}
	name, others := pick(slices.Sorted(maps.Keys(flags)), preferred...)
	target, err := filepath.Rel(root, filepath.Join(meta.Root, "target"))
	if err == nil {
		target, err = syntax.Quote(target, syntax.LangPOSIX)
	}
	// The build runs outside the boxes, so rustup finds its toolchains in the real home.
	build := fmt.Sprintf(`cargo build --quiet %s --target-dir %s; cp %[2]s/debug/%s "$1"`, flags[name], target, name)
	return &Project{Name: name, Others: others, argv: []string{"{stage}/" + name}, build: script(build)}, err
}
