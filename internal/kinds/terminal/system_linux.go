package terminal

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/platform"
)

const (
	getTermios = unix.TCGETS
	setTermios = unix.TCSETS
	rssUnit    = 1024
	// lineLimit is the longest line that a terminal in line mode passes on without truncating it.
	lineLimit = 4095
)

// adoptOrphans makes the launcher the parent of the program's orphans. If that fails, the worker adopts them.
func adoptOrphans() {
	if platform.Current().Subreaper {
		_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	}
}

func threadInspector() func(pid int, tty string) threads {
	if !platform.Current().Proc {
		return nil
	}
	return inspectThreads
}

// inspectThreads returns what the threads of a process are doing. tty is the path of its terminal.
func inspectThreads(pid int, tty string) (found threads) {
	dir := "/proc/" + strconv.Itoa(pid) + "/task/"
	entries, _ := os.ReadDir(dir)
	found.busy = len(entries) == 0 // it has just exited
	for _, entry := range entries {
		thread := dir + entry.Name()
		stat, _ := os.ReadFile(thread + "/stat")
		// The state follows the command name, which is in parentheses. R is running, and D is waiting for I/O.
		state := bytes.TrimSpace(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(state) == 0 || state[0] == 'R' || state[0] == 'D' {
			found.busy = true
			continue
		}
		// This file holds the number of the blocked system call, and then its six arguments.
		text, _ := os.ReadFile(thread + "/syscall")
		call := strings.Fields(string(text))
		if len(call) < 7 {
			found.busy = found.busy || slices.Equal(call, []string{"running"})
			found.timed = true
			continue
		}
		const noTimeout = "0x0"
		switch number, _ := strconv.Atoi(call[0]); number {
		case unix.SYS_READ:
			fd, _ := strconv.ParseInt(call[1], 0, 32)
			file, _ := os.Readlink(thread + "/fd/" + strconv.Itoa(int(fd)))
			onTerminal := file == tty || file == "/dev/tty"
			found.reading = found.reading || onTerminal
			found.timed = found.timed || !onTerminal && !strings.HasPrefix(file, "pipe:")
		case unix.SYS_WAIT4, unix.SYS_WAITID:
		case unix.SYS_PSELECT6:
			// A program that watches more than its standard streams may be waiting for the network.
			watched, _ := strconv.ParseInt(call[1], 0, 32)
			found.timed = found.timed || call[5] != noTimeout || watched > 3
		default:
			found.timed = true
		}
	}
	return found
}
