package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/drivers"
)

// reach gives the guest of a box that is up or kept. A prepared session brings
// its own product there, and any other uses the one that the box had.
func (s *Session) reach(ctx context.Context, b *Box) (*guest, error) {
	g, err := s.visit(ctx, b)
	if err != nil {
		return nil, err
	}
	if err := s.supply(ctx, g); err != nil {
		return nil, errors.Join(err, s.vacate(ctx, g, b.vacancy()))
	}
	return g, nil
}

// visit starts a worker beside a box that is up or kept, and brings nothing there.
func (s *Session) visit(ctx context.Context, b *Box) (g *guest, err error) {
	if b.Driver == drivers.Local {
		if g, err = s.machineAt(site{driver: b.Driver}).guest(ctx, s); err != nil {
			return nil, err
		}
		g.stage, g.product, g.repoRoot = b.Stage, b.Product, s.cat.Root
		return g, nil
	}
	g, status, err := s.locate(ctx, b)
	switch {
	case err != nil:
		return nil, err
	case status.State == drivers.Absent:
		return nil, fmt.Errorf("box %s is gone from %s: `journey down --box %[1]s` forgets it", b.ID, b.Driver)
	case status.State == drivers.Stopped:
		g.woken, err = true, g.via.Start(ctx, g.at)
	}
	if err == nil {
		err = g.connect(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.vacate(ctx, g, b.vacancy()))
	}
	return g, nil
}

// locate asks a remote box's driver how its guest is. The guest has no worker yet.
func (s *Session) locate(ctx context.Context, b *Box) (g *guest, status drivers.Status, err error) {
	g = &guest{driver: b.Driver, handle: b.Guest, stage: b.Stage, product: b.Product}
	if err := json.Unmarshal(b.Guest, &g.at); err != nil {
		return nil, status, fmt.Errorf("%s: %w", s.recordPath(b.ID), err)
	}
	if g.via, err = s.drivers().Get(ctx, b.Driver); err == nil {
		status, err = g.via.Status(ctx, g.at)
	}
	return g, status, err
}

// destroy removes a box that is up or kept, with its guest. One that is gone already is no error.
func (s *Session) destroy(ctx context.Context, b *Box) error {
	if b.Driver == drivers.Local {
		return box.Remove(b.Root)
	}
	g, status, err := s.locate(ctx, b)
	if errors.Is(err, result.ErrUnavailable) {
		return fmt.Errorf("%w\nthe box is left as it is; if its machine is gone for good, forget it by removing %s", err, s.recordPath(b.ID))
	}
	if err != nil || status.State == drivers.Absent {
		return err
	}
	records, _ := s.boxRecords() // one that cannot be read cannot be opened either
	neighbour := func(other *Box) bool { return other.ID != b.ID && bytes.Equal(other.Guest, b.Guest) }
	if !g.at.Foreign && !status.InUse && !slices.ContainsFunc(records, neighbour) {
		return g.via.Remove(ctx, g.at)
	}
	if g, err = s.visit(ctx, b); err != nil {
		return err
	}
	return errors.Join(g.worker.Remove(ctx, b.Root), s.vacate(ctx, g, b.vacancy()))
}

// present says whether a box that is up or kept is still there.
func (s *Session) present(ctx context.Context, b *Box) (bool, error) {
	var err error
	if b.Driver == drivers.Local {
		_, err = box.ReadMarker(b.Root)
	} else {
		err = s.presentRemotely(ctx, b)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (s *Session) presentRemotely(ctx context.Context, b *Box) error {
	g, status, err := s.locate(ctx, b)
	switch {
	case err == nil && status.State == drivers.Absent:
		return fs.ErrNotExist
	case err != nil || !g.at.Foreign || status.State == drivers.Stopped:
		return err
	}
	if err := g.connect(ctx); err != nil {
		return err
	}
	_, err = g.worker.Open(ctx, box.Spec{ID: b.ID, Existing: b.Root})
	return errors.Join(err, g.worker.Close())
}
