package challenge

import (
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/journey/journey/internal/report"
)

// noticeEvery is how often the count of lies is given as a notice, for a log, which has no progress line.
const noticeEvery = time.Minute

// progress shows the runs of a command to an observer, as if each were a row.
type progress struct {
	observer report.Observer // may be nil

	mu         sync.Mutex
	lies, told int
	lastNotice time.Time
}

func (p *progress) send(event func(report.Observer)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.observer != nil {
		event(p.observer)
	}
}

func (p *progress) notice(text string) {
	p.send(func(o report.Observer) { o.Notice(text) })
}

// begin starts a stretch of that many runs.
func (p *progress) begin(runs int) {
	rows := make([]*report.Row, runs)
	for i := range rows {
		rows[i] = &report.Row{ID: strconv.Itoa(i)}
	}
	p.send(func(o report.Observer) { o.Planned(rows) })
}

// beginLies starts the stretch of the lies, with a notice unless that is empty.
func (p *progress) beginLies(lies int, notice string) {
	if notice != "" {
		p.notice(notice)
	}
	p.lies, p.told, p.lastNotice = lies, 0, time.Now()
	p.begin(lies)
}

// start shows a run, and returns the function that ends it.
func (p *progress) start(name string) (done func(ok bool)) {
	p.send(func(o report.Observer) { o.Started(name) })
	return func(ok bool) {
		row := &report.Row{ID: name, Verdict: report.Fail}
		if ok {
			row.Verdict = report.Pass
		}
		p.send(func(o report.Observer) {
			o.Finished(row)
			p.told++
			if p.told < p.lies && time.Since(p.lastNotice) >= noticeEvery {
				o.Notice(fmt.Sprintf("%d of %d lies told", p.told, p.lies))
				p.lastNotice = time.Now()
			}
		})
	}
}
