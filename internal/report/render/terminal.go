package render

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

// TerminalOptions say how a Terminal prints.
type TerminalOptions struct {
	Verbose bool // every step, and a table of checks
	Live    bool // the writer is a terminal: keep a line of progress below the rows
	Color   bool
	Quiet   bool // only progress and notices, because the rows are reported elsewhere
	Brief   bool // no line for a build or a row that went well
}

// slowAfter is how long a row runs before a log names it. It is named again each time that its time doubles.
const slowAfter = 15 * time.Second

// Terminal is the report.Observer that shows a run to people. It prints a red row as soon as it
// finishes, and the others in the catalogue's order.
type Terminal struct {
	w       io.Writer
	options TerminalOptions

	mu              sync.Mutex // the progress line is redrawn by a timer too
	printer         printer
	lastBytes       string                        // the last two bytes that reached w, to know whether it ends in an empty line
	queue           []report.RowKey               // the planned rows that are not printed yet, in order
	rows            map[report.RowKey]*report.Row // the result of each row in queue; nil until it finishes
	printed         map[report.RowKey]bool
	printedNotices  map[string]bool
	firstWithReason map[string]string // for each reason that kept rows from starting, the row that printed it
	progress        progress
	slowAfter       time.Duration
	slowTimers      map[string]*time.Timer // for each row that is running, by its id
}

// NewTerminal returns a Terminal that prints to w.
func NewTerminal(w io.Writer, o TerminalOptions) *Terminal {
	return &Terminal{
		w:               w,
		options:         o,
		printer:         printer{color: o.Color, verbose: o.Verbose, showsSource: true},
		lastBytes:       "\n\n", // so that the output does not start with an empty line
		rows:            map[report.RowKey]*report.Row{},
		printed:         map[report.RowKey]bool{},
		printedNotices:  map[string]bool{},
		firstWithReason: map[string]string{},
		slowAfter:       slowAfter,
		slowTimers:      map[string]*time.Timer{},
	}
}

// update calls change under the lock, and then writes what it printed, along with the progress line.
func (t *Terminal) update(change func(p *printer)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.printer.Reset()
	t.printer.WriteString(t.lastBytes)
	change(&t.printer)
	all := t.printer.Bytes()
	text := all[len(t.lastBytes):]
	t.lastBytes = string(all[len(all)-2:])
	if t.options.Live {
		text = t.progress.wrap(bytes.Clone(text), &t.printer, t.redraw)
	}
	if len(text) > 0 {
		_, _ = t.w.Write(text) // a closed pipe must not stop the run from cleaning up
	}
}

// redraw is called by the timer of the progress line.
func (t *Terminal) redraw() {
	t.update(func(*printer) { t.progress.timerFired = true })
}

// Planned records the order of the rows, and says why --changed-since picked each.
func (t *Terminal) Planned(rows []*report.Row) {
	t.update(func(p *printer) { t.plan(p, rows) })
}

func (t *Terminal) plan(p *printer, rows []*report.Row) {
	t.progress.reset(len(rows))
	t.queue = make([]report.RowKey, len(rows))
	changed := false
	p.nameWidth = 0
	for i, row := range rows {
		t.queue[i] = report.KeyOf(row)
		t.rows[report.KeyOf(row)] = nil
		if t.options.Live { // in a log, a row's line does not depend on the others
			p.nameWidth = max(p.nameWidth, min(displayWidth(report.RowName(row)), maxNameWidth))
		}
		if row.Changed != "" && !t.options.Quiet {
			p.line("", p.keyword("CHANGED"), escape.Line(report.RowName(row)), p.faint(escape.Line(row.Changed)))
			changed = true
		}
	}
	if changed {
		p.blankLine()
	}
}

// Notice prints something that the user should know.
func (t *Terminal) Notice(text string) {
	t.update(func(p *printer) { t.notice(p, text) })
}

func (t *Terminal) notice(p *printer, text string) {
	if !t.printedNotices[text] {
		t.printedNotices[text] = true
		for _, line := range splitLines(escape.Text(text)) {
			p.line("", p.keyword("notice"), line)
		}
	}
}

