package box

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/host/trace"
)

// TracedCalls is the kind of record that is a stub's calls if the program has one, and else its traced processes.
const TracedCalls = "traced calls"

// StubDoubts is the kind of record that says why a stub's calls may not be those that are meant. A stub has one.
const StubDoubts = "stub doubts"

// MissedCalls is the kind of record that is a traced call of a program, which did not go through its stub.
const MissedCalls = "missed calls"

// The members that a StubDoubts record may have. Each is a message.
const (
	StubBypassed = "bypassed"
	StubMisnamed = "misnamed"
	SpyOnNothing = "no real program"
)

// tracedCalls returns a record for each time that a process became the program, which is
// a name, a path, or "" for any. It is an error if there is none and no such program exists.
func (b *Box) tracedCalls(program string) ([]map[string]any, error) {
	if b.Tracer == nil {
		return nil, errors.New("the box is not traced")
	}
	log := b.Tracer.Log()
	if log.Disturbed != "" {
		return nil, errors.New(log.Disturbed)
	}
	matches := func(p trace.Program) bool { return program == "" || slices.Contains(p.Names, program) }
	exists := func() bool { return program == "" || b.hasFileNamed(program) }
	if strings.Contains(program, "/") {
		path, err := filepath.EvalSymlinks(b.Path(program))
		if err != nil {
			path = b.Path(program) // It may have run, and been removed since.
		}
		matches = func(p trace.Program) bool { return p.Path == path || p.Script == path }
		exists = func() bool { return trace.StampOf(path).IsRegular() }
	}
	var calls []map[string]any
	for _, p := range b.withoutSpies(log.Programs) {
		if matches(p) {
			calls = append(calls, CallOf(p))
		}
	}
	if len(calls) == 0 && !exists() {
		return nil, fmt.Errorf("there is no program %q on the PATH, in the box or in the repository, so it could not have run: check its name, or give it a stub", program)
	}
	return calls, nil
}

// withoutSpies leaves out journey's own programs that started another, and their helpers, so that a call counts once.
func (b *Box) withoutSpies(programs []trace.Program) []trace.Program {
	spies := map[string]bool{}
	for _, p := range programs {
		if p.Parent >= 0 && paths.Contains(b.privateRoot(), programs[p.Parent].Path) {
			spies[programs[p.Parent].Path] = true
		}
	}
	return slices.DeleteFunc(programs, func(p trace.Program) bool { return spies[p.Path] })
}

// CallOf returns a traced program as a record of a call.
func CallOf(p trace.Program) map[string]any {
	argv := []any{}
	for _, arg := range p.Argv[1:] {
		argv = append(argv, arg)
	}
	call := map[string]any{trace.ProcessKey: int64(p.Process), "path": p.Path, "argv": argv, "cwd": p.Cwd, "script": p.Script, "returncode": nil}
	if p.Exited {
		call["returncode"] = int64(p.Code)
	}
	return call
}

// hasFileNamed reports whether the box's PATH, the box, the stage or the repository has a file of that name.
func (b *Box) hasFileNamed(name string) bool {
	_, err := process.LookPath(name, b.Environ(nil), b.Project)
	found := err == nil
	for _, root := range []string{b.Root, b.Stage, b.RepoRoot} {
		if found || root == "" {
			continue
		}
		// A folder that cannot be read has no match. The final dot leads through a root that is a symlink.
		_ = filepath.WalkDir(root+"/.", func(_ string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == ".journey"):
				return fs.SkipDir
			case !entry.IsDir() && entry.Name() == name:
				found = true
				return fs.SkipAll
			}
			return nil
		})
	}
	return found
}
