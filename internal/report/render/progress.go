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
	redrawInterval = 100 * time.Millisecond
	barWidth       = 16
	maxActiveNames = 3

	eraseLine = "\r\x1b[K"
	// With wrapping off, the progress line stays one line at any width, so eraseLine removes all of it.
	wrapOff = "\x1b[?7l"
	wrapOn  = "\x1b[?7h"
)

// progress is the status line at the bottom of a live terminal. It is shown only while
// something runs, so a run that ends early leaves neither a line nor a timer behind.
type progress struct {
	total, done, failed int      // counts of rows
	active              []string // the rows and builds that are running
	started             time.Time
	onScreen            bool
	timer               *time.Timer // redraws the line
	timerFired          bool
}

// reset starts counting a run of that many rows.
func (pr *progress) reset(rows int) {
	pr.total = rows
	pr.done = 0
	pr.failed = 0
}

// begin marks a row or a build as running.
func (pr *progress) begin(what string) {
	if pr.started.IsZero() {
		pr.started = time.Now()
	}
	if !slices.Contains(pr.active, what) { // a row that is rerun starts twice and finishes once
		pr.active = append(pr.active, what)
	}
}

// end marks a row or a build as no longer running.
func (pr *progress) end(what string) {
	pr.active = slices.DeleteFunc(pr.active, func(active string) bool { return active == what })
}

// finishRow ends a row and counts it.
func (pr *progress) finishRow(row *report.Row) {
	pr.end(row.ID)
	pr.done++
	if report.IsRed(row) {
		pr.failed++
	}
}

// stop ends the run, so that the next update erases the line.
func (pr *progress) stop() {
	pr.active = nil
	pr.started = time.Time{}
	pr.total = 0
}

// wrap returns the bytes that erase the progress line, print text, and draw the line again below it.
// While something runs, it keeps a timer going that calls redraw.
func (pr *progress) wrap(text []byte, p *printer, redraw func()) []byte {
	busy := len(pr.active) > 0
	if pr.timer != nil && (pr.timerFired || !busy) {
		pr.timer.Stop()
		pr.timer = nil
	}
	if busy && pr.timer == nil {
		pr.timer = time.AfterFunc(redrawInterval, redraw)
	}
	upToDate := !pr.timerFired && busy == pr.onScreen
	if len(text) == 0 && upToDate {
		return nil
	}
	if pr.onScreen {
		text = append([]byte(eraseLine), text...)
	}
	if busy {
		text = append(text, wrapOff+pr.line(p)+wrapOn+"\r"...)
	}
	pr.onScreen = busy
	pr.timerFired = false
	return text
}

// line returns the progress line: a bar, the counts, the time so far and what is running.
func (pr *progress) line(p *printer) string {
	var parts []string
	if pr.total > 0 {
		filled := min(pr.done*barWidth/pr.total, barWidth)
		bar := p.paint(strings.Repeat("━", filled), color.FgCyan) + p.faint(strings.Repeat("─", barWidth-filled))
		parts = append(parts, bar, fmt.Sprintf("%d/%d", pr.done, pr.total))
	}
	if pr.failed > 0 {
		parts = append(parts, p.paint(fmt.Sprintf("%d failed", pr.failed), color.FgRed))
	}
	running := strings.Join(pr.active[:min(len(pr.active), maxActiveNames)], ", ")
	if extra := len(pr.active) - maxActiveNames; extra > 0 {
		running += fmt.Sprintf(" and %d more", extra)
	}
	elapsed := time.Since(pr.started).Round(time.Second)
	// A terminal shows the last character of a line that is too long, so that character is an ellipsis.
	parts = append(parts, p.faint(elapsed.String()), p.faint(escape.Line(running)+" …"))
	return strings.Join(parts, "  ")
}
