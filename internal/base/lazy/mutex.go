package lazy

import (
	"context"
	"sync"
)

// Mutex is a lock for slow work: a caller that waits for it gives up when its context ends.
// The zero value is unlocked.
type Mutex struct {
	init sync.Once
	slot chan struct{} // full while the lock is held
}

// Lock takes the lock, or returns the cause of ctx's end if that comes first.
// A free lock is taken even if ctx has ended.
func (m *Mutex) Lock(ctx context.Context) error {
	m.init.Do(func() { m.slot = make(chan struct{}, 1) })
	select {
	case m.slot <- struct{}{}:
		return nil
	default:
	}
	select {
	case m.slot <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Unlock frees a lock that Lock took.
func (m *Mutex) Unlock() { <-m.slot }
