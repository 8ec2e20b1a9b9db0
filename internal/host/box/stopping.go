package box

import "maps"

// Requests are those that mocks and models got, by the id of their step.
type Requests map[string][]map[string]any

// WhileStopping calls stop, which ends programs after the assertions. Finish returns the requests that came meanwhile.
func (b *Box) WhileStopping(stop func()) {
	before := b.requests()
	stop()
	after := b.requests()
	b.mu.Lock()
	defer b.mu.Unlock()
	for id, all := range after {
		if added := all[len(before[id]):]; len(added) > 0 {
			if b.lateRequests == nil {
				b.lateRequests = Requests{}
			}
			b.lateRequests[id] = append(b.lateRequests[id], added...)
		}
	}
}

func (b *Box) requests() Requests {
	b.mu.Lock()
	records := maps.Clone(b.records)
	b.mu.Unlock()
	all := Requests{}
	for key, read := range records {
		if key.kind == "requests" {
			all[key.name], _ = read() // They are in memory.
		}
	}
	return all
}
