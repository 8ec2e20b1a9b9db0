package drivers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/semaphore"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
)

// tracePrefix begins the name of a file beside the boxes, which says that a run has used a
// driver. It tells a later run that has no use for that driver to sweep it all the same.
const tracePrefix = ".journey-guests-"

// callPatience is how long a sweep waits for the last calls of a run that was killed.
const callPatience = time.Minute

// Set is the drivers of one run. Making it costs nothing until one is asked for.
type Set struct {
	label   func() label
	members map[string]*member
	notice  func(string)
}

// member is one driver of a Set, with the result of its first use.
type member struct {
	driver Driver
	trace  atomic.Pointer[os.File]

	starting *semaphore.Weighted // guards the fields below; waiting for it can be cancelled
	started  bool
	err      error
}

// Open returns the drivers as a project configures them. notice is told what was swept.
func Open(config Config, repoRoot string, notice func(string)) *Set {
	s := &Set{label: sync.OnceValue(ownLabel), notice: notice, members: map[string]*member{}}
	builds := &builds{named: config.Workers, repoRoot: repoRoot}
	for _, e := range table {
		m := &member{starting: semaphore.NewWeighted(1)}
		m.driver = e.open(deps{config: config, builds: builds, label: s.label, trace: m.trace.Load})
		s.members[e.name] = m
	}
	return s
}

// Get returns a driver. The first time, it checks that this machine has the driver,
// which is result.ErrUnavailable if not, and sweeps what dead runs left on it.
func (s *Set) Get(ctx context.Context, name string) (Driver, error) {
	name = Canonical(name)
	m := s.members[name]
	if m == nil {
		return nil, Known(name)
	}
	if !m.starting.TryAcquire(1) && m.starting.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	defer m.starting.Release(1)
	if m.started {
		return m.driver, m.err
	}
	err := m.driver.check(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		err = result.Unavailable(err)
	} else if driver, makesGuests := m.driver.(lister); makesGuests {
		err = s.leaveTrace(name, m)
		s.sweep(ctx, name, driver)
	}
	m.started, m.err = true, err
	return m.driver, err
}

func (s *Set) leaveTrace(name string, m *member) error {
	dir, err := box.Dir()
	if err != nil {
		return err
	}
	trace, err := os.CreateTemp(dir, tracePrefix+name+"-")
	if err != nil {
		return err
	}
	m.trace.Store(trace)
	_, err = trace.WriteString(s.label().String())
	return errors.Join(err, syscall.Flock(int(trace.Fd()), syscall.LOCK_EX))
}

// lister returns the driver of that name if it makes guests, and else nil.
func (s *Set) lister(name string) lister {
	m := s.members[name]
	if m == nil {
		return nil
	}
	driver, _ := m.driver.(lister)
	return driver
}

// awaitCalls says whether the calls that a dead run had begun have ended. They outlive it, holding
// its trace's lock, and a sweep that came before them would miss what they make.
func awaitCalls(ctx context.Context, trace string) bool {
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	lock := flock.New(trace, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, _ := lock.TryRLockContext(ctx, 20*time.Millisecond) // if not, the trace stays for a later run
	return free
}

// sweep removes the guests that nobody wants any more, and says whether none is left.
func (s *Set) sweep(ctx context.Context, name string, driver lister) (clean bool) {
	guests, err := driver.list(ctx)
	removed := 0
	for _, guest := range guests {
		if !s.label().abandoned(guest) {
			continue
		}
		failure := driver.Remove(ctx, guest.Guest)
		if err = errors.Join(err, failure); failure == nil && !guest.Network {
			removed++
		}
	}
	if removed > 0 {
		s.notice(fmt.Sprintf("removed %d %s guest(s) that earlier runs left", removed, name))
	}
	if err != nil && ctx.Err() == nil {
		s.notice(fmt.Sprintf("could not sweep what earlier runs left on %s: %v", name, err))
	}
	return err == nil
}

// Sweep removes the guests of runs that were killed. It calls a driver only where such a run used it.
func (s *Set) Sweep(ctx context.Context) {
	dir, err := box.Dir()
	if err != nil {
		return // whoever opens a box reports it
	}
	entries, _ := os.ReadDir(dir)
	dead := map[string][]string{}
	for _, entry := range entries {
		rest, isTrace := strings.CutPrefix(entry.Name(), tracePrefix)
		name, _, _ := strings.Cut(rest, "-")
		if !isTrace || s.lister(name) == nil {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		text, _ := os.ReadFile(path)
		if owner, ours := parseLabel(string(text)); ours && s.label().outlives(owner) && awaitCalls(ctx, path) {
			dead[name] = append(dead[name], path)
		}
	}
	for name, traces := range dead {
		driver := s.lister(name)
		if driver.check(ctx) != nil || !s.sweep(ctx, name, driver) {
			continue
		}
		for _, path := range traces {
			_ = os.Remove(path) // another run may have been first
		}
	}
}

// SweepAll sweeps every driver that this machine has, whether or not a killed run left a trace.
func (s *Set) SweepAll(ctx context.Context) {
	for _, name := range Names() {
		if driver := s.lister(name); driver != nil && driver.check(ctx) == nil {
			s.sweep(ctx, name, driver)
		}
	}
	s.Sweep(ctx)
}

// Close ends the run's connections. Where a guest could not be removed, leftovers keeps the traces for the next run.
func (s *Set) Close(leftovers bool) (err error) {
	for _, m := range s.members {
		if driver, ok := m.driver.(closer); ok {
			driver.close()
		}
		trace := m.trace.Swap(nil)
		if trace == nil {
			continue
		}
		err = errors.Join(err, trace.Close())
		if !leftovers {
			err = errors.Join(err, os.RemoveAll(trace.Name()))
		}
	}
	return err
}
