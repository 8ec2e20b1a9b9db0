package engine

import (
	"context"
	"errors"
	"sync"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/host/worker"
)

// machine holds the boxes of many rows: this one, the ssh target or a Lima machine. Each job slot keeps a worker there.
type machine struct {
	where   site
	staging sync.Mutex

	mu      sync.Mutex
	via     drivers.Driver // nil locally, and until it is made
	at      drivers.Guest
	failure error
	idle    []*worker.Client
	holds   vacancy // the longest-lived of the boxes left there
}

func (s *Session) machineAt(where site) *machine {
	s.guests.mu.Lock()
	defer s.guests.mu.Unlock()
	if s.guests.machines[where] == nil {
		if s.guests.machines == nil {
			s.guests.machines = map[site]*machine{}
		}
		s.guests.machines[where] = &machine{where: where}
	}
	return s.guests.machines[where]
}

// guest gives a worker that waits for a row, or starts one.
func (m *machine) guest(ctx context.Context, s *Session) (*guest, error) {
	g, err := m.idleGuest(ctx, s)
	if err != nil || g.worker != nil {
		return g, err
	}
	if err := g.connect(ctx); err != nil {
		return nil, err
	}
	if g.via != nil {
		if _, err := g.worker.Sweep(ctx); err != nil && ctx.Err() == nil {
			s.observer.Notice("could not sweep what a dead run left on " + g.at.ID + ": " + err.Error())
		}
	}
	return g, nil
}

// idleGuest makes the machine on first use. The guest has no worker where none is waiting.
func (m *machine) idleGuest(ctx context.Context, s *Session) (*guest, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.where.driver != drivers.Local && m.via == nil && m.failure == nil {
		via, at, err := s.makeGuest(ctx, m.where.driver, drivers.Spec{Image: m.where.image})
		switch {
		case err == nil:
			m.via, m.at = via, at
		case ctx.Err() != nil:
			return nil, err // one step's timeout says nothing of the next row's chances
		default:
			m.failure = err
		}
	}
	g := &guest{driver: m.where.driver, via: m.via, at: m.at, machine: m}
	if n := len(m.idle); n > 0 {
		g.worker, m.idle = m.idle[n-1], m.idle[:n-1]
	}
	return g, m.failure
}

func (m *machine) takeBack(ctx context.Context, g *guest, leave vacancy) (err error) {
	reusable := !g.spoiled && !g.worker.Lost()
	if !reusable {
		if err = g.worker.Close(); g.via == nil { // elsewhere the next worker sweeps
			_, sweepErr := sweepLocal() // a worker that was killed has left its row behind
			err = errors.Join(err, sweepErr)
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if reusable {
		m.idle = append(m.idle, g.worker)
	}
	if leave > m.holds && m.via != nil && !m.at.Foreign {
		m.holds, err = leave, errors.Join(err, m.via.Keep(ctx, m.at, leave.term()))
	}
	return err
}

func sweepLocal() (int, error) {
	dir, err := box.Dir()
	if err != nil {
		return 0, err
	}
	return box.Sweep(dir)
}

func (m *machine) closeWorkers() error {
	errs := make([]error, len(m.idle))
	var closing sync.WaitGroup
	for i, w := range m.idle {
		closing.Go(func() { errs[i] = w.Close() })
	}
	closing.Wait()
	return errors.Join(errs...)
}

// close removes a machine that the session made, unless a box stays there.
func (m *machine) close() error {
	switch {
	case m.via == nil || m.holds == boxUp:
		return nil
	case m.holds == boxKept:
		return m.via.Stop(context.Background(), m.at)
	}
	return m.via.Remove(context.Background(), m.at)
}
