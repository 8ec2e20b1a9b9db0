package scaffold

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/shellword"
)

func makefileNames() []string { return []string{"GNUmakefile", "makefile", "Makefile"} }

// makeProject finds the program that a Makefile builds by default.
func makeProject(ctx context.Context, d projectDir) (*Project, error) {
	programs, err := makePrograms(ctx, d)
	if err != nil {
		return nil, err
	}
	if len(programs) == 0 {
		return nil, errNoProgram
	}
	folder := path.Base(string(d))
	file, others := chooseProgram(programs, folder, "bin/"+folder, "build/"+folder)
	name := path.Base(file)
	return &Project{Name: name, Others: others, argv: []string{"{stage}/" + name}, build: buildScript(`make; cp ` + shellword.Join(file) + ` "$1"`)}, nil
}

// makePrograms returns the files with no extension that the commands of a full build would write.
func makePrograms(ctx context.Context, d projectDir) (programs []string, err error) {
	commands, err := d.runTool(ctx, "make", "--dry-run", "--always-make")
	if err != nil {
		return nil, err
	}
	written := regexp.MustCompile(`(?:\s-o\s*|\bchmod\s+(?:[ugoa]*\+x|0?755)\s+)([\w./-]+)`)
	for _, match := range written.FindAllSubmatch(commands, -1) {
		file := path.Clean(string(match[1]))
		if path.Ext(file) == "" && !path.IsAbs(file) && file != "pipefail" && !slices.Contains(programs, file) {
			programs = append(programs, file)
		}
	}
	return programs, nil
}

// isBuiltByMake reports whether the project has a Makefile that builds a file, which would go stale without a build.
func isBuiltByMake(ctx context.Context, d projectDir, file string) bool {
	file, inProject := strings.CutPrefix(d.portablePath(file), "{repo_root}/")
	if !inProject || !slices.ContainsFunc(makefileNames(), d.has) {
		return false
	}
	programs, _ := makePrograms(ctx, d) // the user has named the program, so a Makefile that fails does not stop init
	return slices.Contains(programs, file)
}
