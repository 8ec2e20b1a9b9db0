package scaffold

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/shellword"
)

// cargoMetadata is the part of the output of `cargo metadata` that we use.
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

// cargoProject finds the binary target of a Cargo package or workspace.
func cargoProject(ctx context.Context, d projectDir) (*Project, error) {
	out, err := d.runTool(ctx, "cargo", "metadata", "--no-deps", "--offline", "--format-version", "1")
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
	flags := map[string]string{} // the flags of cargo build for each binary
	preferred := []string{filepath.Base(root)}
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
	name, others := chooseProgram(slices.Sorted(maps.Keys(flags)), preferred...)
	targetDir, err := filepath.Rel(root, filepath.Join(meta.Root, "target"))
	if err != nil {
		return nil, err
	}
	// The build runs outside the boxes, so rustup finds its toolchains in the real home.
	build := fmt.Sprintf(`cargo build --quiet %s --target-dir %s; cp %[2]s/debug/%s "$1"`, flags[name], shellword.Join(targetDir), name)
	return &Project{Name: name, Others: others, argv: []string{"{stage}/" + name}, build: buildScript(build)}, nil
}
