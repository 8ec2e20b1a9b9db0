package engine

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"sync"

	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/host/worker"
)

// guest is a worker that is ready for one box, wherever its driver started it.
type guest struct {
	worker   *worker.Client
	driver   string
	handle   json.RawMessage // what the driver needs to reach it again
	stage    string          // the staged product, there
	repoRoot string          // none in a remote box, which has its own
	product  []string
	spoiled  bool // closing its box went wrong, so it serves no other

	via     drivers.Driver // nil locally
	at      drivers.Guest
	machine *machine // nil where the guest is this box's alone
	made    bool     // by this session
	woken   bool     // it was stopped until this session wanted it
	synced  bool
	beside  *openBox // for a lab, the trial's own box, which hands out the ports
}

// vacancy is what a guest is left holding.
type vacancy int

const (
	boxGone vacancy = iota
	boxKept         // a failing row's files; nothing runs there
	boxUp           // a person's box
)

func (v vacancy) term() drivers.Term {
	if v == boxUp {
		return drivers.UntilDown
	}
	return drivers.WithRun
}

// guests are the session's drivers, and the machines that its rows share.
type guests struct {
	mu        sync.Mutex
	set       *drivers.Set
	machines  map[site]*machine
	surveys   map[site]survey
	leftovers bool // a guest could not be removed
}

// site is where new boxes go. No image is the one that the project configures.
type site struct{ driver, image string }

func (s *Session) drivers() *drivers.Set {
	s.guests.mu.Lock()
	defer s.guests.mu.Unlock()
	if s.guests.set == nil {
		s.guests.set = drivers.Open(s.cat.Project.Drivers, s.cat.Root, s.observer.Notice)
	}
	return s.guests.set
}

// removed notes how the removal of a guest went.
func (g *guests) removed(err error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.leftovers = g.leftovers || err != nil
	return err
}

// close is called when no row runs any more.
func (g *guests) close() (err error) {
	for _, m := range g.machines {
		err = errors.Join(err, m.closeWorkers(), g.removed(m.close()))
	}
	if g.machines = nil; g.set != nil {
		err = errors.Join(err, g.set.Close(g.leftovers))
	}
	return err
}

// acquire gives a guest for a new box. The session is prepared.
func (s *Session) acquire(ctx context.Context, driver string) (*guest, error) {
	return s.acquireAt(ctx, site{driver: driver})
}

// acquireAt gives a container of its own to each box, since a step there may change anything in it.
// Elsewhere boxes are folders on one machine.
func (s *Session) acquireAt(ctx context.Context, where site) (g *guest, err error) {
	if where.driver == drivers.Docker {
		g, err = s.create(ctx, where.driver, drivers.Spec{Image: where.image})
	} else if g, err = s.machineAt(where).guest(ctx, s); err == nil {
		g, err = s.supplied(ctx, g)
	}
	if err != nil {
		return nil, err
	}
	if err := s.takeSurvey(ctx, where, g); err != nil {
		return nil, errors.Join(err, s.vacate(ctx, g, boxGone))
	}
	return g, nil
}

// create makes a guest for one box alone.
func (s *Session) create(ctx context.Context, driver string, spec drivers.Spec) (*guest, error) {
	via, at, err := s.makeGuest(ctx, driver, spec)
	if err != nil {
		return nil, err
	}
	g := &guest{driver: driver, via: via, at: at, made: true}
	if err := g.connect(ctx); err != nil {
		return nil, errors.Join(err, s.vacate(ctx, g, boxGone))
	}
	return s.supplied(ctx, g)
}

func (s *Session) makeGuest(ctx context.Context, driver string, spec drivers.Spec) (drivers.Driver, drivers.Guest, error) {
	via, err := s.drivers().Get(ctx, driver)
	if err != nil {
		return nil, drivers.Guest{}, err
	}
	if s.run != nil {
		spec.Run = s.run.dir
	}
	at, err := via.Create(ctx, spec)
	if errors.Is(err, drivers.ErrNotRemoved) {
		err = s.guests.removed(err)
	}
	return via, at, err
}

// connect starts the guest's worker.
func (g *guest) connect(ctx context.Context) error {
	if g.via == nil {
		self, err := os.Executable()
		if err == nil {
			g.worker, err = worker.Connect(ctx, exec.Command(self, "__worker"))
		}
		return err
	}
	w, err := g.via.Worker(ctx, g.at)
	if err == nil {
		g.worker = w
	}
	return err
}

// vacate gives a guest up, once its box is closed.
func (s *Session) vacate(ctx context.Context, g *guest, leave vacancy) (err error) {
	ctx = context.WithoutCancel(ctx)
	if g.machine != nil {
		return g.machine.takeBack(ctx, g, leave)
	}
	if g.worker != nil {
		err = g.worker.Close()
	}
	if leave == boxGone {
		return errors.Join(err, s.guests.removed(g.via.Remove(ctx, g.at)))
	}
	if g.made {
		err = errors.Join(err, g.via.Keep(ctx, g.at, leave.term()))
	}
	if leave == boxKept && (g.made || g.woken) {
		err = errors.Join(err, g.via.Stop(ctx, g.at))
	}
	return err
}

// sweep clears what dead runs left, and counts the boxes.
func (s *Session) sweep(ctx context.Context) (int, error) {
	s.drivers().Sweep(ctx)
	return sweepLocal()
}

// sweepGuests also asks the drivers that no dead run is known to have used.
func (s *Session) sweepGuests(ctx context.Context) { s.drivers().SweepAll(ctx) }

// interactive gives the command that runs this binary in a guest, with a terminal there if tty is set.
func (s *Session) interactive(g *guest, tty bool, args ...string) (*exec.Cmd, error) {
	if g.via == nil {
		return exec.Command(g.worker.Hello.Self, args...), nil
	}
	return g.via.Command(s.opts.Abort, g.at, tty, args...)
}
