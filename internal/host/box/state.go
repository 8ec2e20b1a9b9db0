package box

import "fmt"

// State returns the value that the row keeps under key, and calls create for it on first use.
func State[T any](b *Box, key string, create func() T) T {
	b.mu.Lock()
	value, found := b.state[key]
	b.mu.Unlock()
	if found {
		return value.(T)
	}
	made := create() // it may call OnClose, so the lock is not held
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.state == nil {
		b.state = map[string]any{}
	}
	b.state[key] = made
	return made
}

// recordKey identifies the log of one stub or mock.
type recordKey struct{ kind, name string }

// Record registers a function through which assertions read the log of a stub (kind "calls") or a mock (kind "requests").
func (b *Box) Record(kind, name string, read func() ([]map[string]any, error)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.records == nil {
		b.records = map[recordKey]func() ([]map[string]any, error){}
	}
	b.records[recordKey{kind, name}] = read
}

// Records returns the log that was registered with Record.
func (b *Box) Records(kind, name string) ([]map[string]any, error) {
	b.mu.Lock()
	read := b.records[recordKey{kind, name}]
	if kind == TracedCalls {
		read = b.records[recordKey{"calls", name}]
	}
	b.mu.Unlock()
	if read == nil && kind == TracedCalls {
		return b.tracedCalls(name)
	}
	if read == nil {
		return nil, fmt.Errorf("no step that ran records the %s of %q", kind, name)
	}
	return read()
}
