package pool

import (
	"context"

	"github.com/journey/journey/internal/host/drivers"
)

// Network is a private network for the guests of one row.
type Network struct {
	pool      *Pool
	driver    drivers.Driver
	networker drivers.Networker
	guest     drivers.Guest
}

// HasNetworks reports whether a driver's guests can share a private network.
func (p *Pool) HasNetworks(ctx context.Context, driverName string) bool {
	driver, _ := p.drivers.Get(ctx, driverName) // making the guest reports a missing driver
	_, has := driver.(drivers.Networker)
	return has
}

// NewNetwork makes a network on a driver for which HasNetworks is true. The caller removes it.
func (p *Pool) NewNetwork(ctx context.Context, driverName string) (*Network, error) {
	driver, err := p.drivers.Get(ctx, driverName)
	if err != nil {
		return nil, err
	}
	networker := driver.(drivers.Networker)
	guest, err := networker.Network(ctx)
	if err != nil {
		return nil, err
	}
	return &Network{pool: p, driver: driver, networker: networker, guest: guest}, nil
}

// Guest returns the network as drivers.Spec names it.
func (n *Network) Guest() drivers.Guest { return n.guest }

// Join puts a running guest on the network under a host name. It ignores a guest of another driver.
func (n *Network) Join(ctx context.Context, lease *Lease, name string) error {
	if lease.driver != n.driver {
		return nil
	}
	return n.networker.Join(ctx, n.guest, lease.guest, name)
}

// Remove removes the network, once its guests are gone.
func (n *Network) Remove(ctx context.Context) error {
	return n.pool.noteRemoval(n.driver.Remove(ctx, n.guest))
}
