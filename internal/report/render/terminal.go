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
}

// Terminal is the Observer that people read. It prints rows in the catalogue's
// order, whatever order they finish in.
type Terminal struct {
	w       io.Writer
	options TerminalOptions

	mu       sync.Mutex // the progress line is redrawn by a timer too
	page     page
	written  string // the last two bytes that reached w, which say whether a gap is there already
	queue    []report.RowKey
	rows     map[report.RowKey]*report.Row // the planned rows that are still to print; nil until one finishes
	printed  map[report.RowKey]bool
	noticed  map[string]bool
	causes   map[string]string // of rows that never started: the row that told each
	progress progress
}

// NewTerminal gives a Terminal that prints to w.
func NewTerminal(w io.Writer, o TerminalOptions) *Terminal {
	return &Terminal{
		w: w, options: o, page: page{color: o.Color, whole: o.Verbose}, written: "\n\n",
		rows: map[report.RowKey]*report.Row{}, printed: map[report.RowKey]bool{}, noticed: map[string]bool{}, causes: map[string]string{},
	}
}

// update makes one change, and writes what it printed together with the progress line.
func (t *Terminal) update(change func(p *page)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.page.Reset()
	t.page.WriteString(t.written)
	change(&t.page)
	all := t.page.Bytes()
	text := all[len(t.written):]
	t.written = string(all[len(all)-2:])
	if t.options.Live {
		text = t.progress.around(bytes.Clone(text), &t.page, func() { t.update(func(*page) { t.progress.due = true }) })
	}
	if len(text) > 0 {
		_, _ = t.w.Write(text) // a closed pipe must not stop the run from cleaning up
	}
}

// Planned learns the order of the rows, and says why --changed-since picked each.
func (t *Terminal) Planned(rows []*report.Row) {
	t.update(func(p *page) { t.plan(p, rows) })
}

func (t *Terminal) plan(p *page, rows []*report.Row) {
	t.progress.plan(len(rows))
	t.queue = make([]report.RowKey, len(rows))
	changed := false
	p.names = 0
	for i, row := range rows {
		t.queue[i] = report.KeyOf(row)
		t.rows[report.KeyOf(row)] = nil
		if t.options.Live { // in a log, a row's line does not depend on the others
			p.names = max(p.names, min(columns(report.RowName(row)), mostNameWidth))
		}
		if row.Changed != "" && !t.options.Quiet {
			p.line("", p.word("CHANGED"), escape.Line(report.RowName(row)), p.faint(escape.Line(row.Changed)))
			changed = true
		}
	}
	if changed {
		p.gap()
	}
}

// Notice prints something that the user should know.
func (t *Terminal) Notice(text string) {
	t.update(func(p *page) { t.notice(p, text) })
}

func (t *Terminal) notice(p *page, text string) {
	if !t.noticed[text] {
		t.noticed[text] = true
		for _, line := range lines(escape.Text(text)) {
			p.line("", p.word("notice"), line)
		}
	}
}

// Building shows that a build has begun.
func (t *Terminal) Building(what string) {
	t.update(func(*page) { t.progress.begin("building " + what) })
}

// Built prints how long a build took.
func (t *Terminal) Built(what string, took time.Duration, ok bool) {
	t.update(func(p *page) {
		t.progress.end("building " + what)
		if t.options.Quiet {
			return
		}
		verb := "built"
		if !ok {
			verb = "could not build"
		}
		p.line("", p.faint(fmt.Sprintf("%s %s  %s", verb, escape.Line(what), seconds(took.Seconds()))))
	})
}

// Started shows that a row is running.
func (t *Terminal) Started(id string) {
	t.update(func(*page) { t.progress.begin(id) })
}

// Finished prints the row, once all that come before it are printed.
func (t *Terminal) Finished(row *report.Row) {
	t.update(func(p *page) {
		t.progress.finish(row)
		if _, planned := t.rows[report.KeyOf(row)]; !planned {
			t.print(p, row)
			return
		}
		t.rows[report.KeyOf(row)] = row
		for len(t.queue) > 0 && t.rows[t.queue[0]] != nil {
			t.print(p, t.rows[t.queue[0]])
			delete(t.rows, t.queue[0])
			t.queue = t.queue[1:]
		}
	})
}

func (t *Terminal) print(p *page, row *report.Row) {
	t.printed[report.KeyOf(row)] = true
	if t.options.Quiet {
		return
	}
	// One broken checkpoint stops all its rows, and is told once.
	if neverStarted(row) {
		if first, told := t.causes[row.Reason]; told {
			p.heading(row, "as for "+first)
			return
		}
		t.causes[row.Reason] = report.RowName(row)
	}
	paragraph := needsParagraph(row) || t.options.Verbose && len(row.Steps) > 0
	if paragraph {
		p.gap()
	}
	p.row(row, t.options.Verbose)
	if paragraph {
		p.gap()
	}
}

// Summary prints the rows that are not printed yet, the tables and the run's
// verdict. On its own it renders a whole document. The Terminal is then ready for another run.
func (t *Terminal) Summary(doc *report.Document) {
	t.update(func(p *page) {
		if t.queue == nil {
			t.plan(p, doc.Rows)
		}
		t.progress.stop()
		for _, text := range doc.Notices {
			t.notice(p, text)
		}
		var waiting []*report.Row
		for _, row := range doc.Rows {
			if !t.printed[report.KeyOf(row)] {
				waiting = append(waiting, row)
			}
		}
		for _, row := range waiting {
			t.print(p, row)
		}
		if !t.options.Quiet {
			p.gap()
			p.summary(doc, t.options.Verbose)
		}
		t.queue = nil
		clear(t.rows)
		clear(t.printed)
		clear(t.noticed)
		clear(t.causes)
	})
}
