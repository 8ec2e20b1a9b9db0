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

// spy runs the real program with this process's arguments, environment, files
// and process group, and ends as it ended.
func spy(self, calls string) (int, error) {
	runtime.LockOSThread() // the program is killed when the thread that started it ends
	path := findReal(self)
	file, _ := filepath.EvalSymlinks(path)
	if path == "" {
		file = ""
	}
	call, err := begin(calls, file)
	if err != nil {
		return cannotRun, err
	}
	if path == "" {
		return result.NotFoundCode, errors.Join(errors.New("no real program of this name is on PATH"), call.end(result.NotFoundCode))
	}

	signals := make(chan os.Signal, 64)
	// What the caller ignores stays ignored until the program has inherited that.
	signal.Notify(signals, slices.DeleteFunc(relayed(), ignored)...)
	witness := startWitness(self)
	input := watchStdin(call)
	pid, err := start(self, path, input.fd)
	if err != nil {
		witness.end()
		return cannotRun, errors.Join(err, call.end(cannotRun))
	}
	signal.Notify(signals, relayed()...)
	releaseFiles()
	input.started()
	go relaySignals(signals, pid, witness)

	status, err := await(pid)
	witness.end()
	input.ended()
	if err != nil {
		return cannotRun, err
	}
	if !status.Signaled() {
		return status.ExitStatus(), call.end(status.ExitStatus())
	}
	code := 128 + int(status.Signal())
	err = call.end(code)
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) // ours must not replace the program's
	raise(status.Signal())
	return code, err
}

// findReal gives what the caller's own search of PATH would have found had the stub not been there.
func findReal(self string) string {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	isStubs := func(dir string) bool { return filepath.Base(dir) == binName }
	// A wrapper before the stub has had its turn, and would call the stub again.
	for _, dir := range dirs[slices.IndexFunc(dirs, isStubs)+1:] {
		path, err := filepath.Abs(filepath.Join(dir, filepath.Base(self)))
		if err != nil || isStubs(dir) || sameFile(path, self) {
			continue
		}
		if info, err := os.Stat(path); err == nil && !info.IsDir() && unix.Access(path, unix.X_OK) == nil {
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

func start(self, path string, stdin int) (int, error) {
	argv, env := slices.Clone(os.Args), os.Environ()
	if sameFile(argv[0], self) {
		argv[0] = path
	}
	if shells := os.Getenv("_"); sameFile(shells, self) {
		env[slices.Index(env, "_="+shells)] = "_=" + path
	}
	attr := &syscall.ProcAttr{Env: env, Files: []uintptr{uintptr(stdin), 1, 2}, Sys: diesWithParent()}
	pid, err := syscall.ForkExec(path, argv, attr)
	if errors.Is(err, syscall.ENOEXEC) { // a script with no #! line, which shells and execvp give to sh
		return syscall.ForkExec("/bin/sh", append([]string{"sh", path}, argv[1:]...), attr)
	}
	return pid, err
}

// releaseFiles lets go of what was inherited, but for standard input, so that
// whoever holds the other end sees the program close it.
func releaseFiles() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > 0 && err == nil && flags&unix.FD_CLOEXEC == 0 {
			release(fd)
		}
	}
}

// release closes what fd refers to, and keeps its number from being used again.
func release(fd int) {
	if null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err == nil {
		_ = unix.Dup2(null, fd)
		_ = unix.Close(null)
	}
}

// await waits for the program's end, and stops with it when job control stops it.
func await(pid int) (syscall.WaitStatus, error) {
	for {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil || status.Exited() || status.Signaled():
			return status, err
		case status.Stopped() && status.StopSignal() != syscall.SIGSTOP:
			// Whoever sent SIGSTOP knows the program's own pid, and would continue only that.
			raise(status.StopSignal())
		}
	}
}
