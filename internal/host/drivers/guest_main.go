package drivers

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/host/box"
)

// GuestMode is the argument that makes this binary run GuestMain.
const GuestMode = "__guest"

// The subcommands of GuestMode.
const (
	holdVerb    = "hold"    // be a container's first process
	presentVerb = "present" // do nothing, to show that this binary is there
	leaveVerb   = "leave"   // remove what was uploaded to a container that is not ours
)

// stopSignalFlag may precede the command of holdVerb. It names the signal with which the engine stops the container.
const stopSignalFlag = "--stop-signal="

// workerFlag may stand in place of the command of holdVerb. The container's first start then runs a worker.
const workerFlag = "--worker"

// stopGrace is how long a container's own command may take to end. The engine waits for longer.
const stopGrace = 5 * time.Second

// GuestMain runs `journey __guest` and returns its exit code. It does the
// chores in a container, whose image may have no shell or other tools.
func GuestMain(args []string) int {
	verb := ""
	if len(args) > 0 {
		verb = args[0]
	}
	var err error
	switch verb {
	case holdVerb:
		return hold(args[1:])
	case leaveVerb:
		err = leave()
	case presentVerb:
	default:
		err = fmt.Errorf("%s has no verb %q", GuestMode, verb)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "journey:", err)
		return 1
	}
	return 0
}

// hold is a container's first process. It runs the image's command, keeps the container
// up whether or not that ends, reaps orphans, and passes on the signal to stop.
// If it runs a worker instead, it ends with that worker, and returns its exit code.
func hold(argv []string) int {
	stop := make(chan os.Signal, 1)
	if len(argv) > 0 && strings.HasPrefix(argv[0], stopSignalFlag) {
		signal.Notify(stop, parseSignal(strings.TrimPrefix(argv[0], stopSignalFlag)))
		argv = argv[1:]
	}
	childExited := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT)
	signal.Notify(childExited, syscall.SIGCHLD)
	var commandPID int // 0 once it has ended
	runsWorker := false
	if !slices.Equal(argv, []string{workerFlag}) {
		commandPID = startCommand(argv)
	} else if runsWorker = isFirstStart(); runsWorker {
		if commandPID = startWorker(); commandPID == 0 {
			return 1
		}
	}
	var deadline <-chan time.Time // nil until a signal to stop has come
	for deadline == nil || commandPID != 0 {
		select {
		case received := <-stop:
			deadline = time.After(stopGrace)
			if commandPID != 0 {
				_ = syscall.Kill(-commandPID, received.(syscall.Signal)) // it may just have ended
			}
		case <-deadline:
			return 0
		case <-childExited:
			for {
				var status syscall.WaitStatus
				pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
				if pid <= 0 {
					break
				}
				if pid == commandPID && runsWorker {
					return exitCode(status)
				}
				if pid == commandPID {
					commandPID = 0
				}
			}
		}
	}
	return 0
}

// exitCode returns a process's exit code as a shell gives it.
func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// isFirstStart reports whether this is the container's first start, and records that it has had one.
func isFirstStart() bool {
	return !errors.Is(os.Mkdir(filepath.Join(containerDir, ".started"), 0o755), fs.ErrExist)
}

// parseSignal reads a signal as an image's STOPSIGNAL gives it: 3, QUIT, SIGQUIT or SIGRTMIN+3.
// For any other text it returns SIGTERM.
func parseSignal(text string) syscall.Signal {
	name := strings.TrimPrefix(strings.ToUpper(text), "SIG")
	// The real-time signals are counted from either end of their range on Linux.
	for prefix, base := range map[string]int{"": 0, "RTMIN": 34, "RTMAX": 64} {
		rest, found := strings.CutPrefix(name, prefix)
		if offset, err := strconv.Atoi(cmp.Or(rest, "0")); found && err == nil {
			return syscall.Signal(base + offset)
		}
	}
	return cmp.Or(unix.SignalNum("SIG"+name), syscall.SIGTERM)
}

// startCommand starts argv, if there is one, as startChild does.
func startCommand(argv []string) int {
	if len(argv) == 0 {
		return 0
	}
	return startChild(exec.Command(argv[0], argv[1:]...), os.Stdout)
}

// startWorker starts a worker on the container's own streams, as startChild does.
func startWorker() int {
	// Programs in a container may log to /proc/1/fd/1. That must not reach the worker's replies, so it becomes our stderr.
	fd, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_DUPFD_CLOEXEC, 0)
	if err = cmp.Or(err, unix.Dup2(unix.Stderr, unix.Stdout)); err != nil {
		fmt.Fprintln(os.Stderr, "journey:", err)
		return 0
	}
	replies := os.NewFile(uintptr(fd), "replies")
	defer replies.Close()
	cmd := exec.Command(os.Args[0], WorkerMode)
	cmd.Env = append(os.Environ(), boxesVariable(containerDir))
	cmd.Stdin = os.Stdin
	return startChild(cmd, replies)
}

// startChild starts cmd in a process group of its own, and returns its pid, or 0. A failure goes to the container's log.
func startChild(cmd *exec.Cmd, stdout *os.File) int {
	cmd.Stdout, cmd.Stderr = stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		fmt.Fprintln(os.Stderr, "journey:", err)
		return 0
	}
	return cmd.Process.Pid
}

// leave removes the folder that this binary is in, if that is one which Attach named.
func leave() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir := filepath.Dir(self)
	if filepath.Dir(dir) != "/" || !strings.HasPrefix(dir, containerDir+"-") {
		return fmt.Errorf("%s is not an attachment's folder", dir)
	}
	return box.RemoveAll(dir)
}
