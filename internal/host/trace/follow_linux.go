//go:build linux && (amd64 || arm64)

package trace

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// traceOptions attach every new process and thread. A process whose tracer is gone could
// no longer open a file, so it is killed.
const traceOptions = unix.PTRACE_O_TRACESECCOMP | unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_EXITKILL |
	unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE

// task is a traced thread.
type task struct {
	tid     int
	process *process
	exec    *execCall // its last attempt to execute a file
}

// process is what the threads of one process share.
type process struct {
	pid      int
	number   int      // Program.Process
	current  int      // the index of the program that it runs, which it may have inherited; -1 in the launcher
	programs []int    // the indexes of those that it executed itself
	scripts  []string // the first of these files to be opened is the current program's script
	viaEnv   bool     // it is env, started by a #! line, so its next program is that script's interpreter
}

func ptrace(request, tid int, data uintptr) error {
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_PTRACE, uintptr(request), uintptr(tid), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// follow serves the calling thread's tracees until none is left, and sends the exit of root.
func (t *Tracer) follow(root int, exited chan<- Exit) {
	for {
		var exit Exit
		tid, err := syscall.Wait4(-1, &exit.Status, unix.WALL|unix.WNOTHREAD, &exit.Usage)
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if err != nil {
			return
		}
		t.mu.Lock()
		if exit.Status.Stopped() {
			request, signal := t.stopped(tid, exit.Status)
			_ = ptrace(request, tid, uintptr(signal)) // It fails if the task was killed, which the next wait tells.
		} else {
			t.exited(tid, exit.Status)
		}
		t.mu.Unlock()
		if tid == root && !exit.Status.Stopped() {
			exited <- exit
			root = 0 // The pid may be used again.
		}
	}
}

// stopped logs why a task has stopped, and returns how to let it go on.
func (t *Tracer) stopped(tid int, status syscall.WaitStatus) (request int, signal syscall.Signal) {
	k := t.task(tid)
	switch event := int(status >> 16); {
	case event == 0:
		return unix.PTRACE_CONT, status.StopSignal()
	case event == unix.PTRACE_EVENT_STOP && status.StopSignal() != syscall.SIGTRAP:
		return unix.PTRACE_LISTEN, 0 // Job control stopped it, and it stays so until SIGCONT.
	case k == nil:
		t.miss("/proc does not show the processes")
	case event == unix.PTRACE_EVENT_SECCOMP:
		t.enterCall(k)
	case event == unix.PTRACE_EVENT_EXEC:
		t.executed(k)
	case event != unix.PTRACE_EVENT_STOP:
		// The new task is looked up now, while its parent is certain to be there.
		if child, err := unix.PtraceGetEventMsg(tid); err == nil {
			t.task(int(child))
		}
	}
	return unix.PTRACE_CONT, 0
}

// task returns the task with that id, and adds it if it is new. It returns nil for one that is no longer traced.
func (t *Tracer) task(tid int) *task {
	if k := t.tasks[tid]; k != nil {
		return k
	}
	status, _ := os.ReadFile(procPath(tid, "status")) // Without it, every field is 0.
	field := func(name string) int {
		_, rest, _ := strings.Cut(string(status), "\n"+name+":\t")
		text, _, _ := strings.Cut(rest, "\n")
		number, _ := strconv.Atoi(text)
		return number
	}
	if field("TracerPid") == 0 {
		return nil
	}
	k := &task{tid: tid}
	if leader := t.tasks[field("Tgid")]; leader != nil {
		k.process = leader.process
	} else {
		t.processes++
		k.process = &process{pid: field("Tgid"), number: t.processes, current: -1}
		if parent := t.tasks[field("PPid")]; parent != nil {
			k.process.current = parent.process.current
		}
	}
	t.tasks[tid] = k
	return k
}

// exited forgets a task. A process's first thread is the last to be reported, with the status of the whole.
func (t *Tracer) exited(tid int, status syscall.WaitStatus) {
	k := t.tasks[tid]
	delete(t.tasks, tid)
	if k == nil || k.process.pid != tid {
		return
	}
	code := status.ExitStatus()
	if status.Signaled() {
		code = 128 + int(status.Signal())
	}
	for _, index := range k.process.programs {
		p := &t.programs[index]
		p.Exited, p.Code, p.End = true, code, time.Since(t.began)
	}
}

func procPath(tid int, name string) string { return "/proc/" + strconv.Itoa(tid) + "/" + name }

// miss notes the first reason why a file may be missing from the log.
func (t *Tracer) miss(why string) {
	if t.partial == "" {
		t.partial = why
	}
}

// disturb notes the first reason why tracing may have changed what a program did.
func (t *Tracer) disturb(why string) {
	if t.disturbed == "" {
		t.disturbed = why
	}
}

// nameOf returns what a message calls the program that a task runs.
func (t *Tracer) nameOf(k *task) string {
	if k.process.current < 0 {
		return "a program"
	}
	return t.programs[k.process.current].Names[0]
}
