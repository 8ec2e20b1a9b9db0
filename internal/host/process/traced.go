package process

import (
	"path/filepath"
	"strings"
	"syscall"

	"github.com/journey/journey/internal/host/trace"
)

// Trace makes t observe every program that is started from now on. A nil t ends that.
// It may be called only while this process has no children.
func Trace(t *trace.Tracer) {
	children.Lock()
	defer children.Unlock()
	children.tracer = t
}

// forkExec starts a program, under the tracer if there is one. The caller must hold the lock of children.
func forkExec(path string, argv []string, attr *syscall.ProcAttr) (int, error) {
	if children.tracer == nil {
		return syscall.ForkExec(path, argv, attr)
	}
	pid, exited, err := children.tracer.Start(path, argv, attr)
	if err != nil {
		return 0, err
	}
	if children.traced == nil {
		children.traced = map[int]<-chan trace.Exit{}
	}
	children.traced[pid] = exited
	return pid, nil
}

// noteSearch tells the tracer, if there is one, of the paths that are looked at before a program starts.
func noteSearch(spec Spec, found string) {
	children.Lock()
	t := children.tracer
	children.Unlock()
	if t == nil {
		return
	}
	t.Note(spec.Dir, trace.Looked)
	if strings.Contains(spec.Argv[0], "/") {
		return
	}
	for _, folder := range searchPath(spec.Env) {
		path := inDir(spec.Dir, filepath.Join(folder, spec.Argv[0]))
		t.Note(path, trace.Looked)
		if path == found {
			return
		}
	}
}

// wait4 is syscall.Wait4, also for a child whose exit the tracer collects. It returns 0 for a child that still runs.
func wait4(pid int, status *syscall.WaitStatus, options int, usage *syscall.Rusage) (int, error) {
	children.Lock()
	exited := children.traced[pid]
	children.Unlock()
	if exited == nil {
		return syscall.Wait4(pid, status, options, usage)
	}
	if options&syscall.WNOHANG != 0 && len(exited) == 0 {
		return 0, nil
	}
	exit := <-exited
	*status, *usage = exit.Status, exit.Usage
	return pid, nil
}

// isAwaited reports whether someone else will collect a child's exit. The caller must hold the lock of children.
func isAwaited(pid int) bool {
	return children.awaited[pid] || children.tracer != nil && children.tracer.Follows(pid)
}
