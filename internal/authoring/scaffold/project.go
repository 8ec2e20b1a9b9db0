package scaffold

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"
)

// Project is a journey.toml to write.
type Project struct {
	Kind   string   // Go, Cargo, npm, Python, or none for a given command
	Name   string   // of its program
	Others []string // the programs that it could also have been

	argv, build, inputs []string
	about               string      // what the build is for, where that is not plain
	env                 [][2]string // in order
}

// errNoProgram says that a project of some kind has nothing to run.
var errNoProgram = errors.New("it has no program")

// Recognise finds the program of the project in dir, which is absolute.
func Recognise(ctx context.Context, dir string) (*Project, error) {
	var libraries []string
	for _, kind := range []struct {
		name  string
		marks []string
		find  func(context.Context, folder) (*Project, error)
	}{
		{"Go", []string{"go.mod", "go.work"}, goProject},
		{"Cargo", []string{"Cargo.toml"}, cargoProject},
		{"npm", []string{"package.json"}, npmProject},
		{"Python", []string{"pyproject.toml", "setup.cfg", "setup.py", "requirements.txt", "*.py"}, pythonProject},
	} {
		if !slices.ContainsFunc(kind.marks, folder(dir).has) {
			continue
		}
		p, err := kind.find(ctx, folder(dir))
		if errors.Is(err, errNoProgram) {
			libraries = append(libraries, kind.name)
			continue
		} else if err != nil {
			return nil, fmt.Errorf("reading this %s project: %w\nmend that, or name the program: journey init --cli 'COMMAND'", kind.name, err)
		}
		p.Kind = kind.name
		return p, nil
	}
	found := "no Go, Cargo, npm or Python project"
	if len(libraries) > 0 {
		found = "no program in the " + strings.Join(libraries, " or ") + " project"
	}
	return nil, fmt.Errorf("found %s in %s: name the program to test, as in journey init --cli ./bin/tool", found, dir)
}

// Given makes a project of a command line, whose paths are relative to dir.
func Given(dir, command string) (*Project, error) {
	d, words := folder(dir), []string{command}
	if !d.isFile(command) { // a path may have spaces
		var err error
		if words, err = shell.Fields(command, nil); err != nil {
			return nil, fmt.Errorf("--cli takes a program and its first arguments, and no shell syntax: %w", err)
		}
	}
	if len(words) == 0 {
		return nil, errors.New("--cli takes the command to test, such as git or ./bin/tool")
	}
	program, err := exec.LookPath(words[0])
	inRepository := strings.Contains(words[0], "/") || err != nil && d.isFile(words[0])
	if inRepository {
		program, err = exec.LookPath(d.path(words[0]))
	}
	if err != nil {
		return nil, fmt.Errorf("--cli: %w", err)
	}
	p := &Project{Name: filepath.Base(words[0])}
	for i, word := range words {
		if i == 0 && inRepository || i > 0 && d.isFile(word) {
			word, p.Name = d.placeholder(word), filepath.Base(word)
		}
		p.argv = append(p.argv, word)
	}
	switch interpreter(program) {
	case "python", "python3":
		p.withPython()
	case "node":
		p.withNode("")
	}
	return p, nil
}

// interpreter gives the program that a script finds through env, or else the file's own name.
func interpreter(program string) string {
	start := make([]byte, 80)
	if file, err := os.Open(program); err == nil {
		_, _ = file.Read(start) // what cannot be read names no interpreter
		file.Close()
	}
	line, _, _ := strings.Cut(string(start), "\n")
	if name, ok := strings.CutPrefix(strings.TrimSpace(line), "#!/usr/bin/env "); ok && !strings.HasSuffix(name, "sh") {
		return name
	}
	return filepath.Base(program)
}

// TOML gives the text of its journey.toml. schema is the path of its JSON Schema.
func (p *Project) TOML(schema string) string {
	f := &file{}
	f.schema(schema)
	f.line("# Journeys are in e2e/journeys. `journey matrix` runs them all, each in a private box.\n\n[cli]")
	f.line("# The product. A step's argv is appended to this.")
	f.texts("argv", p.argv)
	if len(p.build) > 0 {
		f.line("# Runs once a run, outside the boxes. {stage} is then first on the PATH of each.")
		for line := range strings.Lines(p.about) {
			f.line("# %s", strings.TrimSpace(line))
		}
		f.texts("build", p.build)
	}
	f.texts("inputs", p.inputs)
	if len(p.env) > 0 {
		f.line("\n[env]")
	}
	for _, variable := range p.env {
		f.text(variable[0], variable[1])
	}
	return f.String()
}

// script gives the argv of a build that has the stage as $1.
func script(text string) []string { return []string{"sh", "-ec", text, "sh", "{stage}"} }

// pick gives the first of the preferred names that is there, else the first name, and the rest.
func pick(names []string, preferred ...string) (name string, others []string) {
	name = names[0]
	if at := slices.IndexFunc(preferred, func(p string) bool { return slices.Contains(names, p) }); at >= 0 {
		name = preferred[at]
	}
	return name, slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
}

// folder is the root of the user's project.
type folder string

func (d folder) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(string(d), name)
}

func (d folder) glob(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(string(d)), pattern) // a bad pattern matches nothing
	return names
}

func (d folder) has(pattern string) bool { return len(d.glob(pattern)) > 0 }

func (d folder) isFile(name string) bool {
	info, err := os.Stat(d.path(name))
	return err == nil && !info.IsDir()
}

// read gives a file without its byte order mark, or nothing where there is none.
func (d folder) read(name string) (string, error) {
	data, err := os.ReadFile(d.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimPrefix(string(data), "\uFEFF"), err
}

// placeholder writes a path so that it holds in any checkout.
func (d folder) placeholder(name string) string {
	if rel, err := filepath.Rel(string(d), d.path(name)); err == nil && (filepath.IsLocal(rel) || !filepath.IsAbs(name)) {
		return strings.TrimSuffix("{repo_root}/"+rel, "/.")
	}
	return name
}

// ask runs one of the project's own tools.
func (d folder) ask(ctx context.Context, argv ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = string(d)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s %s: %s", argv[0], argv[1], strings.TrimSpace(string(exit.Stderr)))
	}
	return out, err
}

// Create writes a new file, and its folder. Where the file is there already, the error is fs.ErrExist.
func Create(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
