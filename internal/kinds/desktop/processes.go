package desktop

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/host/process"
)

// Process is a process that runs in the box.
type Process struct {
	PID     int    `json:"pid"`
	Start   uint64 `json:"start"` // in clock ticks since boot
	Parent  int    `json:"parent"`
	Name    string `json:"name"`
	Command string `json:"command"`
	Desktop bool   `json:"desktop"` // it is a part of the desktop, or was started by one
}

func (p Process) String() string { return fmt.Sprintf("%d %s", p.PID, p.Command) }

// Processes returns the running processes of the box, oldest first.
func (d *Desktop) Processes() []Process {
	list := []Process{}
	for _, p := range process.Descendants() {
		comm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", p.PID)) // empty if the process has just exited
		name := strings.TrimSuffix(string(comm), "\n")
		list = append(list, Process{
			PID:     p.PID,
			Start:   p.Start,
			Parent:  p.Parent,
			Name:    strings.TrimSpace(wholeName(p.PID, name)),
			Command: p.Command,
			Desktop: d.isDaemon(p.Session),
		})
	}
	slices.SortFunc(list, func(a, b Process) int { return cmp.Or(cmp.Compare(a.Start, b.Start), a.PID-b.PID) })
	return list
}

// wholeName returns the name that the kernel has cut to comm: that of the program, or of the script that it runs.
func wholeName(pid int, comm string) string {
	const maxComm = 15
	if len(comm) < maxComm {
		return comm
	}
	cmdline, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // Both are empty if the process has just exited.
	exe, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	for _, file := range append(strings.Split(string(cmdline), "\x00"), strings.TrimSuffix(exe, " (deleted)")) {
		if name := filepath.Base(file); strings.HasPrefix(name, comm) {
			return name
		}
	}
	return comm
}
