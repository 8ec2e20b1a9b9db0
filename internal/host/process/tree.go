package process

import (
	"context"
	"os"
	"slices"
	"syscall"
	"time"
)

const (
	// grace is the time between TERM and KILL.
	grace = 2 * time.Second
	// patience is how long a killed process may take to go, as when it waits on a disk.
	patience = 10 * time.Second
	// reapEvery is how long an orphan stays a zombie, which `kill -0` takes for alive.
	reapEvery = 25 * time.Millisecond
)

// Info names one process. PID and Start together are never used again.
type Info struct {
	PID     int    `json:"pid"`
	Start   uint64 `json:"start"`
	Command string `json:"-"`
	Parent  int    `json:"-"`
	Session int    `json:"-"`
	zombie  bool
}

// Alive says whether that very process still runs.
func (i Info) Alive() bool {
	now, found := Inspect(i.PID)
	return found && now.Start == i.Start && !now.zombie
}

func (i Info) same(other Info) bool { return i.PID == other.PID && i.Start == other.Start }

// Descendants lists the living processes below this one, parents first.
func Descendants() []Info {
	if !hasChildren() {
		return nil
	}
	return living(below(os.Getpid()))
}

func living(all []Info) []Info { return slices.DeleteFunc(all, func(i Info) bool { return i.zombie }) }

// family picks the processes that match, with their descendants. all has parents first.
func family(all []Info, match func(Info) bool) (picked []Info) {
	in := map[int]bool{}
	for _, i := range all {
		if in[i.Parent] || match(i) {
			in[i.PID] = true
			picked = append(picked, i)
		}
	}
	return picked
}

// startedBy lists what the child pid started: its session, and in a worker every
// orphan that is new since earlier and shares no session with an older process.
func startedBy(pid int, earlier []Info) []Info {
	self, _ := Inspect(os.Getpid())
	all := Descendants()
	awaited.Lock()
	defer awaited.Unlock()
	return family(all, func(i Info) bool {
		if i.Session == pid {
			return true
		}
		orphan := awaited.adopting && i.Parent == self.PID && !awaited.pids[i.PID] && i.Session != self.Session
		return orphan && !slices.ContainsFunc(earlier, func(e Info) bool { return e.same(i) || e.Session == i.Session })
	})
}

// end sends TERM, then KILL, to what find lists, until nothing is left. It gives what would not die.
func end(find func() []Info) []Info {
	var victims []Info
	began := time.Now()
	for pause := 200 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		victims = slices.DeleteFunc(victims, func(i Info) bool { return !i.Alive() })
		for _, found := range find() {
			if !slices.ContainsFunc(victims, found.same) {
				victims = append(victims, found)
				signal(found, syscall.SIGTERM)
				signal(found, syscall.SIGCONT)
			}
		}
		waited := time.Since(began)
		if len(victims) == 0 || waited > grace+patience {
			reapAdopted() // or the next step's `kill -0` would take them for alive
			return victims
		}
		if waited > grace {
			for _, victim := range victims {
				signal(victim, syscall.SIGKILL)
			}
		}
		time.Sleep(pause)
	}
}

func signal(i Info, s syscall.Signal) {
	if i.Alive() {
		_ = syscall.Kill(i.PID, s) // end sees whether it worked
	}
}

// EndAll ends every process below this one, and gives those that would not die.
func EndAll() (left []Info) {
	// A process that forks and exits can slip past one listing, so go on until no child is left.
	for try := 0; len(left) == 0 && hasChildren() && try < 200; try++ {
		left = end(Descendants)
		reap(true)
		if !canAdopt {
			break
		}
		time.Sleep(time.Duration(try) * 100 * time.Microsecond)
	}
	awaited.Lock()
	awaited.groups = nil
	awaited.Unlock()
	return left
}

// EndRecorded ends those of the processes that still run, and their descendants.
func EndRecorded(recorded []Info) {
	end(func() (all []Info) {
		for _, i := range recorded {
			if i.Alive() {
				all = append(append(all, i), living(below(i.PID))...)
			}
		}
		return all
	})
}

// Adopt makes this process the parent of its descendants' orphans. Until ctx
// ends it reaps them, and tells record whenever its descendants have changed.
func Adopt(ctx context.Context, record func([]Info)) error {
	if err := becomeSubreaper(); err != nil {
		return err
	}
	awaited.Lock()
	awaited.adopting = true
	awaited.Unlock()
	go func() {
		ticker := time.NewTicker(reapEvery)
		defer ticker.Stop()
		var last []Info
		for tick := 1; ; tick++ {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			if hasZombie() {
				reap(false)
			}
			if tick%10 != 0 {
				continue
			}
			if now := Descendants(); !slices.EqualFunc(now, last, Info.same) {
				record(now)
				last = now
			}
		}
	}()
	return nil
}

func reapAdopted() {
	awaited.Lock()
	adopting := awaited.adopting
	awaited.Unlock()
	if adopting {
		reap(false)
	}
}

// reap collects dead orphans. A child in our own session was started by os/exec, which waits
// for it, so that is left unless everything is being ended.
func reap(everything bool) {
	self, _ := Inspect(os.Getpid())
	all := below(self.PID)
	awaited.Lock()
	defer awaited.Unlock()
	for _, i := range all {
		if i.zombie && i.Parent == self.PID && (everything || i.Session != self.Session) && !awaited.pids[i.PID] {
			_, _ = syscall.Wait4(i.PID, nil, syscall.WNOHANG, nil)
		}
	}
}
