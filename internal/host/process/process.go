// Package process starts, watches and ends processes. All of a worker's start here.
//
// Each one leads a session of its own, so it has no controlling terminal and a
// Ctrl-C reaches it only through us. A worker calls Adopt and serves one row at
// a time, so that every process below it, however it detached, is that row's.
package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"syscall"
	"time"
)

// ErrNotFound says that a program is missing or cannot be run.
var ErrNotFound = errors.New("program not found")

// Spec is a process to start. Argv[0] is looked up on Env's PATH. A nil file is /dev/null.
type Spec struct {
	Argv, Env             []string
	Dir                   string
	Stdin, Stdout, Stderr *os.File
	ExtraFiles            []*os.File
}

// Exit is how a process ended.
type Exit struct {
	Code   int   // 128+n for signal n, as in the shell
	MaxRSS int64 // bytes
	// Overtime is how long Run went on reading after the exit.
	Overtime time.Duration
	Killed   bool // by a signal
}

// awaited is the children whose exit someone waits for, which the reaper must
// leave alone. It is global because the operating system's list of children is.
var awaited struct {
	sync.Mutex
	pids     map[int]bool
	groups   []int // all that were started, for systems where orphans cannot be adopted
	adopting bool
}

// Process is a running program.
type Process struct {
	PID  int
	done chan struct{}
	exit Exit
}

// Start runs a program in the background.
func Start(spec Spec) (*Process, error) {
	files := append([]*os.File{spec.Stdin, spec.Stdout, spec.Stderr}, spec.ExtraFiles...)
	fds := make([]uintptr, len(files))
	for i, file := range files {
		if file == nil {
			null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
			if err != nil {
				return nil, err
			}
			defer null.Close()
			file = null
		}
		fds[i] = file.Fd()
	}
	pid, err := spawn(spec, fds)
	if err != nil {
		return nil, err
	}
	p := &Process{PID: pid, done: make(chan struct{})}
	go func() {
		p.exit, _ = wait(pid, 0)
		close(p.done)
	}()
	return p, nil
}

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exit waits for the process, and says how it ended.
func (p *Process) Exit() Exit {
	<-p.done
	return p.exit
}

// Signal sends a signal to the process alone.
func (p *Process) Signal(signal syscall.Signal) error {
	select {
	case <-p.done:
		return os.ErrProcessDone
	default:
		return syscall.Kill(p.PID, signal)
	}
}

// End ends the process, its descendants and its session, and waits for them.
func (p *Process) End() {
	end(func() []Info { return family(Descendants(), func(i Info) bool { return i.Session == p.PID }) })
	<-p.done
}

func spawn(spec Spec, fds []uintptr) (int, error) {
	if len(spec.Argv) == 0 {
		return 0, errors.New("there is no program to run: argv is empty")
	}
	path, err := LookPath(spec.Argv[0], spec.Env, spec.Dir)
	if err != nil {
		return 0, err
	}
	attr := &syscall.ProcAttr{Dir: spec.Dir, Env: spec.Env, Files: fds, Sys: sysProcAttr()}
	awaited.Lock()
	defer awaited.Unlock()
	pid, err := syscall.ForkExec(path, spec.Argv, attr)
	// A script that was only just written may still be open in another thread's fork.
	for try := 0; errors.Is(err, syscall.ETXTBSY) && try < 50; try++ {
		time.Sleep(10 * time.Millisecond)
		pid, err = syscall.ForkExec(path, spec.Argv, attr)
	}
	if err != nil {
		return 0, startError(spec, err)
	}
	if awaited.pids == nil {
		awaited.pids = map[int]bool{}
	}
	awaited.pids[pid] = true
	if !canAdopt {
		awaited.groups = append(awaited.groups, pid)
	}
	return pid, nil
}

// notStarted is ErrNotFound with its cause in plain words.
type notStarted string

func (n notStarted) Error() string      { return string(n) }
func (notStarted) Is(target error) bool { return target == ErrNotFound }

func startError(spec Spec, err error) error {
	if info, statErr := os.Stat(spec.Dir); spec.Dir != "" && (statErr != nil || !info.IsDir()) {
		return notStarted(fmt.Sprintf("cannot start %s: its folder %s is not there", spec.Argv[0], spec.Dir))
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return notStarted(fmt.Sprintf("cannot start %s: it, or the interpreter that it names, is not there", spec.Argv[0]))
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOEXEC), errors.Is(err, syscall.ENOTDIR):
		return notStarted(fmt.Sprintf("cannot start %s: %v", spec.Argv[0], err))
	case errors.Is(err, syscall.EINVAL):
		return fmt.Errorf("cannot start %s: an argument or variable holds a NUL byte", spec.Argv[0])
	}
	return fmt.Errorf("cannot start %s: %w", spec.Argv[0], err)
}

// wait collects a child, and reports false when WNOHANG finds it still running.
func wait(pid, options int) (Exit, bool) {
	var status syscall.WaitStatus
	var usage syscall.Rusage
	got, err := syscall.Wait4(pid, &status, options, &usage)
	for errors.Is(err, syscall.EINTR) {
		got, err = syscall.Wait4(pid, &status, options, &usage)
	}
	if got == 0 && err == nil {
		return Exit{}, false
	}
	awaited.Lock()
	delete(awaited.pids, pid)
	awaited.Unlock()
	exit := Exit{Code: status.ExitStatus(), MaxRSS: usage.Maxrss * rssUnit, Killed: status.Signaled()}
	switch {
	case err != nil:
		exit.Code = -1
	case status.Signaled():
		exit.Code = 128 + int(status.Signal())
	}
	return exit, true
}

// LookPath finds a program on env's PATH. A name with a slash is taken as it is, under dir.
func LookPath(name string, env []string, dir string) (string, error) {
	under := func(path string) string {
		if filepath.IsAbs(path) || dir == "" {
			return path
		}
		return dir + "/" + path
	}
	if strings.Contains(name, "/") {
		return under(name), nil
	}
	var search string
	for _, entry := range env {
		if value, found := strings.CutPrefix(entry, "PATH="); found {
			search = value
		}
	}
	for _, folder := range filepath.SplitList(search) {
		path := under(filepath.Join(folder, name))
		var stat syscall.Stat_t
		if syscall.Stat(path, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFREG && stat.Mode&0o111 != 0 {
			return path, nil
		}
	}
	return "", notStarted(fmt.Sprintf("%s is not on the PATH", name))
}

// Code gives an exit code as the shell would.
func Code(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// ForgetPeak shrinks this process. Linux starts a child's peak memory at its
// parent's, so without this a step would be charged for the rows before it.
func ForgetPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // elsewhere a child starts at nothing
}
