// Package pool lends out workers, and remembers the boxes that outlive a command.
//
// A Lease is one worker, ready for one box, with the staged product within its reach.
// Depending on the driver's traits, the worker is in a guest of its own, such as a
// container, or on a machine that the boxes of a run share, such as this one.
// Workers on a shared machine are reused. Records are the files under .journey/boxes
// that say how to reach a box again.
package pool

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/host/product"
	"github.com/journey/journey/internal/host/worker"
)

// Site is where new boxes go. An empty Image is the one that the project configures.
type Site struct {
	Driver, Image string
	// Network overrides the configured network of a sandbox.
	Network string

	boxes string // the folder of boxes that a sandbox opens, if it is not the usual one
}

// Config is what a Pool is made from.
type Config struct {
	Drivers      drivers.Config
	RepoRoot     string
	CatalogueDir string
	StateDir     string
	Records      Records
	Notice       func(text string)
}

// Pool is the workers and guests of one command. Its methods are safe for concurrent use.
type Pool struct {
	Records Records
	// Product is brought to every guest. It is nil for a command that builds nothing.
	// RunDir is the folder of the current run, if any. Set both before boxes are opened.
	Product *product.Product
	RunDir  string

	repoRoot     string
	catalogueDir string
	stateDir     string
	guestEnv     []string
	notice       func(string)
	drivers      *drivers.Set
	// leftGuests is true once a guest could not be removed, so that the next run looks for it.
	leftGuests atomic.Bool

	mu       sync.Mutex
	machines map[Site]*machine
	hosts    map[Site]hostInfo
}

// New returns an empty pool. It starts nothing.
func New(c Config) *Pool {
	return &Pool{
		Records:      c.Records,
		repoRoot:     c.RepoRoot,
		catalogueDir: c.CatalogueDir,
		stateDir:     c.StateDir,
		guestEnv:     c.Drivers.GuestEnv,
		notice:       c.Notice,
		drivers:      drivers.Open(c.Drivers, c.RepoRoot, c.Notice),
		machines:     map[Site]*machine{},
		hosts:        map[Site]hostInfo{},
	}
}

// Close ends the idle workers, and removes the machines that no box stays on. Release every lease first.
func (p *Pool) Close() error {
	var err error
	for _, m := range p.machines {
		err = errors.Join(err, m.closeWorkers(), p.noteRemoval(m.close()))
	}
	clear(p.machines)
	return errors.Join(err, p.drivers.Close(p.leftGuests.Load()))
}

// noteRemoval remembers that the removal of a guest failed, and returns err.
func (p *Pool) noteRemoval(err error) error {
	if err != nil {
		p.leftGuests.Store(true)
	}
	return err
}

// Acquire returns a lease for a new box.
func (p *Pool) Acquire(ctx context.Context, site Site) (*Lease, error) {
	site = site.normal()
	lease, err := p.newLease(ctx, site)
	if err != nil {
		return nil, err
	}
	if err := p.inspectHost(ctx, site, lease); err != nil {
		return nil, errors.Join(err, lease.Release(ctx, Discard))
	}
	return lease, nil
}

func (p *Pool) newLease(ctx context.Context, site Site) (*Lease, error) {
	if drivers.TraitsOf(site.Driver).GuestPerBox {
		return p.Create(ctx, site.Driver, drivers.Spec{Image: site.Image})
	}
	lease, err := p.machineAt(site).lease(ctx)
	if err != nil {
		return nil, err
	}
	if err := lease.supplyProduct(ctx); err != nil {
		return nil, errors.Join(err, lease.Release(ctx, Discard))
	}
	return lease, nil
}

// Create makes a guest for one box alone.
func (p *Pool) Create(ctx context.Context, driverName string, spec drivers.Spec) (*Lease, error) {
	driver, guest, err := p.createGuest(ctx, driverName, spec)
	if err != nil {
		return nil, err
	}
	lease := p.leaseOn(driverName, driver, guest)
	lease.created = true
	return lease.start(ctx)
}

// Attach returns a lease on a guest that someone else made.
func (p *Pool) Attach(ctx context.Context, driverName, target, user string) (*Lease, error) {
	driver, err := p.drivers.Get(ctx, driverName)
	if err != nil {
		return nil, err
	}
	guest, err := driver.Attach(ctx, target, user)
	if err != nil {
		return nil, err
	}
	return p.leaseOn(driverName, driver, guest).start(ctx)
}

func (p *Pool) createGuest(ctx context.Context, driverName string, spec drivers.Spec) (drivers.Driver, drivers.Guest, error) {
	driver, err := p.drivers.Get(ctx, driverName)
	if err != nil {
		return nil, drivers.Guest{}, err
	}
	spec.Run = p.RunDir
	guest, err := driver.Create(ctx, spec)
	if errors.Is(err, drivers.ErrNotRemoved) {
		p.leftGuests.Store(true)
	}
	return driver, guest, err
}

// Sweep removes what killed runs left, and returns the number of local boxes among it.
func (p *Pool) Sweep(ctx context.Context) (int, error) {
	p.drivers.Sweep(ctx)
	return sweepHost()
}

// SweepAllDrivers also asks the drivers that no killed run is known to have used.
func (p *Pool) SweepAllDrivers(ctx context.Context) { p.drivers.SweepAll(ctx) }

func sweepHost() (int, error) {
	dir, err := box.Dir()
	if err != nil {
		return 0, err
	}
	return box.Sweep(dir)
}

// HostWorker starts a worker on this machine that serves no box. The caller closes it.
func (p *Pool) HostWorker(ctx context.Context) (*worker.Client, error) {
	driver, guest, err := p.createGuest(ctx, drivers.Local, drivers.Spec{})
	if err != nil {
		return nil, err
	}
	return driver.Worker(ctx, guest)
}

// CheckDriver returns an error if this machine cannot use a driver.
func (p *Pool) CheckDriver(ctx context.Context, name string) error {
	_, err := p.drivers.Check(ctx, name)
	return err
}

// ChooseDriver returns the first of the drivers that works on this machine, with a notice if that is not the first.
func (p *Pool) ChooseDriver(ctx context.Context, names []string) string {
	return p.drivers.Choose(ctx, names)
}
