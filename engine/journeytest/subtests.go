package journeytest

import (
	"sync"
	"testing"
	"time"

	"github.com/journey/journey/engine"
)

// observer hands each finished row to the subtest that waits for it.
type observer struct {
	t *testing.T
	// waiting is keyed by a row's place in the whole plan, since two rows can have the same name.
	waiting map[int]chan *engine.RowReport
}

// startSubtests starts a subtest for each row of a whole plan, and returns the rows that -run and -skip select.
// The engine schedules the rows, so that locks and checkpoints work as in any run, and each subtest only waits.
func (o *observer) startSubtests(rows []*engine.Row, subtests *sync.WaitGroup) (selected []*engine.Row) {
	for order, row := range rows {
		result := make(chan *engine.RowReport, 1)
		started := make(chan bool, 2)
		subtests.Go(func() {
			o.t.Run(row.ID, func(t *testing.T) {
				started <- true
				reportRow(t, <-result)
			})
			started <- false // only seen if t.Run did not call the function
		})
		if <-started {
			o.waiting[order] = result
			selected = append(selected, row)
		}
	}
	return selected
}

// abandonRest ends the subtests whose rows never finished.
func (o *observer) abandonRest() {
	for _, result := range o.waiting {
		close(result)
	}
}

func (o *observer) Finished(row *engine.RowReport) {
	snapshot := *row // the engine goes on to use the row while the subtest prints it
	o.waiting[row.Order] <- &snapshot
}

func (o *observer) Notice(text string) { o.t.Log(text) }

func (o *observer) Planned([]*engine.RowReport)       {}
func (o *observer) Building(string)                   {}
func (o *observer) Built(string, time.Duration, bool) {}
func (o *observer) Started(string)                    {}
