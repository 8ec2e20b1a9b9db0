package engine

import (
	"slices"
	"sync"
	"time"

	"github.com/journey/journey/internal/report"
)

// observer passes events on one at a time, and remembers the notices.
type observer struct {
	mu      sync.Mutex
	to      report.Observer
	mask    func(string) string
	notices []string
}

func (o *observer) tell(event func(report.Observer)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.to != nil {
		event(o.to)
	}
}

func (o *observer) Notice(text string) {
	text = o.mask(text)
	o.mu.Lock()
	repeated := slices.Contains(o.notices, text)
	if !repeated {
		o.notices = append(o.notices, text)
	}
	o.mu.Unlock()
	if !repeated {
		o.tell(func(to report.Observer) { to.Notice(text) })
	}
}

// building announces a build, and gives the function that announces its end.
func (o *observer) building(what string) func(*error) {
	began := time.Now()
	o.tell(func(to report.Observer) { to.Building(what) })
	return func(err *error) {
		o.tell(func(to report.Observer) { to.Built(what, time.Since(began), *err == nil) })
	}
}
