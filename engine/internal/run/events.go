package run

import (
	"slices"
	"sync"
	"time"

	"github.com/journey/journey/internal/report"
)

// Events passes what happens to the session's observer, one call at a time, and remembers the notices.
type Events struct {
	observer report.Observer // may be nil
	mask     func(string) string

	mu      sync.Mutex
	notices []string
}

func (e *Events) send(event func(report.Observer)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.observer != nil {
		event(e.observer)
	}
}

// Notice tells the user something, masked. A repeated notice is dropped.
func (e *Events) Notice(text string) {
	text = e.mask(text)
	e.mu.Lock()
	defer e.mu.Unlock()
	if slices.Contains(e.notices, text) {
		return
	}
	e.notices = append(e.notices, text)
	if e.observer != nil {
		e.observer.Notice(text)
	}
}

// Notices returns the notices so far.
func (e *Events) Notices() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.notices)
}

// Building announces a build, and returns the function that announces its end.
func (e *Events) Building(what string) (done func(err error)) {
	began := time.Now()
	e.send(func(o report.Observer) { o.Building(what) })
	return func(err error) {
		e.send(func(o report.Observer) { o.Built(what, time.Since(began), err == nil) })
	}
}

// Planned announces the rows that are about to run.
func (e *Events) Planned(rows []*report.Row) { e.send(func(o report.Observer) { o.Planned(rows) }) }

func (e *Events) started(id string) { e.send(func(o report.Observer) { o.Started(id) }) }

func (e *Events) finished(row *report.Row) { e.send(func(o report.Observer) { o.Finished(row) }) }
