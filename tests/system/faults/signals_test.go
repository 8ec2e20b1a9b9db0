package faults_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/journey/journey/internal/testkit"
)

// phase is a part of a command. It has begun when a file matches one of its cues.
type phase struct {
	name    string
	prepare func(*trial)
	args    []string
	cues    []string
	lasts   time.Duration // about; the signal comes at a random moment of this
}

func phases() []phase {
	cold, matrix := func(*trial) {}, []string{"matrix", "--keep=never", "-j", "2"}
	return []phase{
		{"building", cold, matrix, []string{"marks/staging", "marks/building"}, 30 * time.Millisecond},
		{"snapshotting", cold, matrix, []string{"marks/snapshotting", storeDir + "/tmp/*"}, 15 * time.Millisecond},
		{"forking", (*trial).warm, matrix, []string{"../b/*/project/closed", "marks/recycling"}, 4 * time.Millisecond},
		{"running", (*trial).warm, matrix, []string{"marks/running"}, 30 * time.Millisecond},
		{"capturing", func(t *trial) { t.warm(); t.recaptured = true }, []string{"capture-refresh", "talk"},
			[]string{"marks/talking", "marks/capturing", captureDir + "/.talk*"}, 30 * time.Millisecond},
		{"collecting", (*trial).litter, []string{"gc", "--all"}, []string{storeDir + "/locks/store"}, 8 * time.Millisecond},
	}
}

// litter gives gc enough to do that it can be interrupted.
func (t *trial) litter() {
	t.warm()
	for n := range 300 {
		must(t, os.WriteFile(t.path(fmt.Sprintf("%s/packs/%064x", storeDir, n)), nil, 0o644))
	}
}

type signal struct {
	name    string
	number  syscall.Signal
	workers bool // they get it too, as when a machine runs out of memory
}

func signals() []signal {
	return []signal{
		{"SIGINT", syscall.SIGINT, false},
		{"SIGTERM", syscall.SIGTERM, false},
		{"SIGKILL", syscall.SIGKILL, false},
		{"SIGKILL_all", syscall.SIGKILL, true},
	}
}

// workersOf returns the workers of a process that is stopped, so that their pids cannot pass to others.
func workersOf(pid int) (workers []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(text)) {
			if command, _ := os.ReadFile("/proc/" + child + "/cmdline"); strings.Contains(string(command), "\x00__worker") {
				number, _ := strconv.Atoi(child)
				workers = append(workers, number)
			}
		}
	}
	return workers
}

// ended reports whether a child that has not been waited for is a zombie.
func ended(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return !strings.Contains(string(stat), ") ") || strings.Contains(string(stat), ") Z ")
}

// interrupt sends the signal during the phase, and reports whether it came before the command had finished.
func (t *trial) interrupt(p phase, s signal) (hit bool) {
	p.prepare(t)
	cue := p.cues[t.random.IntN(len(p.cues))]
	delay := time.Duration(t.random.Float64() * t.random.Float64() * t.reach * float64(p.lasts))
	t.Logf("%s %v after %s", s.name, delay, cue)
	run := t.Start(p.args...)
	pid := run.Process.Pid
	// A cue that lasts a moment can be missed, and the signal then comes too late.
	for deadline := time.Now().Add(testkit.Patience); !ended(pid) && time.Now().Before(deadline); time.Sleep(500 * time.Microsecond) {
		if found, _ := filepath.Glob(t.path(cue)); len(found) > 0 {
			break
		}
	}
	time.Sleep(delay)
	if s.workers {
		must(t, syscall.Kill(pid, syscall.SIGSTOP))
		for _, worker := range workersOf(pid) {
			_ = syscall.Kill(worker, s.number) // it may have just ended
		}
	}
	must(t, syscall.Kill(pid, s.number))
	out := run.Wait()
	t.Log(out)
	switch {
	case out.Code == 0:
		return false
	case s.number == syscall.SIGKILL:
		out.Want(-1)
	default:
		out.Want(128 + int(s.number))
		t.WantNothingLeft() // by this run, without the next one's help
	}
	return true
}
