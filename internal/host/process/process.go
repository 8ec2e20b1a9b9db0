// Package process starts, watches and ends processes. A worker starts all of its processes here.
//
// [Run] runs a program to its end and copies its output. [Start] runs one in the
// background. Each program leads a session of its own, so it has no controlling
// terminal, and a Ctrl-C reaches it only through journey.
//
// A worker calls [Adopt], which makes it the parent of every orphan below it, and
// serves one row at a time. So all of its [Descendants], however they detached,
// belong to that row, and [EndAll] cleans up after the row. To end a process is to
// send SIGTERM, and SIGKILL two seconds later.
//
// After [Trace], programs start under a tracer, whose threads collect their exits.
//
// macOS cannot adopt orphans. There they are found by their session or their environment.
package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/journey/journey/internal/host/trace"
)

// ErrNotFound means that a program is missing or cannot be run.
var ErrNotFound = errors.New("program not found")

// Spec is a process to start. Argv[0] is looked up on Env's PATH. A nil file is /dev/null.
type Spec struct {
	Argv, Env             []string
	Dir                   string
	Stdin, Stdout, Stderr *os.File
	ExtraFiles            []*os.File
	// Terminal, if set, becomes the controlling terminal of the process.
	Terminal *os.File
}

// Exit describes how a process ended.
type Exit struct {
	Code   int   // 128+n for signal n, as in the shell
	MaxRSS int64 // bytes
	// Overtime is how long Run went on reading after the exit.
	Overtime time.Duration
	Killed   bool // by a signal
	// WrittenLater becomes true, for stdout and for stderr, once output comes after Run has returned. It is nil for a stream that had ended.
	WrittenLater [2]*atomic.Bool
}

// Fault returns the signal that ended the process, and reports whether that was a crash of its own.
// A shell passes its program's signal on as an exit code, so Killed need not be set.
func (e Exit) Fault() (syscall.Signal, bool) {
	signal := syscall.Signal(e.Code - 128)
	switch signal {
	case syscall.SIGSEGV, syscall.SIGABRT, syscall.SIGBUS, syscall.SIGILL, syscall.SIGFPE, syscall.SIGTRAP, syscall.SIGSYS:
		return signal, true
	}
	return 0, false
}

