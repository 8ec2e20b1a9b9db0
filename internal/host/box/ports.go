package box

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the range that the kernel gives to outgoing connections,
// so that none takes a port between our choosing it and the product binding it.
// A row holds port p by binding the UDP port p+portCount, which every run of
// every user can see, and which the kernel frees however the worker ends.
const (
	firstPort = 20000
	portCount = 6000
)

// Ports are the free ports of one row, by name. The zero value is ready.
type Ports struct {
	mu    sync.Mutex
	named map[string]int
	held  []net.PacketConn
}

// Get gives the port of that name, choosing it on first use.
func (p *Ports) Get(name string) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if port, found := p.named[name]; found {
		return port, nil
	}
	var err error
	for range 500 {
		port := firstPort + rand.IntN(portCount)
		var hold net.PacketConn
		if hold, err = net.ListenPacket("udp4", "127.0.0.1:"+strconv.Itoa(port+portCount)); err != nil {
			continue
		}
		var probe net.Listener
		if probe, err = net.Listen("tcp", ":"+strconv.Itoa(port)); err != nil {
			hold.Close()
			continue
		}
		probe.Close()
		if p.named == nil {
			p.named = map[string]int{}
		}
		p.named[name], p.held = port, append(p.held, hold)
		return port, nil
	}
	return 0, errors.Join(errors.New("found no free port"), err)
}

// Release lets other rows have the ports.
func (p *Ports) Release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, hold := range p.held {
		hold.Close()
	}
	p.named, p.held = nil, nil
}
