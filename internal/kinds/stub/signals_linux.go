package stub

import (
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// kernelSigaction has room for the kernel's struct sigaction. The first word is the handler, and zero means
// the default action.
type kernelSigaction [8]uintptr

// ignoreHandler is SIG_IGN.
const ignoreHandler = 1

func sigaction(sig syscall.Signal, set, old *kernelSigaction) {
	const sigsetSize = 8
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), sigsetSize, 0, 0)
}

// raise sends sig to this process with its default action. Go's own handler would print a stack dump or ignore
// the signal.
func raise(sig syscall.Signal) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var ours kernelSigaction
	sigaction(sig, &kernelSigaction{}, &ours)
	_ = unix.Tgkill(os.Getpid(), unix.Gettid(), sig)
	sigaction(sig, &ours, nil)
}

func isIgnored(sig os.Signal) bool {
	var current kernelSigaction
	sigaction(sig.(syscall.Signal), nil, &current)
	return current[0] == ignoreHandler
}

// diesWithParent returns attributes that kill the program when the spy dies, since a spy cannot catch and
// forward SIGKILL.
func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
