package scaffold

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// withNode stages the real node. A version manager's shim would look for it in the box's home.
func (p *Project) withNode(before string) {
	p.about = "A box has its own HOME, where a version manager's shim finds no node: this links the real one."
	p.build = script(before + `ln -s "$(node -p process.execPath)" "$1/node"`)
}

// withPython stages a launcher, and no link: Python finds its virtual environment by the path that started it.
func (p *Project) withPython() {
	p.about = "A box has its own HOME, and so would miss pyenv's choice and --user packages: this stages a\n" +
		"python3 that starts the project's. Remove it to use the python3 of a container or another machine."
	p.build = script(`python=python3
for venv in venv .venv "$VIRTUAL_ENV"; do
  if [ -f "$venv/pyvenv.cfg" ]; then python=$venv/bin/python; fi
done
"$python" >"$1/python3" <<'END'
import shlex, site, sys
print("#!/bin/sh")
print("PYTHONUSERBASE=" + shlex.quote(site.getuserbase()), "exec", shlex.quote(sys.executable), '"$@"')
END
chmod +x "$1/python3"
ln -s python3 "$1/python"
`)
	p.env = append(p.env, [2]string{"PYTHONDONTWRITEBYTECODE", "1"})
}

func npmProject(_ context.Context, d folder) (*Project, error) {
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
	own, bins := path.Base(path.Join("/", path.Base(string(d)), manifest.Name)), map[string]string{}
	if one := ""; json.Unmarshal(manifest.Bin, &one) == nil {
		bins[own] = one
	} else if json.Unmarshal(manifest.Bin, &bins) != nil && d.isFile(manifest.Main) {
		bins[own] = manifest.Main
	}
	if len(bins) == 0 {
		return nil, errNoProgram
	}
	name, others := pick(slices.Sorted(maps.Keys(bins)), own)
	p := &Project{Name: name, Others: others, argv: []string{"node", d.placeholder(bins[name])}, inputs: []string{"package.json"}}
	if p.withNode(""); manifest.Scripts["build"] != "" {
		p.withNode("npm run --silent build; ")
	}
	for _, sources := range []string{"*.js", "*.mjs", "*.cjs", "bin/*", "lib/*", "src/*"} {
		if d.has(sources) {
			p.inputs = append(p.inputs, strings.Replace(sources, "/*", "/**", 1))
		}
	}
	return p, nil
}

func pythonProject(_ context.Context, d folder) (*Project, error) {
	scripts, own, err := pythonScripts(d)
	if err != nil {
		return nil, err
	}
	if len(scripts) == 0 {
		for _, main := range append(d.glob("src/*/__main__.py"), d.glob("*/__main__.py")...) {
			scripts[path.Base(path.Dir(main))] = path.Base(path.Dir(main))
		}
	}
	p := &Project{}
	if len(scripts) == 0 {
		files := slices.DeleteFunc(d.glob("*.py"), func(name string) bool {
			return slices.Contains([]string{"setup.py", "conftest.py", "noxfile.py", "__init__.py"}, name) || strings.HasPrefix(name, "test_")
		})
		if len(files) == 0 {
			return nil, errNoProgram
		}
		p.Name, p.Others = pick(files, own+".py", "__main__.py", "main.py", "cli.py", "app.py")
		p.argv, p.inputs = []string{"python3", d.placeholder(p.Name)}, []string{"*.py"}
		p.withPython()
		return p, nil
	}
	p.Name, p.Others = pick(slices.Sorted(maps.Keys(scripts)), own)
	entry, _, _ := strings.Cut(scripts[p.Name], "[") // extras
	module, function, isFunction := strings.Cut(strings.ReplaceAll(entry, " ", ""), ":")
	if p.argv = []string{"python3", "-m", module}; isFunction {
		object, _, _ := strings.Cut(function, ".")
		p.argv = []string{"python3", "-c", fmt.Sprintf("import sys; sys.argv[0] = '%s'; from %s import %s; sys.exit(%s())", p.Name, module, object, function)}
	}
	top, _, _ := strings.Cut(module, ".")
	for _, dir := range []string{"src", ".", "lib"} {
		if base := path.Join(dir, top); d.has(base + "/*.py") {
			p.inputs = []string{base + "/**/*.py"}
		} else if d.has(base + ".py") {
			p.inputs = []string{path.Join(dir, "*.py")}
		} else {
			continue
		}
		p.env = [][2]string{{"PYTHONPATH", d.placeholder(dir)}}
		break
	}
	p.withPython()
	return p, nil
}

// pythonScripts gives the entry points by name, and the project's own name.
func pythonScripts(d folder) (scripts map[string]string, own string, err error) {
	type section struct {
		Name    string
		Scripts map[string]any // Poetry also allows tables
	}
	var manifest struct {
		Project section
		Tool    struct{ Poetry section }
	}
	text, err := d.read("pyproject.toml")
	if err == nil {
		_, err = toml.Decode(text, &manifest)
	}
	if err != nil {
		return nil, "", fmt.Errorf("pyproject.toml: %w", err)
	}
	scripts, own = map[string]string{}, path.Base(string(d))
	for _, s := range []section{manifest.Tool.Poetry, manifest.Project} {
		if s.Name != "" {
			own = s.Name
		}
		for name, entry := range s.Scripts {
			if text, ok := entry.(string); ok {
				scripts[name] = text
			}
		}
	}
	for _, name := range []string{"setup.cfg", "setup.py"} {
		if text, err = d.read(name); err != nil {
			return nil, "", err
		}
		_, after, _ := strings.Cut(text, "console_scripts")
		if m := regexp.MustCompile(`([\w.-]+) *= *([\w.]+ *: *[\w.]+)`).FindStringSubmatch(after); m != nil {
			scripts[m[1]] = m[2]
		}
	}
	return scripts, own, nil
}
