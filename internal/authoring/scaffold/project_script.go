package scaffold

import (
	"context"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/shellword"
)

// scriptProject finds a project's only shell script, or the one that is named after its folder.
func scriptProject(_ context.Context, d projectDir) (*Project, error) {
	isTooling := regexp.MustCompile(`^(\.|(configure|install|uninstall|build|release|setup|autogen|bootstrap|tests?)(\.sh)?$)`)
	shebang := regexp.MustCompile(`^#!.*\b((?:ba|da|z|k)?sh)\b`)
	shells := map[string]string{}
	var scripts []string
	for _, file := range append(d.glob("*"), d.glob("bin/*")...) {
		if !d.isFile(file) || isTooling.MatchString(path.Base(file)) {
			continue
		}
		if match := shebang.FindStringSubmatch(firstLineOf(d.path(file))); match != nil {
			shells[file] = match[1]
			scripts = append(scripts, file)
		}
	}
	if len(scripts) == 0 {
		return nil, errNoProgram
	}
	folder := path.Base(string(d))
	likely := []string{folder, folder + ".sh", "bin/" + folder}
	file, others := chooseProgram(scripts, likely...)
	if len(others) > 0 && !slices.Contains(likely, file) {
		return nil, errNoProgram
	}
	p := &Project{Name: path.Base(file), Others: others, argv: []string{d.portablePath(file)}}
	if _, err := exec.LookPath(d.path(file)); err != nil { // it is not executable
		p.argv = []string{shells[file], p.argv[0]}
	}
	p.stageFileLauncher()
	return p, nil
}

// script returns the text of the project's build script, or "".
func (p *Project) script() string {
	if len(p.build) == 0 {
		return ""
	}
	return strings.TrimSuffix(p.build[2], "\n") + "\n"
}

// stageFileLauncher stages a launcher that is named after the program's file, unless that would hide another program.
func (p *Project) stageFileLauncher() {
	name := strings.TrimSuffix(p.Name, path.Ext(p.Name))
	if _, err := exec.LookPath(name); err != nil {
		p.stageLauncher(name)
	}
}

// stageLauncher adds to the build a script of that name which runs the product, so that a shell step can call it.
func (p *Project) stageLauncher(name string) {
	if !regexp.MustCompile(`^\w[\w.-]*$`).MatchString(name) || name == p.argv[0] {
		return
	}
	var words []string
	for _, arg := range p.argv {
		file, inProject := strings.CutPrefix(arg, "{repo_root}/")
		if !inProject {
			words = append(words, shellword.Join(arg))
			continue
		}
		// With the checkout's path in the stage, two checkouts could not share checkpoints.
		words = append(words, `"$REPO_ROOT"/`+shellword.Join(file))
		if root := (envVar{"REPO_ROOT", "{repo_root}"}); !slices.Contains(p.env, root) {
			p.env = append(p.env, root)
		}
	}
	target := `"$1/` + name + `"`
	p.build = buildScript(p.script() + "cat >" + target + " <<'END'\n#!/bin/sh\nexec " + strings.Join(words, " ") + " \"$@\"\nEND\nchmod +x " + target + "\n")
	p.buildComment = strings.TrimSpace(p.buildComment + "\nThe launcher lets a shell step call the product as " + name + ".")
}
