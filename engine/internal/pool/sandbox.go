package pool

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/journey/journey/internal/host/drivers"
)

// normal returns the site without the fields that its driver ignores, so that they cause no second machine.
func (s Site) normal() Site {
	if !drivers.TraitsOf(s.Driver).Walled {
		s.Network, s.boxes = "", ""
	}
	return s
}

// siteOf returns the site from which a recorded box on this machine can be opened.
func siteOf(r *Record, network string) Site {
	return Site{Driver: r.Driver, Network: network, boxes: filepath.Dir(r.Root)}.normal()
}

// specAt returns what the guest of a site's shared machine is made from.
func (p *Pool) specAt(site Site) drivers.Spec {
	walls := drivers.SandboxSpec{Network: site.Network, Boxes: site.boxes, State: p.stateDir, Needed: []string{p.catalogueDir}}
	if staged := p.Product; staged != nil {
		walls.Needed = slices.Concat(walls.Needed, []string{staged.Program, staged.Path})
	}
	return drivers.Spec{Image: site.Image, Sandbox: walls}
}

// AcquireBeside is Acquire for a second box of own's row. Boxes on this machine then share one network.
func (p *Pool) AcquireBeside(ctx context.Context, site Site, own *Lease) (*Lease, error) {
	if !drivers.TraitsOf(site.Driver).Walled {
		return p.Acquire(ctx, site)
	}
	lease, err := p.leaseBeside(ctx, site, own)
	if err != nil {
		return nil, err
	}
	if err := lease.supplyProduct(ctx); err != nil {
		return nil, errors.Join(err, lease.Release(ctx, Discard))
	}
	return lease, nil
}

// ReopenBeside is Reopen for a second box of own's row.
func (p *Pool) ReopenBeside(ctx context.Context, r *Record, own *Lease) (*Lease, error) {
	lease, err := p.VisitBeside(ctx, r, own)
	if err != nil {
		return nil, err
	}
	return lease.withProduct(ctx, r)
}

// VisitBeside is Visit for a second box of own's row.
func (p *Pool) VisitBeside(ctx context.Context, r *Record, own *Lease) (*Lease, error) {
	if !drivers.TraitsOf(r.Driver).Walled {
		return p.Visit(ctx, r)
	}
	lease, err := p.leaseBeside(ctx, siteOf(r, ""), own)
	if err == nil {
		lease.Stage, lease.Product = r.Stage, r.Product
	}
	return lease, err
}

// leaseBeside returns a worker in a sandbox that is on the network of own's box.
func (p *Pool) leaseBeside(ctx context.Context, site Site, own *Lease) (*Lease, error) {
	if !own.Traits.SeesHostFiles {
		return p.machineAt(site).lease(ctx)
	}
	if !own.Traits.Walled || own.guest.Walls.HostNetwork {
		site.Network = drivers.HostNetwork
		return p.machineAt(site).lease(ctx)
	}
	site.Network = own.machine.site.Network
	m := p.machineAt(site)
	if err := m.create(ctx); err != nil {
		return nil, err
	}
	lease := p.leaseOn(site.Driver, m.driver, m.guest)
	lease.machine = m
	lease.guest.Beside = own.Worker.PID()
	if err := lease.connect(ctx); err != nil {
		return nil, err
	}
	return lease, nil
}

// WallHint returns which wall the text of a failure points to and what opens it, or "" if it points to none.
func (l *Lease) WallHint(text string) string {
	if !l.Traits.Walled {
		return ""
	}
	return l.guest.Walls.Hint(text)
}
