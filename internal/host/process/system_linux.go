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

const (
	canAdopt = true
	rssUnit  = 1024
)

func sysProcAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func pipe(fds *[2]int) error { return syscall.Pipe2(fds[:], syscall.O_CLOEXEC) }

func becomeSubreaper() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

func peek() (info unix.Siginfo, err error) {
	err = unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil)
	return info, err
}

func hasChildren() bool {
	_, err := peek()
	return !errors.Is(err, syscall.ECHILD)
}

// hasZombie passes over one whose exit is about to be collected. Any behind it is seen the next time.
func hasZombie() bool {
	info, err := peek()
	if err != nil || info.Signo == 0 {
		return false
	}
	// si_pid is the first field after three ints, aligned for a pointer.
	pid := (*struct {
		_   [3]int32
		_   [0]uintptr
		pid int32
	})(unsafe.Pointer(&info)).pid
	awaited.Lock()
	defer awaited.Unlock()
	return !awaited.pids[int(pid)]
}

// Inspect looks one process up.
func Inspect(pid int) (Info, bool) {
	dir := "/proc/" + strconv.Itoa(pid)
	stat, err := os.ReadFile(dir + "/stat")
	// The name, in brackets, may hold anything, so the fields are counted from its end.
	nameEnd := bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[nameEnd+1:]))
	if err != nil || len(fields) < 20 {
		return Info{}, false
	}
	// A leader that has exited shows as a zombie while its other threads run on.
	info := Info{PID: pid, zombie: fields[0] == "Z" && fields[17] == "1"}
	info.Parent, _ = strconv.Atoi(fields[1])
	info.Session, _ = strconv.Atoi(fields[3])
	info.Start, _ = strconv.ParseUint(fields[19], 10, 64)
	line, _ := os.ReadFile(dir + "/cmdline")
	if info.Command = strings.TrimSpace(strings.ReplaceAll(string(line), "\x00", " ")); info.Command == "" {
		info.Command = string(stat[bytes.IndexByte(stat, '(')+1 : nameEnd])
	}
	return info, true
}

func below(root int) (all []Info) {
	childrenOf := listedChildren
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		childrenOf = scannedChildren()
	}
	for queue := []int{root}; len(queue) > 0; queue = queue[1:] {
		for _, pid := range childrenOf(queue[0]) {
			if info, found := Inspect(pid); found {
				all = append(all, info)
				queue = append(queue, pid)
			}
		}
	}
	return all
}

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

// scannedChildren serves kernels that were built without the children files.
func scannedChildren() func(int) []int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if info, found := Inspect(pid); found {
				children[info.Parent] = append(children[info.Parent], pid)
			}
		}
	}
	return func(parent int) []int { return children[parent] }
}

// Labelled lists the other processes that were started with that entry in their environment.
func Labelled(entry string) (found []Info) {
	all, _ := os.ReadDir("/proc")
	for _, dir := range all {
		pid, err := strconv.Atoi(dir.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		info, alive := Inspect(pid) // first, so that a pid which is used again fails Alive
		environ, _ := os.ReadFile("/proc/" + dir.Name() + "/environ")
		if alive && slices.Contains(strings.Split(string(environ), "\x00"), entry) {
			found = append(found, info)
		}
	}
	return found
}
