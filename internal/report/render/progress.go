package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

const (
	redrawEvery = 100 * time.Millisecond
	barWidth    = 16
	mostNamed   = 3

	eraseLine = "\r\x1b[K"
	// With wrapping off the line stays one line at any width, so erasing one line erases it all.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
)

// progress is the last line of a live terminal. It is there only while
// something runs, so a run that ends early leaves neither a line nor a timer.
type progress struct {
	total, done, red int
	active           []string
	since            time.Time
	drawn            bool
	due              bool // the timer has fired
	timer            *time.Timer
}

func (g *progress) plan(rows int) { g.total, g.done, g.red = rows, 0, 0 }

func (g *progress) begin(what string) {
	if g.since.IsZero() {
		g.since = time.Now()
	}
	if !slices.Contains(g.active, what) { // a rerun starts twice and finishes once
		g.active = append(g.active, what)
	}
}

func (g *progress) end(what string) {
	g.active = slices.DeleteFunc(g.active, func(active string) bool { return active == what })
}

func (g *progress) finish(row *report.Row) {
	g.end(row.ID)
	g.done++
	if report.IsRed(row) {
		g.red++
	}
}

func (g *progress) stop() { g.active, g.since, g.total = nil, time.Time{}, 0 }

// around gives what to write so that text appears above the progress line.
func (g *progress) around(text []byte, p *page, redraw func()) []byte {
	busy := len(g.active) > 0
	if g.timer != nil && (g.due || !busy) {
		g.timer.Stop()
		g.timer = nil
	}
	if busy && g.timer == nil {
		g.timer = time.AfterFunc(redrawEvery, redraw)
	}
	if len(text) == 0 && !g.due && busy == g.drawn {
		return nil
	}
	if g.drawn {
		text = append([]byte(eraseLine), text...)
	}
	if busy {
		text = append(text, wrapOff+g.line(p)+wrapOn+"\r"...)
	}
	g.drawn, g.due = busy, false
	return text
}

func (g *progress) line(p *page) string {
	var parts []string
	if g.total > 0 {
		full := min(g.done*barWidth/g.total, barWidth)
		parts = append(parts,
			p.paint(strings.Repeat("━", full), color.FgCyan)+p.faint(strings.Repeat("─", barWidth-full)),
			fmt.Sprintf("%d/%d", g.done, g.total))
	}
	if g.red > 0 {
		parts = append(parts, p.paint(fmt.Sprintf("%d failed", g.red), color.FgRed))
	}
	doing := strings.Join(g.active[:min(len(g.active), mostNamed)], ", ")
	if extra := len(g.active) - mostNamed; extra > 0 {
		doing += fmt.Sprintf(" and %d more", extra)
	}
	// A line that is too long shows its last character in the last column.
	return strings.Join(append(parts, p.faint(time.Since(g.since).Round(time.Second).String()), p.faint(escape.Line(doing)+" …")), "  ")
}
