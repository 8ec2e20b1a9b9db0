package scaffold

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// npmProject finds the program that package.json names as bin, or else as main.
func npmProject(_ context.Context, d projectDir) (*Project, error) {
	text, err := d.read("package.json")
	if err != nil {
		return nil, err
	}
	var manifest struct {
		Name, Main string
		Bin        json.RawMessage // one path, or paths by name
		Scripts    map[string]string
	}
	if err := json.Unmarshal([]byte(text), &manifest); err != nil {
		return nil, fmt.Errorf("package.json: %w", err)
	}
	// This is the package's name without its @scope, or the folder's name if it has none.
	projectName := path.Base(path.Join("/", path.Base(string(d)), manifest.Name))
	bins := map[string]string{}
	var onlyBin string
	if json.Unmarshal(manifest.Bin, &onlyBin) == nil {
		bins[projectName] = onlyBin
	} else if json.Unmarshal(manifest.Bin, &bins) != nil && d.isFile(manifest.Main) {
		bins[projectName] = manifest.Main
	}
	if len(bins) == 0 {
		return nil, errNoProgram
	}
	name, others := chooseProgram(slices.Sorted(maps.Keys(bins)), projectName)
	p := &Project{Name: name, Others: others, argv: []string{"node", d.portablePath(bins[name])}, inputs: []string{"package.json"}}
	if manifest.Scripts["build"] != "" {
		p.stageNode("npm run --silent build; ")
	} else {
		p.stageNode("")
	}
	p.stageLauncher(name)
	for _, sources := range []string{"*.js", "*.mjs", "*.cjs", "bin/*", "lib/*", "src/*"} {
		if d.has(sources) {
			p.inputs = append(p.inputs, strings.Replace(sources, "/*", "/**", 1))
		}
	}
	return p, nil
}

// stageNode sets a build that runs the commands in before, and then links the real node into the stage.
// A version manager's shim would look for node in the box's home, and not find it.
func (p *Project) stageNode(before string) {
	p.buildComment = "A box has its own HOME, where a version manager's shim finds no node: this links the real one."
	p.build = buildScript(before + `ln -s "$(node -p process.execPath)" "$1/node"`)
}
