package box

import (
	"errors"
	"maps"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the range that the kernel gives to outgoing connections,
// so that none takes a port between our choosing it and the product binding it.
// A row reserves port p by binding the UDP port p+portCount, which every run of
// every user can see, and which the kernel frees however the worker ends.
const (
	firstPort = 20000
	portCount = 6000
)

// Ports are the free ports of one row, by name. The zero value is ready.
type Ports struct {
	mu           sync.Mutex
	byName       map[string]int
	reservations []net.PacketConn
}

// Get returns the port of that name, and chooses it on first use.
func (p *Ports) Get(name string) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if port, found := p.byName[name]; found {
		return port, nil
	}
	var lastErr error
	for range 500 {
		port := firstPort + rand.IntN(portCount)
		reservation, err := reservePort(port)
		if err != nil {
			lastErr = err
			continue
		}
		if p.byName == nil {
			p.byName = map[string]int{}
		}
		p.byName[name] = port
		p.reservations = append(p.reservations, reservation)
		return port, nil
	}
	return 0, errors.Join(errors.New("found no free port"), lastErr)
}

// ReservedPorts returns the ports that the row has reserved so far, by name.
func (b *Box) ReservedPorts() map[string]int {
	b.ports.mu.Lock()
	defer b.ports.mu.Unlock()
	return maps.Clone(b.ports.byName)
}

// reservePort reserves a TCP port that no other row has reserved and nothing listens on. Closing the result frees it.
func reservePort(port int) (net.PacketConn, error) {
	reservation, err := net.ListenPacket("udp4", "127.0.0.1:"+strconv.Itoa(port+portCount))
	if err != nil {
		return nil, err
	}
	probe, err := net.Listen("tcp", ":"+strconv.Itoa(port))
	if err != nil {
		reservation.Close()
		return nil, err
	}
	probe.Close()
	return reservation, nil
}

// Release lets other rows have the ports.
func (p *Ports) Release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, reservation := range p.reservations {
		reservation.Close()
	}
	p.byName, p.reservations = nil, nil
}
