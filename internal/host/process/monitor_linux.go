package process

import (
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// CalmMonitor keeps the Go runtime's monitor thread at its slowest pace until it is stopped.
//
// A program that mostly waits for short-lived children goes idle after each,
// and its next system call then restarts the monitor, which polls every 20 µs.
// That was a fifth of our own processor time. The monitor backs off to 10 ms so
// long as one processor looks busy, so this adds one and lets it sleep in a
// system call that the scheduler is not told of. A collection still interrupts it.
func CalmMonitor() (stop func()) {
	var stopped atomic.Bool
	before := runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	go func() {
		for !stopped.Load() {
			doze()
		}
	}()
	return func() {
		stopped.Store(true)
		runtime.GOMAXPROCS(before)
	}
}

// doze must stay a call of its own: its stack check is where a collection, whose signal ends the sleep, stops the loop.
//
//go:noinline
func doze() {
	pause := syscall.NsecToTimespec(int64(50 * time.Millisecond))
	_, _, _ = syscall.RawSyscall(syscall.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&pause)), 0, 0)
}
