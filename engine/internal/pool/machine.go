package pool

import (
	"context"
	"errors"
	"sync"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/host/worker"
)

// machine is a guest that holds the boxes of many rows: this one, the ssh target or a
// Lima machine. It ends up with one worker for each row that runs at the same time.
type machine struct {
	pool *Pool
	site Site

	// creating guards the three fields after it, and uploading lets one lease at a time send
	// the product. Both are held across slow calls, so waiting for them can be cancelled.
	creating  lazy.Mutex
	driver    drivers.Driver // nil until the guest is made
	guest     drivers.Guest
	createErr error
	uploading lazy.Mutex

	mu        sync.Mutex
	idle      []*worker.Client
	retention Retention // the longest of the boxes that were left on it
}

func (p *Pool) machineAt(site Site) *machine {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.machines[site] == nil {
		p.machines[site] = &machine{pool: p, site: site}
	}
	return p.machines[site]
}

// lease returns an idle worker, or starts one.
func (m *machine) lease(ctx context.Context) (*Lease, error) {
	if err := m.create(ctx); err != nil {
		return nil, err
	}
	lease := m.pool.leaseOn(m.site.Driver, m.driver, m.guest)
	lease.machine = m
	lease.Worker = m.takeIdle()
	if lease.Worker != nil {
		return lease, nil
	}
	if err := lease.connect(ctx); err != nil {
		return nil, err
	}
	if !lease.Traits.SeesHostFiles { // the host is swept once, before the first row
		if _, err := lease.Worker.Sweep(ctx); err != nil && ctx.Err() == nil {
			m.pool.notice("could not sweep what a dead run left on " + m.guest.ID + ": " + err.Error())
		}
	}
	return lease, nil
}

// create makes the guest on first use, and remembers a failure.
func (m *machine) create(ctx context.Context) error {
	if err := m.creating.Lock(ctx); err != nil {
		return err
	}
	defer m.creating.Unlock()
	if m.driver != nil || m.createErr != nil {
		return m.createErr
	}
	driver, guest, err := m.pool.createGuest(ctx, m.site.Driver, m.pool.specAt(m.site))
	switch {
	case err == nil:
		m.driver, m.guest = driver, guest
	case ctx.Err() == nil: // after one step's timeout, the next row may still succeed
		m.createErr = err
	}
	return err
}

func (m *machine) takeIdle() *worker.Client {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.idle) == 0 {
		return nil
	}
	last := m.idle[len(m.idle)-1]
	m.idle = m.idle[:len(m.idle)-1]
	return last
}

// takeBack keeps a lease's worker for the next row, or ends one that cannot serve again.
func (m *machine) takeBack(ctx context.Context, lease *Lease, retention Retention) error {
	var err error
	onAnotherNetwork := lease.guest.Beside != 0
	reusable := !lease.broken && !lease.Worker.Lost() && !onAnotherNetwork
	if !reusable {
		err = lease.Worker.Close()
		// A worker that was killed has left its box behind. On other machines the next worker sweeps.
		if lease.Traits.SeesHostFiles {
			_, sweepErr := sweepHost()
			err = errors.Join(err, sweepErr)
		}
	}

	m.mu.Lock()
	if reusable {
		m.idle = append(m.idle, lease.Worker)
	}
	lastsLonger := retention > m.retention && !m.guest.Foreign
	if lastsLonger {
		m.retention = retention
	}
	m.mu.Unlock()

	if lastsLonger {
		err = errors.Join(err, m.driver.Keep(ctx, m.guest, retention.term()))
	}
	return err
}

func (m *machine) closeWorkers() error {
	errs := make([]error, len(m.idle))
	var closing sync.WaitGroup
	for i, client := range m.idle {
		closing.Go(func() { errs[i] = client.Close() })
	}
	closing.Wait()
	return errors.Join(errs...)
}

// close removes the guest, unless a box stays on it.
func (m *machine) close() error {
	switch {
	case m.driver == nil || m.retention == KeepUntilDown:
		return nil
	case m.retention == KeepWithRun:
		return m.driver.Stop(context.Background(), m.guest)
	}
	return m.driver.Remove(context.Background(), m.guest)
}
