package drivers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/journey/journey/internal/host/box"
)

// tracePrefix begins the name of a trace: a file beside the boxes which records that a run uses a
// driver. If the run is killed, its trace makes later runs sweep that driver, even those that do not use it.
const tracePrefix = ".journey-guests-"

// deadCallsTimeout is how long a sweep waits for the last calls of a run that was killed.
const deadCallsTimeout = time.Minute

// writeTrace creates and locks this run's trace for a driver.
func (s *Set) writeTrace(name string, m *member) error {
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

// Sweep removes the guests of runs that were killed. It calls a driver only where such a run used it.
func (s *Set) Sweep(ctx context.Context) {
	dir, err := box.Dir()
	if err != nil {
		return // whoever opens a box reports it
	}
	entries, _ := os.ReadDir(dir)
	deadTraces := map[string][]string{} // paths by driver
	for _, entry := range entries {
		rest, isTrace := strings.CutPrefix(entry.Name(), tracePrefix)
		name, _, _ := strings.Cut(rest, "-")
		if !isTrace || s.lister(name) == nil {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		text, _ := os.ReadFile(path)
		owner, ours := parseLabel(string(text))
		if ours && s.label().outlives(owner) && awaitCalls(ctx, path) {
			deadTraces[name] = append(deadTraces[name], path)
		}
	}
	for name, traces := range deadTraces {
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

// sweep removes a driver's abandoned guests, and reports whether that succeeded.
func (s *Set) sweep(ctx context.Context, name string, driver lister) (clean bool) {
	guests, err := driver.list(ctx)
	removed := 0
	for _, guest := range guests {
		if !s.label().abandoned(guest) {
			continue
		}
		removeErr := driver.Remove(ctx, guest.Guest)
		err = errors.Join(err, removeErr)
		if removeErr == nil && !guest.Network {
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

// lister returns the driver of that name if it makes guests, and else nil.
func (s *Set) lister(name string) lister {
	m := s.members[name]
	if m == nil {
		return nil
	}
	driver, _ := m.driver.(lister)
	return driver
}

// awaitCalls waits for the commands that a dead run had started, and reports whether they have ended.
// They inherit the lock on its trace, and a sweep that came before them would miss what they create.
func awaitCalls(ctx context.Context, trace string) bool {
	ctx, cancel := context.WithTimeout(ctx, deadCallsTimeout)
	defer cancel()
	lock := flock.New(trace, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, _ := lock.TryRLockContext(ctx, 20*time.Millisecond) // if not, the trace stays for a later run
	return free
}
