package scaffold

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// pythonProject finds a Python project's program: a declared script, else a package with __main__.py, else a plain file.
func pythonProject(_ context.Context, d projectDir) (*Project, error) {
	scripts, projectName, err := pythonScripts(d)
	if err != nil {
		return nil, err
	}
	if len(scripts) == 0 {
		for _, main := range append(d.glob("src/*/__main__.py"), d.glob("*/__main__.py")...) {
			pkg := path.Base(path.Dir(main))
			scripts[pkg] = pkg
		}
	}
	if len(scripts) == 0 {
		return pythonFileProject(d, projectName)
	}
	p := &Project{}
	p.Name, p.Others = chooseProgram(slices.Sorted(maps.Keys(scripts)), projectName)
	// An entry point has the form "module:object.function [extras]", where all but the module is optional.
	entry, _, _ := strings.Cut(scripts[p.Name], "[")
	module, function, isFunction := strings.Cut(strings.ReplaceAll(entry, " ", ""), ":")
	if isFunction {
		object, _, _ := strings.Cut(function, ".")
		launcher := fmt.Sprintf("import sys; sys.argv[0] = '%s'; from %s import %s; sys.exit(%s())", p.Name, module, object, function)
		p.argv = []string{"python3", "-c", launcher}
	} else {
		p.argv = []string{"python3", "-m", module}
	}
	if dir, sources, found := findPythonModule(d, module); found {
		p.inputs = []string{sources}
		p.env = []envVar{{"PYTHONPATH", d.portablePath(dir)}}
	}
	p.stagePython()
	p.stageLauncher(p.Name)
	return p, nil
}

// pythonFileProject picks the program among the Python files in the project's root.
func pythonFileProject(d projectDir, projectName string) (*Project, error) {
	files := slices.DeleteFunc(d.glob("*.py"), func(name string) bool {
		isTooling := slices.Contains([]string{"setup.py", "conftest.py", "noxfile.py", "__init__.py"}, name)
		return isTooling || strings.HasPrefix(name, "test_")
	})
	if len(files) == 0 {
		return nil, errNoProgram
	}
	name, others := chooseProgram(files, projectName+".py", "__main__.py", "main.py", "cli.py", "app.py")
	p := &Project{Name: name, Others: others, argv: []string{"python3", d.portablePath(name)}, inputs: []string{"*.py"}}
	p.stagePython()
	p.stageFileLauncher()
	return p, nil
}

// findPythonModule returns the folder from which a module can be imported, and a glob of its source files.
func findPythonModule(d projectDir, module string) (dir, sources string, found bool) {
	top, _, _ := strings.Cut(module, ".")
	for _, dir := range []string{"src", ".", "lib"} {
		base := path.Join(dir, top)
		if d.has(base + "/*.py") {
			return dir, base + "/**/*.py", true
		}
		if d.has(base + ".py") {
			return dir, path.Join(dir, "*.py"), true
		}
	}
	return "", "", false
}

// pythonScripts returns the declared entry points by name, and the project's own name.
func pythonScripts(d projectDir) (scripts map[string]string, projectName string, err error) {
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
	scripts = map[string]string{}
	projectName = path.Base(string(d))
	for _, s := range []section{manifest.Tool.Poetry, manifest.Project} {
		if s.Name != "" {
			projectName = s.Name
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
	return scripts, projectName, nil
}

// stagePython sets a build that stages a launcher script for the project's Python.
// A link would not do, because Python finds its virtual environment from the path that started it.
func (p *Project) stagePython() {
	p.buildComment = "A box has its own HOME, and so would miss pyenv's choice and --user packages: this stages a\n" +
		"python3 that starts the project's. Remove it to use the python3 of a container or another machine."
	p.build = buildScript(`python=python3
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
	p.env = append(p.env, envVar{"PYTHONDONTWRITEBYTECODE", "1"})
}
