package process

import (
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// CalmMonitor keeps the Go runtime's monitor thread (sysmon) at its slowest pace until stop is called.
// Only a main package may call it: it changes GOMAXPROCS, which belongs to the whole program.
// It only saves processor time, and nothing depends on it.
//
// While every goroutine is blocked, the monitor sleeps. The next system call
// wakes it, and it then polls every 20 µs. A program that runs many short-lived
// children goes through this for each child, which cost a fifth of our own
// processor time. While any scheduler slot (P) looks busy, the monitor stays
// awake and backs off to one poll in 10 ms.
//
// So CalmMonitor adds one slot and occupies it with a goroutine that sleeps in a
// raw system call. The scheduler is not told of a raw call and counts the slot as
// busy, although it uses no processor time.
func CalmMonitor() (stop func()) {
	var stopped atomic.Bool
	before := runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	go func() {
		for !stopped.Load() {
			rawSleep()
		}
	}()
	return func() {
		stopped.Store(true)
		runtime.GOMAXPROCS(before)
	}
}

// rawSleep sleeps without telling the scheduler. The garbage collector must still be able
// to stop the goroutine: its signal ends the sleep, and the goroutine then yields in the
// stack check at the start of the next call. Inlining would remove that check.
//
//go:noinline
func rawSleep() {
	pause := syscall.NsecToTimespec(int64(50 * time.Millisecond))
	_, _, _ = syscall.RawSyscall(syscall.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&pause)), 0, 0)
}
