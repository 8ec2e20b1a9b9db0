//go:build linux && (amd64 || arm64)

package trace

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// execCall is an attempt to execute a file.
type execCall struct {
	path  string   // resolved
	names []string // see Program.Names
	argv  uint64   // the address of its arguments
	argc  int
}

func (c call) execute(dir, name int, argv uint64) {
	c.task.exec = nil
	path := c.absolute(dir, c.text(c.args[name]))
	if path == "" {
		return
	}
	e := &execCall{argv: argv}
	e.path, e.names = c.useProgram(c.task, path)
	// Without its interpreter the call fails, and nothing else would log that file.
	if interpreter := shebangOf(e.path); interpreter != "" {
		c.usePath(c.task.tid, c.absolute(inCwd, interpreter), use{access: Looked})
	}
	for c.word(argv+8*uint64(e.argc)) != 0 {
		e.argc++
	}
	c.task.exec = e
}

// useProgram logs a file that is run, and returns its resolved path and the names that it goes by.
func (t *Tracer) useProgram(k *task, path string) (resolved string, names []string) {
	resolved, links := t.usePath(k.tid, path, use{access: Read})
	names = []string{filepath.Base(path)}
	for _, link := range links {
		if info, err := os.Stat(link); err == nil && !info.IsDir() {
			names = append(names, filepath.Base(link))
		}
	}
	return resolved, append(names, filepath.Base(resolved))
}

// executed logs the program that a process has just become. k is its first thread.
func (t *Tracer) executed(k *task) {
	// Another thread may have made the call. It then takes over the first thread's id.
	former, err := unix.PtraceGetEventMsg(k.tid)
	if caller := t.tasks[int(former)]; err == nil && caller != nil && caller != k {
		k.exec = caller.exec
		delete(t.tasks, caller.tid)
	}
	// These stay empty for a process that was killed meanwhile, or that hides itself.
	binary, _ := os.Readlink(procPath(k.tid, "exe"))
	cwd, _ := os.Readlink(procPath(k.tid, "cwd"))
	cmdline, _ := os.ReadFile(procPath(k.tid, "cmdline"))
	argv := strings.Split(strings.TrimSuffix(string(cmdline), "\x00"), "\x00")
	e := cmp.Or(k.exec, &execCall{path: binary, names: []string{filepath.Base(binary)}, argc: len(argv)})
	k.exec = nil

	p := Program{Path: e.path, Names: e.names, Argv: argv, Cwd: cwd}
	scripts, viaEnv := []string(nil), false
	// For a #! line, the kernel puts the interpreter in front of the arguments.
	if added := len(argv) - max(e.argc, 1); added > 0 && binary != e.path {
		_, names := t.useProgram(k, inFolder(cwd, argv[0]))
		p.Names = slices.Concat(p.Names, names)
		p.Argv = argv[added:]
		scripts, viaEnv = []string{e.path}, filepath.Base(argv[0]) == "env"
	} else if operand := scriptOperand(p.Names, argv[1:]); operand != "" {
		scripts = scriptFiles(k.tid, cwd, operand)
	}
	if binary != "" && binary != e.path {
		t.logFile(binary, use{access: Read})
	}
	// tmux and xterm start utempter to list a terminal as a login, and ignore its failure.
	if p.Names[0] != "utempter" && gainsPrivileges(k.tid, cmp.Or(binary, e.path)) {
		t.disturb(p.Names[0] + " runs with privileges of its own, as sudo does")
	}

	if k.process.viaEnv {
		started := &t.programs[k.process.current]
		started.Names = slices.Concat(started.Names, p.Names)
		k.process.viaEnv = false
		return
	}
	t.addProgram(k.process, p)
	k.process.scripts, k.process.viaEnv = scripts, viaEnv
}

func (t *Tracer) addProgram(process *process, p Program) {
	p.Process, p.Parent, p.Start = process.number, process.current, time.Since(t.began)
	process.current = len(t.programs)
	process.programs = append(process.programs, process.current)
	t.programs = append(t.programs, p)
}

// opened notes a program's script, if that is the file which a task opens to read.
func (t *Tracer) opened(k *task, path string) {
	if k.exec != nil && k.exec.path == path && isBareScript(path) {
		t.addBareScript(k)
	}
	path = sourceOf(path)
	if !slices.Contains(k.process.scripts, path) || !StampOf(path).IsRegular() || unix.Access(path, unix.R_OK) != nil {
		return
	}
	k.process.scripts = nil
	p := &t.programs[k.process.current]
	p.Script = path
	p.Names = append(slices.Clip(p.Names), filepath.Base(path))
}

// addBareScript logs a script that the kernel refused for having no #! line. Bash then runs it without executing anything.
func (t *Tracer) addBareScript(k *task) {
	e, c := k.exec, call{Tracer: t, task: k}
	k.exec = nil
	shell, _ := os.Readlink(procPath(k.tid, "exe"))
	p := Program{Path: e.path, Names: append(e.names, filepath.Base(shell))}
	p.Cwd, _ = os.Readlink(procPath(k.tid, "cwd"))
	for i := range uint64(max(e.argc, 1)) {
		p.Argv = append(p.Argv, c.text(c.word(e.argv+8*i)))
	}
	t.addProgram(k.process, p)
	k.process.scripts = []string{e.path}
}

// isBareScript reports whether path is an executable file that is neither a binary nor starts with #!.
func isBareScript(path string) bool {
	if !StampOf(path).IsRegular() || unix.Access(path, unix.X_OK) != nil {
		return false
	}
	head := headOf(path, 80)
	return head != nil && !strings.HasPrefix(string(head), "#!") && !slices.Contains(head, 0)
}

// gainsPrivileges reports whether executing a file would, untraced, have given the task another user, group or capability.
func gainsPrivileges(tid int, path string) bool {
	var file, owner unix.Stat_t
	if unix.Stat(path, &file) != nil || unix.Stat(procPath(tid, ""), &owner) != nil {
		return false
	}
	_, err := unix.Getxattr(path, "security.capability", nil)
	return file.Mode&unix.S_ISUID != 0 && file.Uid != owner.Uid ||
		file.Mode&unix.S_ISGID != 0 && file.Gid != owner.Gid ||
		err == nil && owner.Uid != 0
}

// inFolder returns path as seen from dir. It is not cleaned, since ".." after a symlink is the kernel's to resolve.
func inFolder(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}
