package process

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const (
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

func nativeFamily() family { return newSessions() }

func infoFromKinfo(p *unix.KinfoProc) Info {
	session, err := unix.Getsid(int(p.Proc.P_pid))
	if err != nil { // A zombie has none.
		session = int(p.Eproc.Pgid)
	}
	return Info{
		PID:     int(p.Proc.P_pid),
		Start:   uint64(p.Proc.P_starttime.Nano()),
		Command: unix.ByteSliceToString(p.Proc.P_comm[:]),
		Parent:  int(p.Eproc.Ppid),
		Session: session,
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

// processTable returns all processes.
func processTable() []Info {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	all := make([]Info, len(table))
	for i := range table {
		all[i] = infoFromKinfo(&table[i])
	}
	return all
}

// argumentsOf returns what a process was started with, or nothing if that is not shown to us.
func argumentsOf(pid int) (argv, env []string) {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	return parseProcArgs(data)
}

// peakMemory returns 0, since sysctl does not tell another process's peak.
func peakMemory(int) int64 { return 0 }