// Building shows that a build has begun.
func (t *Terminal) Building(what string) {
	t.update(func(*printer) { t.progress.begin("building " + what) })
}

// Built prints how long a build took.
func (t *Terminal) Built(what string, took time.Duration, ok bool) {
	t.update(func(p *printer) {
		t.progress.end("building " + what)
		if t.options.Quiet || t.options.Brief && ok {
			return
		}
		verb := "built"
		if !ok {
			verb = "could not build"
		}
		p.line("", p.faint(fmt.Sprintf("%s %s  %s", verb, escape.Line(what), formatSeconds(took.Seconds()))))
	})
}

// Started shows that a row is running.
func (t *Terminal) Started(id string) {
	t.update(func(*printer) {
		t.progress.begin(id)
		if t.slowTimers[id] == nil && !t.options.Quiet {
			t.nameWhenSlow(id, 0, t.slowAfter)
		}
	})
}

// nameWhenSlow prints a line if a row, which has run for elapsed, is still running at limit. The caller holds the lock.
func (t *Terminal) nameWhenSlow(id string, elapsed, limit time.Duration) {
	t.slowTimers[id] = time.AfterFunc(limit-elapsed, func() {
		t.update(func(p *printer) {
			if t.slowTimers[id] != nil {
				p.line("", p.keyword("SLOW ")+" "+escape.Line(id), p.faint("still running after "+limit.String()))
				t.nameWhenSlow(id, limit, 2*limit)
			}
		})
	})
}

// Finished prints a red row at once, and any other when all that come before it are printed.
func (t *Terminal) Finished(row *report.Row) {
	t.update(func(p *printer) {
		t.progress.finishRow(row)
		if timer := t.slowTimers[row.ID]; timer != nil {
			timer.Stop()
			delete(t.slowTimers, row.ID)
		}
		if _, planned := t.rows[report.KeyOf(row)]; !planned {
			t.printRow(p, row)
			return
		}
		t.rows[report.KeyOf(row)] = row
		if report.IsRed(row) {
			t.printRow(p, row)
		}
		for len(t.queue) > 0 && t.rows[t.queue[0]] != nil {
			if next := t.rows[t.queue[0]]; !report.IsRed(next) {
				t.printRow(p, next)
			}
			delete(t.rows, t.queue[0])
			t.queue = t.queue[1:]
		}
	})
}

func (t *Terminal) printRow(p *printer, row *report.Row) {
	t.printed[report.KeyOf(row)] = true
	if t.options.Quiet || t.options.Brief && row.Verdict != "" && !needsParagraph(row) && len(row.Leaks)+len(row.Notices) == 0 {
		return
	}
	// One broken checkpoint stops all its rows, and its error is printed once.
	if neverStarted(row) {
		if first, found := t.firstWithReason[row.Reason]; found {
			p.heading(row, "as for "+first)
			return
		}
		t.firstWithReason[row.Reason] = report.RowName(row)
	}
	listsSteps := t.options.Verbose && len(row.Steps) > 0
	paragraph := needsParagraph(row) || listsSteps
	if paragraph {
		p.blankLine()
	}
	p.row(row, t.options.Verbose)
	if paragraph {
		p.blankLine()
	}
}

// Summary prints the rows that are not printed yet, the tables and the run's
// verdict. On its own it renders a whole document. The Terminal is then ready for another run.
func (t *Terminal) Summary(doc *report.Document) {
	t.update(func(p *printer) {
		if t.queue == nil {
			t.plan(p, doc.Rows)
		}
		t.progress.stop()
		for _, text := range doc.Notices {
			t.notice(p, text)
		}
		// Rows may share a key, so all are picked before any is marked as printed.
		var waiting []*report.Row
		for _, row := range doc.Rows {
			if !t.printed[report.KeyOf(row)] {
				waiting = append(waiting, row)
			}
		}
		for _, row := range waiting {
			t.printRow(p, row)
		}
		if !t.options.Quiet {
			p.blankLine()
			p.summary(doc, t.options)
		}
		t.queue = nil
		clear(t.rows)
		clear(t.printed)
		clear(t.printedNotices)
		clear(t.firstWithReason)
	})
}
