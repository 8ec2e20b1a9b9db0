package stub

import (
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// action is the kernel's struct sigaction. Its handler comes first, and zero is the default action.
type action [8]uintptr

const ignoreHandler = 1

func sigaction(sig syscall.Signal, set, old *action) {
	const sigsetSize = 8
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), sigsetSize, 0, 0)
}

// raise takes a signal's default action, which Go's own handler would replace with a stack dump or with nothing.
func raise(sig syscall.Signal) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var ours action
	sigaction(sig, &action{}, &ours)
	_ = unix.Tgkill(os.Getpid(), unix.Gettid(), sig)
	sigaction(sig, &ours, nil)
}

func ignored(sig os.Signal) bool {
	var current action
	sigaction(sig.(syscall.Signal), nil, &current)
	return current[0] == ignoreHandler
}

// diesWithParent passes on SIGKILL, which the spy cannot catch.
func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
