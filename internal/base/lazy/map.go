package lazy

import (
	"context"
	"sync"
)

// Map holds values that are slow to compute. The zero value is empty, and it is safe for concurrent use.
type Map[K comparable, V any] struct {
	mu        sync.Mutex // never held while a value is computed
	values    map[K]V
	computing map[K]*Mutex
}

// Get returns the value for key, and calls compute if there is none yet. An error is not
// stored, so the next caller computes again. A caller waits only for another's compute
// of the same key, and only until its own ctx ends.
func (m *Map[K, V]) Get(ctx context.Context, key K, compute func() (V, error)) (V, error) {
	if value, found := m.Lookup(key); found {
		return value, nil
	}
	lock := m.lockFor(key)
	if err := lock.Lock(ctx); err != nil {
		var zero V
		return zero, err
	}
	defer lock.Unlock()
	if value, found := m.Lookup(key); found {
		return value, nil
	}
	value, err := compute()
	if err == nil {
		m.Set(key, value)
	}
	return value, err
}

// Lookup returns the value for key without waiting, and reports whether there is one.
func (m *Map[K, V]) Lookup(key K) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, found := m.values[key]
	return value, found
}

// Set stores the value for key.
func (m *Map[K, V]) Set(key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil {
		m.values = map[K]V{}
	}
	m.values[key] = value
}

// Delete forgets the value for key, so that the next Get computes it again.
func (m *Map[K, V]) Delete(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.values, key)
}

func (m *Map[K, V]) lockFor(key K) *Mutex {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.computing == nil {
		m.computing = map[K]*Mutex{}
	}
	if m.computing[key] == nil {
		m.computing[key] = new(Mutex)
	}
	return m.computing[key]
}
