package drivers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/suggest"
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
	drivers map[string]Driver
	ssh     *sshDriver
	notice  func(string)

	mu      sync.Mutex
	checked map[string]error
	traces  map[string]*os.File // by driver
}

// Open gives the drivers as a project configures them. notice is told what was swept.
func Open(config Config, repoRoot string, notice func(string)) *Set {
	own := sync.OnceValue(ownLabel)
	builds := &builds{named: config.Workers, repoRoot: repoRoot}
	config.Docker.Image = cmp.Or(os.Getenv("JOURNEY_DOCKER_IMAGE"), config.Docker.Image)
	s := &Set{label: own, notice: notice, ssh: newSSH(config.ssh(), builds), checked: map[string]error{}, traces: map[string]*os.File{}}
	s.drivers = map[string]Driver{
		Docker: &docker{config: config.Docker, tool: tool(cmp.Or(config.Docker.Command, "docker")), builds: builds, label: own, trace: s.dockerTrace},
		SSH:    s.ssh,
		Lima:   newLima(config.Lima, builds, own),
	}
	return s
}

// Known refuses a name that is no driver's.
func Known(name string) error {
	if slices.Contains(Names(), Canonical(name)) {
		return nil
	}
	return fmt.Errorf("there is no driver %q%s: the drivers are %s", name, suggest.Hint(name, Names()), strings.Join(Names(), ", "))
}

// Get gives a driver other than local. The first time, it checks that this machine
// has it, which is result.ErrUnavailable if not, and sweeps what dead runs left.
func (s *Set) Get(ctx context.Context, name string) (Driver, error) {
	name = Canonical(name)
	driver := s.drivers[name]
	if driver == nil {
		return nil, cmp.Or(Known(name), errors.New("the local driver has no guests"))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err, done := s.checked[name]; done {
		return driver, err
	}
	err := driver.check(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		err = result.Unavailable(err)
	} else if name != SSH {
		err = s.leaveTrace(name)
		s.sweep(ctx, name)
	}
	s.checked[name] = err
	return driver, err
}

func (s *Set) leaveTrace(driver string) error {
	dir, err := box.Dir()
	if err != nil {
		return err
	}
	trace, err := os.CreateTemp(dir, tracePrefix+driver+"-")
	if err != nil {
		return err
	}
	s.traces[driver] = trace
	_, err = trace.WriteString(s.label().String())
	return errors.Join(err, syscall.Flock(int(trace.Fd()), syscall.LOCK_EX))
}

func (s *Set) dockerTrace() *os.File {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.traces[Docker]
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
func (s *Set) sweep(ctx context.Context, name string) (clean bool) {
	driver := s.drivers[name]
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
		if !isTrace || s.drivers[name] == nil {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		text, _ := os.ReadFile(path)
		if owner, ours := parseLabel(string(text)); ours && s.label().outlives(owner) && awaitCalls(ctx, path) {
			dead[name] = append(dead[name], path)
		}
	}
	for name, traces := range dead {
		if s.drivers[name].check(ctx) != nil || !s.sweep(ctx, name) {
			continue
		}
		for _, path := range traces {
			_ = os.Remove(path) // another run may have been first
		}
	}
}

// SweepAll sweeps every driver that this machine has, whether or not a killed run left a trace.
func (s *Set) SweepAll(ctx context.Context) {
	for _, name := range []string{Docker, Lima} {
		if s.drivers[name].check(ctx) == nil {
			s.sweep(ctx, name)
		}
	}
	s.Sweep(ctx)
}

// Close ends the run's connections. Where a guest could not be removed, leftovers keeps the traces for the next run.
func (s *Set) Close(leftovers bool) (err error) {
	s.ssh.close()
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, trace := range s.traces {
		if err = errors.Join(err, trace.Close()); !leftovers {
			err = errors.Join(err, os.RemoveAll(trace.Name()))
		}
		delete(s.traces, name)
	}
	return err
}
