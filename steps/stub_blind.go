package steps

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/host/trace"
	"github.com/journey/journey/internal/kinds/stub"
)

// This file finds why a stub's calls may not be those that a journey means.

// installedStub is what a box knows of one program's stub.
type installedStub struct {
	program    string
	dir        stub.Dir
	isSpy      bool
	hadReal    bool   // it hid a real program when it was made
	bypassedBy string // a step whose own PATH has the real program first
	earlier    int    // how many traced programs started before it was made
}

// stubsOf returns a box's stubs by program.
func stubsOf(b *box.Box) map[string]*installedStub {
	return box.State(b, "stubs", func() map[string]*installedStub { return map[string]*installedStub{} })
}

// watchStub registers the record box.StubDoubts for a stub that has just been installed.
func watchStub(b *box.Box, program string, dir stub.Dir, isSpy bool) {
	s := stubsOf(b)[program]
	if s == nil {
		s = &installedStub{program: program, dir: dir, earlier: len(tracedPrograms(b))}
		stubsOf(b)[program] = s
	}
	s.isSpy, s.hadReal = isSpy, s.hadReal || s.isReal(b, program)
	b.Record(box.StubDoubts, program, func() ([]map[string]any, error) { return []map[string]any{s.doubts(b)}, nil })
	b.Record(box.MissedCalls, program, func() ([]map[string]any, error) { return s.missedCalls(b), nil })
}

func tracedPrograms(b *box.Box) []trace.Program {
	if b.Tracer == nil {
		return nil
	}
	return b.Tracer.Programs()
}

// missedCalls returns the traced calls of the program that did not go through its stub. It leaves out what
// a spy or the journey itself started, a wrapper that went on to the stub, and another file of the same name in the box.
func (s *installedStub) missedCalls(b *box.Box) (calls []map[string]any) {
	programs := tracedPrograms(b)
	underStub, ledToStub := make([]bool, len(programs)), make([]bool, len(programs))
	for i, p := range programs {
		isStub := filepath.Base(p.Path) == s.program && stub.IsAt(p.Path)
		underStub[i] = isStub || p.Parent >= 0 && underStub[p.Parent]
		for caller := p.Parent; isStub && caller >= 0; caller = programs[caller].Parent {
			ledToStub[caller] = true
		}
	}
	hidden := s.findReal(b, s.program)
	if resolved, _ := filepath.EvalSymlinks(hidden); filepath.Base(resolved) == s.program { // A target of another name may serve many programs, as BusyBox does.
		hidden = resolved
	}
	for i := s.earlier; i < len(programs); i++ {
		p := programs[i]
		byJourney := p.Parent < 0 || programs[p.Parent].Parent < 0 && isStepScript(b, programs[p.Parent].Argv)
		isNamed := p.Names[0] == s.program || filepath.Base(p.Path) == s.program
		isProgram := p.Path == hidden || isNamed && !paths.Contains(b.Root, p.Path)
		if isProgram && !underStub[i] && !ledToStub[i] && !byJourney {
			calls = append(calls, box.CallOf(p))
		}
	}
	return calls
}

// noteBypassedStubs notes the stubs that a step's own PATH leaves out, or puts behind the real program.
func noteBypassedStubs(b *box.Box, req Request) {
	path, isSet := req.Env["PATH"]
	if !isSet {
		return
	}
	for program, s := range stubsOf(b) {
		found, err := process.LookPath(program, []string{"PATH=" + path}, b.Project)
		if err == nil && filepath.Dir(found) != s.dir.Bin() {
			s.bypassedBy = req.ID
		}
	}
}

// isReal reports whether the box's PATH has a program that is no stub.
func (s *installedStub) isReal(b *box.Box, name string) bool {
	return s.findReal(b, name) != ""
}

// findReal returns the path of that program, or "".
func (s *installedStub) findReal(b *box.Box, name string) string {
	path, _ := process.LookPath(name, []string{"PATH=" + strings.ReplaceAll(b.Getenv("PATH"), s.dir.Bin()+":", "")}, b.Project)
	return path
}

func (s *installedStub) doubts(b *box.Box) map[string]any {
	doubts := map[string]any{}
	if s.bypassedBy != "" {
		doubts[box.StubBypassed] = fmt.Sprintf("step %q has a PATH of its own, on which the real %s comes before any stub: set PATH in the journey's [env]", s.bypassedBy, s.program)
	}
	if s.hadReal || s.isReal(b, s.program) {
		return doubts
	}
	if s.isSpy {
		doubts[box.SpyOnNothing] = fmt.Sprintf("there is no real %s for the spy to run: correct the name, add it to requires, or remove passthrough", s.program)
	}
	if words := strings.Fields(s.program); len(words) > 1 {
		doubts[box.StubMisnamed] = fmt.Sprintf("no program is named %q: stub %s, and test its arguments in where", s.program, words[0])
	} else if meant := s.lookalike(b); meant != "" {
		doubts[box.StubMisnamed] = fmt.Sprintf("there is no program %s but its stub, and there is a %s: correct the name", s.program, meant)
	}
	return doubts
}

// lookalike returns a real program whose name differs from the stub's by two swapped letters, or "".
// A fake may stand for one that is not installed, and many names are a letter apart, as npm and rpm are.
func (s *installedStub) lookalike(b *box.Box) string {
	if len(s.program) < 3 {
		return ""
	}
	for i := range len(s.program) - 1 {
		swapped := []byte(s.program)
		swapped[i], swapped[i+1] = swapped[i+1], swapped[i]
		if s.isReal(b, string(swapped)) {
			return string(swapped)
		}
	}
	return ""
}
