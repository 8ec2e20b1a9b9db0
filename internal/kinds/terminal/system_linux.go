package terminal

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	getTermios = unix.TCGETS
	setTermios = unix.TCSETS
	rssUnit    = 1024
	// lineLimit is the longest line that a terminal in line mode passes on without truncating it.
	lineLimit = 4095
)

// adoptOrphans makes the launcher the parent of the program's orphans. If that fails, the worker adopts them.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// inspectThreads reports whether any thread of a process is running, and whether any is blocked reading tty.
func inspectThreads(pid int, tty string) (busy, reading bool) {
	threads, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/task/*")
	for _, thread := range threads {
		stat, _ := os.ReadFile(thread + "/stat")
		// The state follows the command name, which is in parentheses. R is running, and D is waiting for I/O.
		state := bytes.TrimSpace(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(state) == 0 || state[0] == 'R' || state[0] == 'D' {
			busy = true
			continue
		}
		// This file holds the number of the blocked system call, and then its arguments.
		text, _ := os.ReadFile(thread + "/syscall")
		call := strings.Fields(string(text))
		if len(call) < 2 || call[0] != strconv.Itoa(unix.SYS_READ) {
			continue
		}
		fd, _ := strconv.ParseInt(call[1], 0, 32)
		file, _ := os.Readlink(thread + "/fd/" + strconv.Itoa(int(fd)))
		reading = reading || file == tty || file == "/dev/tty"
	}
	return busy, reading
}
