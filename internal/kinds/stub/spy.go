package stub

import (
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/result"
)

// spy runs the real program with this process's arguments, environment, files and process group. It returns
// the program's exit code, or dies of the signal that killed the program.
func spy(self, calls string) (int, error) {
	runtime.LockOSThread() // the program is killed when the thread that started it ends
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

	signals := make(chan os.Signal, 64)
	// Signals that the caller ignores must stay ignored until the program has started and inherited that.
	signal.Notify(signals, slices.DeleteFunc(relayedSignals(), isIgnored)...)
	witness := startWitness(self)
	input := watchStdin(call)
	pid, err := startReal(self, path, input.fd)
	if err != nil {
		witness.end()
		return cannotRunCode, errors.Join(err, call.end(cannotRunCode))
	}
	signal.Notify(signals, relayedSignals()...)
	releaseFiles()
	input.started()
	go relaySignals(signals, pid, witness)

	status, err := waitForExit(pid)
	witness.end()
	input.ended()
	if err != nil {
		return cannotRunCode, err
	}
	if !status.Signaled() {
		return status.ExitStatus(), call.end(status.ExitStatus())
	}
	code := 128 + int(status.Signal())
	err = call.end(code)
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

// startReal starts the program at path and returns its pid. Where argv[0] or $_ names the stub, the program
// sees its own path.
func startReal(self, path string, stdin int) (int, error) {
	argv := slices.Clone(os.Args)
	env := os.Environ()
	if sameFile(argv[0], self) {
		argv[0] = path
	}
	if underscore := os.Getenv("_"); sameFile(underscore, self) {
		env[slices.Index(env, "_="+underscore)] = "_=" + path
	}
	attr := &syscall.ProcAttr{Env: env, Files: []uintptr{uintptr(stdin), 1, 2}, Sys: diesWithParent()}
	pid, err := syscall.ForkExec(path, argv, attr)
	if errors.Is(err, syscall.ENOEXEC) { // Like a shell, run a script without a #! line with sh.
		return syscall.ForkExec("/bin/sh", append([]string{"sh", path}, argv[1:]...), attr)
	}
	return pid, err
}

// releaseFiles closes every inherited file except standard input, so that the other end of a pipe notices when
// the program closes it.
func releaseFiles() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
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
