package process

import (
	"os"
	"slices"
	"syscall"
	"time"
)

const (
	// termGrace is the time between SIGTERM and SIGKILL.
	termGrace = 2 * time.Second
	// killTimeout is how long a killed process may take to exit, as when it waits on a disk.
	killTimeout = 10 * time.Second
)

// Info identifies one process. The system reuses a pid, but not a pid with the same start time.
type Info struct {
	PID     int    `json:"pid"`
	Start   uint64 `json:"start"`
	Command string `json:"-"`
	Parent  int    `json:"-"`
	Session int    `json:"-"`
	zombie  bool
}

// Alive reports whether this process, and not a later one with its pid, still runs.
func (i Info) Alive() bool {
	now, found := Inspect(i.PID)
	return found && now.Start == i.Start && !now.zombie
}

func (i Info) same(other Info) bool { return i.PID == other.PID && i.Start == other.Start }

// Descendants lists the living processes below this one, parents first.
func Descendants() []Info {
	if !system().mayHaveChildren() {
		return nil
	}
	return withoutZombies(system().below(os.Getpid()))
}

func withoutZombies(all []Info) []Info {
	return slices.DeleteFunc(all, func(i Info) bool { return i.zombie })
}

// withDescendants returns the processes of all that match, and their descendants. all must list parents first.
func withDescendants(all []Info, match func(Info) bool) (picked []Info) {
	isPicked := map[int]bool{}
	for _, i := range all {
		if isPicked[i.Parent] || match(i) {
			isPicked[i.PID] = true
			picked = append(picked, i)
		}
	}
	return picked
}

// startedBy returns the child pid and what it started. earlier lists the descendants from before it began.
// An adopted orphan no longer shows where it came from, so it counts if both it and its session are new.
func startedBy(pid int, earlier []Info) []Info {
	self, _ := Inspect(os.Getpid())
	all := Descendants()
	children.Lock()
	defer children.Unlock()
	return withDescendants(all, func(i Info) bool {
		if i.Session == pid {
			return true
		}
		startedByUs := children.awaited[i.PID] || i.Session == self.Session
		adopted := children.adopting && i.Parent == system().orphanParent() && !startedByUs
		if !adopted {
			return false
		}
		return !slices.ContainsFunc(earlier, func(e Info) bool { return e.same(i) || e.Session == i.Session })
	})
}

// terminate sends SIGTERM, and later SIGKILL, to the processes that find returns. It calls
// find again and again until none is left, and returns those that outlast killTimeout.
func terminate(find func() []Info) []Info {
	var victims []Info
	began := time.Now()
	for pause := 200 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		victims = slices.DeleteFunc(victims, func(i Info) bool { return !i.Alive() })
		for _, found := range find() {
			if !slices.ContainsFunc(victims, found.same) {
				victims = append(victims, found)
				signal(found, syscall.SIGTERM)
				signal(found, syscall.SIGCONT) // a stopped process cannot act on SIGTERM
			}
		}
		waited := time.Since(began)
		if len(victims) == 0 || waited > termGrace+killTimeout {
			reapIfAdopting() // or the next step's `kill -0` would take them for alive
			return victims
		}
		if waited > termGrace {
			for _, victim := range victims {
				signal(victim, syscall.SIGKILL)
			}
		}
		time.Sleep(pause)
	}
}

func signal(i Info, s syscall.Signal) {
	if i.Alive() {
		_ = syscall.Kill(i.PID, s) // terminate sees whether it worked
	}
}

// EndAll ends every process below this one, and returns those that would not die.
func EndAll() (left []Info) {
	// A process that forks and exits can slip past one listing, so go on until no child is left.
	for try := 0; len(left) == 0 && system().mayHaveChildren() && try < 200; try++ {
		left = terminate(Descendants)
		reap(allChildren)
		if _, bySession := system().(*sessions); bySession { // nothing tells that no child is left
			break
		}
		time.Sleep(time.Duration(try) * 100 * time.Microsecond)
	}
	system().forget()
	return left
}
