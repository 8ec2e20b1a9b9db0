package process

import (
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// macOS has no subreaper. An orphan is found by its process group, and one that leaves its group is lost.
const (
	canAdopt    = false
	rssUnit     = 1 // the bytes in a unit of Rusage.Maxrss
	zombieState = 5 // SZOMB
)

func sysProcAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func pipe(fds *[2]int) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := syscall.Pipe(fds[:]); err != nil {
		return err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return nil
}

func becomeSubreaper() error { return nil }

func hasZombie() bool { return false }

func hasChildren() bool {
	children.Lock()
	defer children.Unlock()
	return len(children.groups) > 0
}

func infoFromKinfo(p *unix.KinfoProc) Info {
	return Info{
		PID:     int(p.Proc.P_pid),
		Start:   uint64(p.Proc.P_starttime.Nano()),
		Command: unix.ByteSliceToString(p.Proc.P_comm[:]),
		Parent:  int(p.Eproc.Ppid),
		Session: int(p.Eproc.Pgid),
		zombie:  p.Proc.P_stat == zombieState,
	}
}

// Inspect returns the process with that pid, and reports whether there is one.
func Inspect(pid int) (Info, bool) {
	p, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(p.Proc.P_pid) != pid {
		return Info{}, false
	}
	return infoFromKinfo(p), true
}

// processesBelow returns the descendants of root, zombies included, parents first.
func processesBelow(root int) []Info {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	all := make([]Info, len(table))
	for i := range table {
		all[i] = infoFromKinfo(&table[i])
	}
	slices.SortFunc(all, func(a, b Info) int { return int(int64(a.Start) - int64(b.Start)) })
	var groups []int
	if root == os.Getpid() {
		children.Lock()
		groups = slices.Clone(children.groups)
		children.Unlock()
	}
	return withDescendants(all, func(i Info) bool {
		ourOrphan := i.Parent == 1 && slices.Contains(groups, i.Session)
		return i.Parent == root || ourOrphan
	})
}

// WithEnv finds nothing on macOS, so a sweep ends only the processes that were recorded.
func WithEnv(string) []Info { return nil }

// isBusy reports false, since macOS does not show the state of another process's threads.
func isBusy(Info) bool { return false }
