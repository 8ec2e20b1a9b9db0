package stub

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/platform"
	"github.com/journey/journey/internal/base/result"
)

// spy runs the real program, and records the call.
func spy(self, calls string) (int, error) {
	path := findReal(self)
	resolved := ""
	if path != "" {
		resolved, _ = filepath.EvalSymlinks(path)
	}
	call, err := beginCall(calls, resolved)
	if err != nil {
		return cannotRunCode, err
	}
	if path == "" {
		return result.NotFoundCode, errors.Join(errors.New("no real program of this name is on PATH"), call.end(result.NotFoundCode))
	}
	return Real{Self: self, Path: path, Stdout: 1, Stderr: 2, Input: call, MissesInput: call.missInput, Ended: call.end}.Run()
}

// Real is a program that runs in the place of this process, which watches it.
type Real struct {
	Self, Path     string // this process's binary, and the program's
	Stdout, Stderr uintptr
	Input          io.Writer // gets a copy of what the program reads

	// MissesInput is called before the program starts, if its piped input cannot be copied to Input.
	MissesInput func() error

	Started   func()               // optional
	Signalled func(syscall.Signal) // optional; called for each signal that this process receives
	Ended     func(code int) error
}

// Run runs the program with this process's arguments, environment, files and process group. It returns
// the program's exit code, or dies of the signal that killed the program.
func (r Real) Run() (int, error) {
	runtime.LockOSThread() // the program is killed when the thread that started it ends
	signals := make(chan os.Signal, 64)
	// Signals that the caller ignores must stay ignored until the program has started and inherited that.
	signal.Notify(signals, slices.DeleteFunc(relayedSignals(), isIgnored)...)
	witness := startWitness(r.Self)
	input := watchStdin(r.Input)
	var pid int
	var err error
	if input.missed {
		err = r.MissesInput()
	}
	if err == nil {
		pid, err = r.start(input.fd)
	}
	if err != nil {
		witness.end()
		return cannotRunCode, errors.Join(err, r.Ended(cannotRunCode))
	}
	signal.Notify(signals, relayedSignals()...)
	releaseFiles()
	input.started()
	if r.Started != nil {
		r.Started()
	}
	go relaySignals(signals, pid, witness, r.Signalled)

	status, err := waitForExit(pid)
	witness.end()
	input.ended()
	if err != nil {
		return cannotRunCode, err
	}
	if !status.Signaled() {
		return status.ExitStatus(), r.Ended(status.ExitStatus())
	}
	code := 128 + int(status.Signal())
	err = r.Ended(code)
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) // our core dump must not replace the program's
	raise(status.Signal())
	return code, err
}

// findReal returns the program that the caller would have found on PATH without the stub, or "".
func findReal(self string) string {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	isStubDir := func(dir string) bool { return filepath.Base(dir) == binDirName }
	// Search only after the stubs' folder. A wrapper earlier on PATH has already run, and would call the stub
	// again.
	for _, dir := range dirs[slices.IndexFunc(dirs, isStubDir)+1:] {
		path, err := filepath.Abs(filepath.Join(dir, filepath.Base(self)))
		if err != nil || isStubDir(dir) || sameFile(path, self) {
			continue
		}
		info, err := os.Stat(path)
		if err == nil && !info.IsDir() && unix.Access(path, unix.X_OK) == nil {
			return path
		}
	}
	return ""
}

func sameFile(a, b string) bool {
	a, errA := filepath.EvalSymlinks(a)
	b, errB := filepath.EvalSymlinks(b)
	return errA == nil && errB == nil && a == b
}

// command returns the program's arguments and environment. Where argv[0] or $_ names this process's binary,
// the program sees its own path.
func (r Real) command() (argv, env []string) {
	argv, env = slices.Clone(os.Args), os.Environ()
	if sameFile(argv[0], r.Self) {
		argv[0] = r.Path
	}
	if underscore := os.Getenv("_"); sameFile(underscore, r.Self) {
		env[slices.Index(env, "_="+underscore)] = "_=" + r.Path
	}
	return argv, env
}

// start starts the program and returns its pid.
func (r Real) start(stdin int) (int, error) {
	argv, env := r.command()
	attr := &syscall.ProcAttr{Env: env, Files: []uintptr{uintptr(stdin), r.Stdout, r.Stderr}, Sys: diesWithParent()}
	pid, err := syscall.ForkExec(r.Path, argv, attr)
	if errors.Is(err, syscall.ENOEXEC) { // Like a shell, run a script without a #! line with sh.
		return syscall.ForkExec("/bin/sh", append([]string{"sh", r.Path}, argv[1:]...), attr)
	}
	return pid, err
}

// Exec replaces this process with the program. It returns only if that fails.
func (r Real) Exec() error {
	argv, env := r.command()
	err := syscall.Exec(r.Path, argv, env)
	if errors.Is(err, syscall.ENOEXEC) {
		return syscall.Exec("/bin/sh", append([]string{"sh", r.Path}, argv[1:]...), env)
	}
	return err
}

// releaseFiles closes every inherited file except standard input, so that the other end of a pipe notices when
// the program closes it.
func releaseFiles() {
	for _, fd := range platform.Descriptors() {
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		inherited := err == nil && flags&unix.FD_CLOEXEC == 0
		if inherited && fd > 0 {
			replaceWithNull(fd)
		}
	}
}

// replaceWithNull points fd at /dev/null. That closes its file without freeing the number for reuse.
func replaceWithNull(fd int) {
	if null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err == nil {
		_ = unix.Dup2(null, fd)
		_ = unix.Close(null)
	}
}

// waitForExit waits for the program to end. When job control stops the program, the spy stops too.
func waitForExit(pid int) (syscall.WaitStatus, error) {
	for {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil || status.Exited() || status.Signaled():
			return status, err
		case status.Stopped() && status.StopSignal() != syscall.SIGSTOP:
			// SIGSTOP is excluded: its sender knows the program's own pid, and would not continue the spy.
			raise(status.StopSignal())
		}
	}
}