// children tracks the processes that this package started. It is global because
// the operating system keeps one list of children for the whole program.
var children struct {
	sync.Mutex
	awaited  map[int]bool // pids that Run or Start will wait for, which the reaper must leave alone
	adopting bool         // Adopt was called
	// orphanFaults holds the signal by which an orphan crashed, by its session.
	orphanFaults map[int]syscall.Signal

	tracer *trace.Tracer             // see Trace
	traced map[int]<-chan trace.Exit // where the exits of awaited pids arrive, if the tracer collects them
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
	if spec.Terminal != nil && !slices.Contains(files, spec.Terminal) { // Only an open terminal can be taken.
		files = append(files, spec.Terminal)
	}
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

// Ended reports whether the process has ended. Unlike a look at Done, it cannot miss an
// exit that somebody has already seen: the pid disappears a moment before Done is closed.
func (p *Process) Ended() bool {
	if errors.Is(syscall.Kill(p.PID, 0), syscall.ESRCH) {
		<-p.done
	}
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Exit waits for the process, and returns how it ended.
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
	terminate(p.family)
	<-p.done
}

// family lists the processes in p's session, and their descendants.
func (p *Process) family() []Info {
	return withDescendants(Descendants(), func(i Info) bool { return i.Session == p.PID })
}

// spawn starts a program with fds as its descriptors 0, 1, 2 and so on. The caller must wait for the pid.
func spawn(spec Spec, fds []uintptr) (int, error) {
	if len(spec.Argv) == 0 {
		return 0, errors.New("there is no program to run: argv is empty")
	}
	path, err := LookPath(spec.Argv[0], spec.Env, spec.Dir)
	noteSearch(spec, path)
	if err != nil {
		return 0, err
	}
	attr := &syscall.ProcAttr{Dir: spec.Dir, Env: spec.Env, Files: fds, Sys: sysProcAttr()}
	if spec.Terminal != nil {
		attr.Sys.Setctty, attr.Sys.Ctty = true, slices.Index(fds, spec.Terminal.Fd())
	}
	children.Lock()
	defer children.Unlock()
	pid, err := forkExec(path, spec.Argv, attr)
	// A script that was only just written may still be open in another thread's fork.
	for try := 0; errors.Is(err, syscall.ETXTBSY) && try < 50; try++ {
		time.Sleep(10 * time.Millisecond)
		pid, err = forkExec(path, spec.Argv, attr)
	}
	if err != nil {
		return 0, startError(spec, err)
	}
	if children.awaited == nil {
		children.awaited = map[int]bool{}
	}
	children.awaited[pid] = true
	system().started(pid, spec.Env)
	return pid, nil
}

// notFoundError is an error that matches ErrNotFound and has a message of its own.
type notFoundError string

func (n notFoundError) Error() string      { return string(n) }
func (notFoundError) Is(target error) bool { return target == ErrNotFound }

// startError explains in plain words why a program did not start.
func startError(spec Spec, err error) error {
	if spec.Dir != "" && !isDir(spec.Dir) {
		return notFoundError(fmt.Sprintf("cannot start %s: its folder %s is not there", spec.Argv[0], spec.Dir))
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return notFoundError(fmt.Sprintf("cannot start %s: it, or the interpreter that it names, is not there", spec.Argv[0]))
	case errors.Is(err, syscall.ENOEXEC):
		return notFoundError(fmt.Sprintf("cannot start %s: %v: it is not a program for %s/%s, or a script with a #! line", spec.Argv[0], err, runtime.GOOS, runtime.GOARCH))
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOTDIR):
		return notFoundError(fmt.Sprintf("cannot start %s: %v", spec.Argv[0], err))
	case errors.Is(err, syscall.EINVAL):
		return fmt.Errorf("cannot start %s: an argument or variable holds a NUL byte", spec.Argv[0])
	}
	return fmt.Errorf("cannot start %s: %w", spec.Argv[0], err)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// wait collects a child's exit. It reports false if options has WNOHANG and the child still runs.
func wait(pid, options int) (Exit, bool) {
	var status syscall.WaitStatus
	var usage syscall.Rusage
	got, err := wait4(pid, &status, options, &usage)
	for errors.Is(err, syscall.EINTR) {
		got, err = wait4(pid, &status, options, &usage)
	}
	if got == 0 && err == nil {
		return Exit{}, false
	}
	children.Lock()
	delete(children.awaited, pid)
	delete(children.traced, pid)
	children.Unlock()
	exit := Exit{Code: status.ExitStatus(), MaxRSS: usage.Maxrss * rssUnit, Killed: status.Signaled()}
	switch {
	case err != nil:
		exit.Code = -1
	case status.Signaled():
		exit.Code = 128 + int(status.Signal())
	}
	return exit, true
}

// LookPath finds a program on env's PATH. A name with a slash is not searched for.
// Relative paths are resolved against dir.
func LookPath(name string, env []string, dir string) (string, error) {
	if strings.Contains(name, "/") {
		return inDir(dir, name), nil
	}
	for _, folder := range searchPath(env) {
		path := inDir(dir, filepath.Join(folder, name))
		if isExecutable(path) {
			return path, nil
		}
	}
	return "", notFoundError(fmt.Sprintf("%s is not on the PATH", name))
}

// inDir resolves path against dir. The result is not cleaned, because ".." after a symlink must mean what it does to the kernel.
func inDir(dir, path string) string {
	if filepath.IsAbs(path) || dir == "" {
		return path
	}
	return dir + "/" + path
}

// searchPath returns the folders of env's PATH.
func searchPath(env []string) (folders []string) {
	for _, entry := range env {
		if value, found := strings.CutPrefix(entry, "PATH="); found {
			folders = filepath.SplitList(value)
		}
	}
	return folders
}

func isExecutable(path string) bool {
	var stat syscall.Stat_t
	if syscall.Stat(path, &stat) != nil {
		return false
	}
	return stat.Mode&syscall.S_IFMT == syscall.S_IFREG && stat.Mode&0o111 != 0
}

// Code returns an exit code as the shell reports it: 128+n for signal n.
func Code(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// ResetPeakMemory frees memory and resets this process's recorded peak. Linux starts a child's
// peak memory at its parent's, so without this a step would be charged for the rows before it.
func ResetPeakMemory() {
	runtime.GC() // A sync.Pool keeps its buffers through one collection.
	debug.FreeOSMemory()
	if file, err := clearRefs(); err == nil { // other systems start a child's peak at zero
		_, _ = file.WriteString("5")
	}
}

// PrepareToResetPeakMemory opens the file that ResetPeakMemory needs, which a process that is not dumpable no longer can.
func PrepareToResetPeakMemory() { _, _ = clearRefs() }

var clearRefs = sync.OnceValues(func() (*os.File, error) { return os.OpenFile("/proc/self/clear_refs", os.O_WRONLY, 0) })
