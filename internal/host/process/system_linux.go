package process

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const rssUnit = 1024 // the bytes in a unit of Rusage.Maxrss

func sysProcAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func pipe(fds *[2]int) error { return syscall.Pipe2(fds[:], syscall.O_CLOEXEC) }

// subreaper is the family of a process that adopts every orphan below it, and so has nothing to remember.
type subreaper struct{}

// nativeFamily returns a subreaper, unless the call for that is missing, as it is under qemu-user.
func nativeFamily() family {
	var isSet int32
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_GET_CHILD_SUBREAPER, uintptr(unsafe.Pointer(&isSet)), 0); errno != 0 {
		return newSessions()
	}
	return subreaper{}
}

func (subreaper) adopt() error          { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
func (subreaper) started(int, []string) {}
func (subreaper) forget()               {}
func (subreaper) orphanParent() int     { return os.Getpid() }

// peekExitedChild describes a child that has exited, if there is one, without waiting and without collecting it.
func peekExitedChild() (info unix.Siginfo, err error) {
	err = unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil)
	return info, err
}

func (subreaper) mayHaveChildren() bool {
	_, err := peekExitedChild()
	return !errors.Is(err, syscall.ECHILD)
}

// hasZombie reports whether an orphan has exited and must be reaped. It sees only the first
// exited child. If Run or Start will collect that one, any other is seen by a later call.
func (subreaper) hasZombie() bool {
	info, err := peekExitedChild()
	if err != nil || info.Signo == 0 {
		return false
	}
	// si_pid is the first field after three ints, aligned for a pointer.
	pid := (*struct {
		_   [3]int32
		_   [0]uintptr
		pid int32
	})(unsafe.Pointer(&info)).pid
	children.Lock()
	defer children.Unlock()
	return !isAwaited(int(pid))
}

// The positions of fields in /proc/<pid>/stat, counted from the one after the name. See proc_pid_stat(5).
const (
	statState     = 0
	statParent    = 1
	statSession   = 3
	statThreads   = 17
	statStartTime = 19
)

// Inspect returns the process with that pid, and reports whether there is one.
func Inspect(pid int) (Info, bool) {
	dir := "/proc/" + strconv.Itoa(pid)
	stat, err := os.ReadFile(dir + "/stat")
	// The name, in brackets, may hold anything, so the fields are counted from its end.
	nameEnd := bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[nameEnd+1:]))
	if err != nil || len(fields) <= statStartTime {
		return Info{}, false
	}
	// A process whose main thread has exited shows as a zombie while its other threads still run.
	info := Info{PID: pid, zombie: fields[statState] == "Z" && fields[statThreads] == "1"}
	info.Parent, _ = strconv.Atoi(fields[statParent])
	info.Session, _ = strconv.Atoi(fields[statSession])
	info.Start, _ = strconv.ParseUint(fields[statStartTime], 10, 64)
	cmdline, _ := os.ReadFile(dir + "/cmdline")
	info.Command = strings.TrimSpace(strings.ReplaceAll(string(cmdline), "\x00", " "))
	if info.Command == "" {
		info.Command = string(stat[bytes.IndexByte(stat, '(')+1 : nameEnd])
	}
	return info, true
}

func (subreaper) below(root int) []Info {
	childrenOf := listedChildren
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		childrenOf = scannedChildren()
	}
	return walk(root, childrenOf)
}

// walk lists the descendants of root, parents first. A process that dies meanwhile hands its children
// to root, after root's were read. So those are read again, even if there seemed to be none, until that finds no more.
func walk(root int, childrenOf func(int) []int) (all []Info) {
	const maxWalks = 4
	seen := map[int]bool{}
	for n := range maxWalks {
		before := len(seen)
		for queue := []int{root}; len(queue) > 0; queue = queue[1:] {
			for _, pid := range childrenOf(queue[0]) {
				if seen[pid] {
					continue
				}
				seen[pid] = true
				if info, found := Inspect(pid); found {
					all = append(all, info)
					queue = append(queue, pid)
				}
			}
		}
		if n > 0 && len(seen) == before {
			break
		}
	}
	return all
}

// listedChildren returns the children that the kernel lists for the threads of parent.
func listedChildren(parent int) (pids []int) {
	dir := "/proc/" + strconv.Itoa(parent) + "/task/"
	threads, _ := os.ReadDir(dir)
	for _, thread := range threads {
		list, _ := os.ReadFile(dir + thread.Name() + "/children")
		for field := range strings.FieldsSeq(string(list)) {
			if pid, err := strconv.Atoi(field); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// scannedChildren reads all of /proc, and returns a stand-in for listedChildren.
// It is for kernels that were built without the children files.
func scannedChildren() func(int) []int {
	byParent := map[int][]int{}
	for _, info := range processTable() {
		byParent[info.Parent] = append(byParent[info.Parent], info.PID)
	}
	return func(parent int) []int { return byParent[parent] }
}

// processTable returns all processes.
func processTable() (all []Info) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if info, found := Inspect(pid); found {
				all = append(all, info)
			}
		}
	}
	return all
}

// argumentsOf returns what a process was started with, or nothing if that is not shown to us.
func argumentsOf(pid int) (argv, env []string) {
	words := func(name string) []string {
		data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
		return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
	}
	return words("cmdline"), words("environ")
}

func (subreaper) isBusy(i Info) bool {
	dir := "/proc/" + strconv.Itoa(i.PID) + "/task/"
	threads, _ := os.ReadDir(dir)
	return slices.ContainsFunc(threads, func(thread os.DirEntry) bool {
		stat, _ := os.ReadFile(dir + thread.Name() + "/stat")
		state := stat[bytes.LastIndexByte(stat, ')')+1:]
		return bytes.HasPrefix(state, []byte(" R")) || bytes.HasPrefix(state, []byte(" D"))
	})
}

// peakMemory returns the most bytes that a process has had resident, or 0 if it is gone.
func peakMemory(pid int) int64 {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	_, rest, _ := strings.Cut(string(status), "\nVmHWM:")
	number, _, _ := strings.Cut(rest, "kB")
	size, _ := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	return size * 1024
}
