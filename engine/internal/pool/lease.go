package pool

import (
	"context"
	"errors"
	"os/exec"

	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/host/worker"
)

// Lease is a worker that is ready for one box. Release it once the box is closed.
type Lease struct {
	Worker *worker.Client
	Driver string
	Traits drivers.Traits
	// Stage is the folder of the staged product in the guest, and Product its command line.
	Stage   string
	Product []string
	// RepoRoot is the host's repository, or empty where the guest cannot see it.
	RepoRoot string

	pool    *Pool
	driver  drivers.Driver
	guest   drivers.Guest
	machine *machine // nil if the guest is this box's alone
	created bool     // this command made the guest
	woken   bool     // the guest was stopped until this command needed it
	broken  bool
}

// Retention says what a guest still holds when its lease is released. Later values last longer.
type Retention int

const (
	// Discard means that the box is gone.
	Discard Retention = iota
	// KeepWithRun means that a row's files stay, with nothing running, until their run is pruned.
	KeepWithRun
	// KeepUntilDown means that a person's box stays up.
	KeepUntilDown
)

func (r Retention) term() drivers.Term {
	if r == KeepUntilDown {
		return drivers.UntilDown
	}
	return drivers.WithRun
}

func (p *Pool) leaseOn(name string, driver drivers.Driver, guest drivers.Guest) *Lease {
	lease := &Lease{Driver: name, Traits: drivers.TraitsOf(name), pool: p, driver: driver, guest: guest}
	if lease.Traits.SeesHostFiles {
		lease.RepoRoot = p.repoRoot
	}
	return lease
}

// start connects to a new guest and brings the product there. On an error it releases the lease.
func (l *Lease) start(ctx context.Context) (*Lease, error) {
	err := l.connect(ctx)
	if err == nil {
		err = l.supplyProduct(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, l.Release(ctx, Discard))
	}
	return l, nil
}

// connect starts a worker in the guest.
func (l *Lease) connect(ctx context.Context) error {
	client, err := l.driver.Worker(ctx, l.guest)
	if err != nil {
		return err
	}
	l.Worker = client
	return nil
}

// MarkBroken keeps the worker from serving another box, after this one did not close cleanly.
func (l *Lease) MarkBroken() { l.broken = true }

// Release gives the worker back, and removes, stops or keeps a guest of its own. It finishes even if ctx has ended.
func (l *Lease) Release(ctx context.Context, retention Retention) error {
	ctx = context.WithoutCancel(ctx)
	if l.machine != nil {
		return l.machine.takeBack(ctx, l, retention)
	}
	var err error
	if l.Worker != nil {
		err = l.Worker.Close()
	}
	if retention == Discard {
		return errors.Join(err, l.pool.noteRemoval(l.driver.Remove(ctx, l.guest)))
	}
	if l.created {
		err = errors.Join(err, l.driver.Keep(ctx, l.guest, retention.term()))
	}
	if retention == KeepWithRun && (l.created || l.woken) {
		err = errors.Join(err, l.driver.Stop(ctx, l.guest))
	}
	return err
}

// SharesGuest reports whether other boxes are on the same machine, which therefore cannot be stopped for this one.
func (l *Lease) SharesGuest() bool { return l.machine != nil }

// GuestID returns the id of the container or machine.
func (l *Lease) GuestID() string { return l.guest.ID }

// GuestStatus asks the driver how the guest is.
func (l *Lease) GuestStatus(ctx context.Context) (drivers.Status, error) {
	return l.driver.Status(ctx, l.guest)
}

// StopGuest ends the worker and stops the guest, which keeps its files.
func (l *Lease) StopGuest(ctx context.Context) error {
	return errors.Join(l.Worker.Close(), l.driver.Stop(ctx, l.guest))
}

// StartGuest starts a stopped guest, and replaces Worker with a new one there.
func (l *Lease) StartGuest(ctx context.Context) error {
	if err := l.driver.Start(ctx, l.guest); err != nil {
		return err
	}
	return l.connect(ctx)
}

// Command returns a command that runs this binary in the guest, with a terminal there if tty is set.
func (l *Lease) Command(ctx context.Context, tty bool, args ...string) (*exec.Cmd, error) {
	guest := l.guest
	guest.Box = l.Worker.Box.ID
	return l.driver.Command(ctx, guest, tty, args...)
}
