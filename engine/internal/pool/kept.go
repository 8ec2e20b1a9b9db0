package pool

import (
	"bytes"
	"cmp"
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

// Describe writes into a record how to reach the lease's guest again.
func (l *Lease) Describe(r *Record) (err error) {
	r.Driver = l.Driver
	r.RepoRoot = l.RepoRoot
	if l.machine != nil {
		r.Network = l.machine.site.Network
	}
	if !l.Traits.SeesHostFiles {
		r.Guest, err = json.Marshal(l.guest)
	}
	return err
}

// Reopen returns a lease beside a recorded box. It brings the pool's product there,
// or if the pool has none, uses the product that the box had. network is as in Site.
func (p *Pool) Reopen(ctx context.Context, r *Record, network string) (*Lease, error) {
	lease, err := p.visit(ctx, r, network)
	if err != nil {
		return nil, err
	}
	return lease.withProduct(ctx, r)
}

// withProduct brings the product to the lease of a recorded box. If that fails, it releases the lease.
func (l *Lease) withProduct(ctx context.Context, r *Record) (*Lease, error) {
	if err := l.supplyProduct(ctx); err != nil {
		return nil, errors.Join(err, l.Release(ctx, RetentionOf(r)))
	}
	return l, nil
}

// Visit returns a lease beside a recorded box, and brings nothing there. It starts a stopped guest.
func (p *Pool) Visit(ctx context.Context, r *Record) (*Lease, error) { return p.visit(ctx, r, "") }

func (p *Pool) visit(ctx context.Context, r *Record, network string) (*Lease, error) {
	if isOnHost(r) {
		if _, err := box.ReadMarker(r.Root); err != nil {
			return nil, err
		}
		lease, err := p.machineAt(siteOf(r, cmp.Or(network, r.Network))).lease(ctx)
		if err != nil {
			return nil, err
		}
		lease.Stage, lease.Product = r.Stage, r.Product
		return lease, nil
	}
	lease, status, err := p.locate(ctx, r)
	if err != nil {
		return nil, err
	}
	switch status.State {
	case drivers.Absent:
		return nil, fmt.Errorf("box %s is gone from %s: `journey down --box %[1]s` forgets it", r.ID, r.Driver)
	case drivers.Stopped:
		lease.woken = true
		err = lease.StartGuest(ctx)
	default:
		err = lease.connect(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, lease.Release(ctx, RetentionOf(r)))
	}
	return lease, nil
}

func isOnHost(r *Record) bool { return drivers.TraitsOf(r.Driver).SeesHostFiles }

// locate asks a remote box's driver how its guest is. The lease has no worker yet.
func (p *Pool) locate(ctx context.Context, r *Record) (*Lease, drivers.Status, error) {
	var guest drivers.Guest
	if err := json.Unmarshal(r.Guest, &guest); err != nil {
		return nil, drivers.Status{}, fmt.Errorf("%s: %w", p.Records.Path(r.ID), err)
	}
	driver, err := p.drivers.Get(ctx, r.Driver)
	if err != nil {
		return nil, drivers.Status{}, err
	}
	lease := p.leaseOn(r.Driver, driver, guest)
	lease.Stage, lease.Product = r.Stage, r.Product
	status, err := lease.GuestStatus(ctx)
	return lease, status, err
}

// Destroy removes a recorded box, and its guest if nothing else uses that. A box that is already gone is no error.
func (p *Pool) Destroy(ctx context.Context, r *Record) error {
	if isOnHost(r) {
		return box.Remove(r.Root)
	}
	lease, status, err := p.locate(ctx, r)
	if errors.Is(err, result.ErrUnavailable) {
		return fmt.Errorf("%w\nthe box is left as it is; if its machine is gone for good, forget it by removing %s", err, p.Records.Path(r.ID))
	}
	if err != nil || status.State == drivers.Absent {
		return err
	}
	if !lease.guest.Foreign && !status.InUse && !p.sharesGuest(r) {
		return lease.driver.Remove(ctx, lease.guest)
	}
	lease, err = p.Visit(ctx, r)
	if err != nil {
		return err
	}
	return errors.Join(lease.Worker.Remove(ctx, r.Root), lease.Release(ctx, RetentionOf(r)))
}

// sharesGuest reports whether another recorded box is in the same guest.
func (p *Pool) sharesGuest(r *Record) bool {
	all, _ := p.Records.All() // a box whose record is unreadable cannot be opened either
	return slices.ContainsFunc(all, func(other *Record) bool { return other.ID != r.ID && bytes.Equal(other.Guest, r.Guest) })
}

// Exists reports whether a recorded box is still there.
func (p *Pool) Exists(ctx context.Context, r *Record) (bool, error) {
	err := p.stat(ctx, r)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// stat returns fs.ErrNotExist for a box that is gone.
func (p *Pool) stat(ctx context.Context, r *Record) error {
	if isOnHost(r) {
		_, err := box.ReadMarker(r.Root)
		return err
	}
	lease, status, err := p.locate(ctx, r)
	switch {
	case err != nil:
		return err
	case status.State == drivers.Absent:
		return fs.ErrNotExist
	case !lease.guest.Foreign || status.State == drivers.Stopped:
		return nil // nobody else removes a box from our guest, and a stopped one is not started to look
	}
	if err := lease.connect(ctx); err != nil {
		return err
	}
	_, err = lease.Worker.Open(ctx, box.Spec{ID: r.ID, Existing: r.Root})
	return errors.Join(err, lease.Worker.Close())
}
