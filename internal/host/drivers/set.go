package drivers

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
)

// Set is the drivers of one run. Making it costs nothing until one is asked for.
type Set struct {
	label   func() label
	members map[string]*member
	notice  func(string)
	// sweeping counts the sweeps that run beside the first rows. They touch only the guests of dead runs.
	sweeping sync.WaitGroup
}

// member is one driver of a Set, with the result of its first use.
type member struct {
	driver Driver
	trace  atomic.Pointer[os.File]

	starting lazy.Mutex // guards the fields below
	started  bool
	err      error
}

// Open returns the drivers as a project configures them. notice is told what was swept or built.
func Open(config Config, repoRoot string, notice func(string)) *Set {
	s := &Set{label: sync.OnceValue(ownLabel), notice: notice, members: map[string]*member{}}
	builds := &builds{configured: config.Workers, repoRoot: repoRoot, notice: notice}
	for _, e := range table {
		m := new(member)
		m.driver = e.open(deps{config: config, repoRoot: repoRoot, builds: builds, label: s.label, trace: m.trace.Load, notice: notice})
		s.members[e.name] = m
	}
	return s
}

// Get returns a driver. The first time, it checks that this machine has the driver,
// which is result.ErrUnavailable if not, and begins to sweep what dead runs left on it.
func (s *Set) Get(ctx context.Context, name string) (Driver, error) {
	name = Canonical(name)
	m := s.members[name]
	if m == nil {
		return nil, CheckName(name)
	}
	if err := m.starting.Lock(ctx); err != nil {
		return nil, err
	}
	defer m.starting.Unlock()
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
		err = s.writeTrace(name, m)
		s.sweeping.Go(func() {
			ctx, cancel := uninterrupted(ctx) // it may outlast the step that first asks for the driver
			defer cancel()
			s.sweep(ctx, name, driver)
		})
	}
	m.started = true
	m.err = err
	return m.driver, err
}

// Close ends the run's connections. Set leftovers if a guest could not be removed:
// the traces then stay, so that the next run sweeps.
func (s *Set) Close(leftovers bool) (err error) {
	s.sweeping.Wait()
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
