package scaffold

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"
)

// Given returns the project for a command line from --cli, whose paths are relative to dir.
func Given(ctx context.Context, dir, command string) (*Project, error) {
	d := projectDir(dir)
	words := []string{command}
	if !d.isFile(command) { // the path of a file is one word, even if it has spaces
		var err error
		if words, err = shell.Fields(command, nil); err != nil {
			return nil, fmt.Errorf("--cli takes a program and its first arguments, and no shell syntax: %w", err)
		}
	}
	if len(words) == 0 {
		return nil, errors.New("--cli takes the command to test, such as git or ./bin/tool")
	}
	program, err := exec.LookPath(words[0])
	onlyInProject := err != nil && d.isFile(words[0])
	inRepository := strings.Contains(words[0], "/") || onlyInProject
	isMade := (inRepository || err != nil) && isBuiltByMake(ctx, d, words[0])
	if isMade { // it need not have been built yet
		inRepository, program, err = true, d.path(words[0]), nil
	} else if inRepository {
		program, err = exec.LookPath(d.path(words[0]))
	}
	if err != nil {
		return nil, fmt.Errorf("--cli: %w", err)
	}
	p := &Project{Name: filepath.Base(words[0])}
	for i, word := range words {
		isProjectFile := inRepository
		if i > 0 {
			isProjectFile = d.isFile(word)
		}
		if isProjectFile {
			p.Name = filepath.Base(word)
			word = d.portablePath(word)
		}
		p.argv = append(p.argv, word)
	}
	switch interpreter(program) {
	case "python", "python3":
		p.stagePython()
	case "node":
		p.stageNode("")
	}
	if isMade {
		p.build = buildScript("make\n" + p.script())
	}
	if slices.ContainsFunc(p.argv, func(arg string) bool { return strings.HasPrefix(arg, "{repo_root}/") }) {
		p.stageFileLauncher()
	}
	return p, nil
}

// interpreter returns the program that a script's first line starts through env, unless that is a shell.
// For any other file it returns the file's own name.
func interpreter(program string) string {
	name, usesEnv := strings.CutPrefix(firstLineOf(program), "#!/usr/bin/env ")
	if usesEnv && !strings.HasSuffix(name, "sh") {
		return name
	}
	return filepath.Base(program)
}

// firstLineOf returns the start of a file's first line, or "" if it is not a regular file that can be read.
func firstLineOf(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := make([]byte, 80)
	n, _ := file.Read(start)
	line, _, _ := strings.Cut(string(start[:n]), "\n")
	return strings.TrimSpace(line)
}
