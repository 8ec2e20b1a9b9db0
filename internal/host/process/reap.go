package process

import (
	"context"
	"os"
	"slices"
	"syscall"
	"time"
)

const (
	// reapInterval is how long an orphan may stay a zombie, which `kill -0` takes for alive.
	reapInterval = 25 * time.Millisecond
	// ticksPerRecord is the number of those intervals between two listings of the descendants.
	ticksPerRecord = 10
)

// Adopt makes this process the parent of its descendants' orphans. Until ctx
// ends it reaps them, and calls record whenever its descendants have changed.
func Adopt(ctx context.Context, record func([]Info)) error {
	if err := system().adopt(); err != nil {
		return err
	}
	children.Lock()
	children.adopting, children.orphanFaults = true, map[int]syscall.Signal{}
	children.Unlock()
	go reapAndRecord(ctx, record)
	return nil
}

// Track tells of a child that os/exec has started with env, so that its orphans are found without a subreaper too.
// Call it before waiting for the child.
func Track(pid int, env []string) { system().started(pid, env) }

func reapAndRecord(ctx context.Context, record func([]Info)) {
	ticker := time.NewTicker(reapInterval)
	defer ticker.Stop()
	var last []Info
	for tick := 1; ; tick++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if system().hasZombie() {
			reap(orphansOnly)
		}
		if tick%ticksPerRecord != 0 {
			continue
		}
		if now := Descendants(); !slices.EqualFunc(now, last, Info.same) {
			record(now)
			last = now
		}
	}
}

// reapIfAdopting reaps dead orphans, if Adopt was called.
func reapIfAdopting() {
	children.Lock()
	adopting := children.adopting
	children.Unlock()
	if adopting {
		reap(orphansOnly)
	}
}

// reapScope is the set of dead children that reap collects.
type reapScope int

const (
	// orphansOnly leaves children in our own session. os/exec started those, and waits for them.
	orphansOnly reapScope = iota
	allChildren
)

// reap collects the dead children in scope, except those that Run or Start waits for.
func reap(scope reapScope) {
	self, _ := Inspect(os.Getpid())
	all := system().below(self.PID)
	children.Lock()
	defer children.Unlock()
	for _, i := range all {
		deadChild := i.zombie && i.Parent == self.PID
		inScope := scope == allChildren || i.Session != self.Session
		if deadChild && inScope && !isAwaited(i.PID) {
			var status syscall.WaitStatus
			_, _ = syscall.Wait4(i.PID, &status, syscall.WNOHANG, nil)
			if signal, crashed := (Exit{Code: 128 + int(status.Signal())}).Fault(); crashed && children.adopting {
				children.orphanFaults[i.Session] = signal
			}
		}
	}
}

// TakeOrphanFault returns the signal by which a process in p's session has crashed after its parent had ended,
// and reports whether one has since the last call.
func (p *Process) TakeOrphanFault() (syscall.Signal, bool) {
	children.Lock()
	defer children.Unlock()
	signal, crashed := children.orphanFaults[p.PID]
	delete(children.orphanFaults, p.PID)
	return signal, crashed
}
