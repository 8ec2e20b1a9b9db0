//go:build linux && (amd64 || arm64)

package trace

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/platform"
)

// The launcher and Start talk over a socket. The launcher sends the id of its thread. Once that
// is traced, Start sends the program and closes its half. The launcher then sends an errno, or
// else the socket closes because the program has taken its place. The program's environment
// goes this way too, so that it cannot affect the launcher's Go runtime.

// Launch is the main function of the launcher. args holds the number of the socket's descriptor.
// It returns only if the program could not be started.
func Launch(args []string) int {
	const failed = 127
	fd, err := strconv.Atoi(strings.Join(args, " "))
	if err != nil {
		return failed
	}
	runtime.LockOSThread() // Both ptrace and the filter belong to one thread.
	syscall.CloseOnExec(fd)
	socket := os.NewFile(uintptr(fd), "tracer")
	if binary.Write(socket, binary.NativeEndian, int32(unix.Gettid())) != nil {
		return failed
	}
	errno, ok := errors.AsType[syscall.Errno](become(socket))
	if !ok {
		errno = syscall.EPROTO
	}
	_ = binary.Write(socket, binary.NativeEndian, int32(errno)) // Nobody else can be told.
	return failed
}

// become reads a program from the socket, installs the filter, and executes the program.
func become(socket io.Reader) error {
	request, err := io.ReadAll(socket)
	if err != nil {
		return err
	}
	onlyPrograms, command, _ := strings.Cut(string(request), "\x00")
	fields := strings.Split(command, "\x00")
	argc, err := strconv.Atoi(fields[0])
	if err != nil || argc < 0 || argc > len(fields)-2 {
		return syscall.EPROTO
	}
	if err := installFilter(onlyPrograms == "true"); err != nil {
		return err
	}
	return syscall.Exec(fields[1], fields[2:2+argc], fields[2+argc:])
}

// Start is syscall.ForkExec for a traced program. The program's exit arrives on the
// channel, and the caller must not wait for the pid. This process may have no untraced
// children meanwhile, since the tree's thread could collect them.
func (t *Tracer) Start(path string, argv []string, attr *syscall.ProcAttr) (pid int, exited <-chan Exit, err error) {
	fields := slices.Concat([]string{strconv.FormatBool(t.OnlyPrograms), strconv.Itoa(len(argv)), path}, argv, attr.Env)
	if slices.ContainsFunc(fields, func(field string) bool { return strings.Contains(field, "\x00") }) {
		return 0, nil, syscall.EINVAL
	}
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, nil, err
	}
	socket := os.NewFile(uintptr(pair[0]), "launcher")
	defer socket.Close()

	attached := make(chan error)
	exit := make(chan Exit, 1)
	goOnOwnThread(func() {
		var err error
		pid, err = t.startLauncher(*attr, socket, pair[1])
		attached <- err
		if err == nil {
			t.follow(pid, exit)
		}
	})
	if err := <-attached; err != nil {
		return 0, nil, err
	}
	// If the launcher was killed meanwhile these fail, and its exit tells the caller.
	_, _ = io.WriteString(socket, strings.Join(fields, "\x00"))
	_ = syscall.Shutdown(pair[0], syscall.SHUT_WR)
	var errno int32
	if binary.Read(socket, binary.NativeEndian, &errno) == nil {
		<-exit
		return 0, nil, syscall.Errno(errno)
	}
	return pid, exit, nil
}

// goOnOwnThread runs do on a thread that nothing else uses meanwhile. That is never the main
// thread, whose waits would also collect the orphans of every other tree.
func goOnOwnThread(do func()) {
	settled := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if unix.Gettid() == os.Getpid() {
			goOnOwnThread(do)
			close(settled)
			return
		}
		close(settled)
		do()
	}()
	<-settled
}

// startLauncher starts a launcher with the descriptor theirs, which it closes, and attaches the calling thread to it.
func (t *Tracer) startLauncher(attr syscall.ProcAttr, socket io.Reader, theirs int) (pid int, err error) {
	argv := []string{t.self, LaunchMode, strconv.Itoa(len(attr.Files))}
	attr.Files = append(slices.Clip(attr.Files), uintptr(theirs))
	attr.Env = []string{"GOMAXPROCS=1"}
	pid, err = syscall.ForkExec(t.self, argv, &attr)
	syscall.Close(theirs)
	if err != nil {
		return 0, err
	}
	var tid int32
	err = binary.Read(socket, binary.NativeEndian, &tid)
	if err == nil {
		err = ptrace(unix.PTRACE_SEIZE, int(tid), traceOptions)
	}
	if err != nil {
		_ = syscall.Kill(pid, syscall.SIGKILL) // It is our child, and not yet collected.
		_, _ = syscall.Wait4(pid, nil, 0, nil)
		// The cause is not wrapped, or it would be taken for the program's own failure to start.
		return 0, errors.New("ptrace is not allowed here: " + err.Error())
	}
	return pid, nil
}

// Probe returns an error that says why programs cannot be traced here, or nil if they can.
// self is the path of this executable. This process may have no children meanwhile.
func Probe(self string) error {
	if !platform.Current().Tracing {
		return errors.New("processes cannot be traced on this system")
	}
	// A folder cannot be executed, but the attempt goes through all the stages.
	t := New(self, "/proc")
	_, _, err := t.Start("/", nil, &syscall.ProcAttr{Files: []uintptr{0, 1, 2}})
	log := t.Log()
	switch {
	case log.Partial != "":
		return errors.New(log.Partial)
	case len(log.Files) == 0:
		return fmt.Errorf("processes cannot be traced: %w", err)
	}
	return nil
}
