package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

// RowText writes one row as the terminal shows it, without colour. A verbose row lists every step.
// Like Terminal, it ignores write errors. For evidence paths to be right, call Document.LocateEvidence first.
func RowText(w io.Writer, row *report.Row, verbose bool) {
	p := printer{verbose: verbose, showsSource: true}
	p.row(row, verbose)
	_, _ = w.Write(p.Bytes())
}

// row writes one line for a row that passed, and full details for one that did not.
func (p *printer) row(row *report.Row, verbose bool) {
	p.heading(row, "")
	if description := strings.TrimSpace(row.Description); description != "" && needsParagraph(row) {
		firstParagraph, _, _ := strings.Cut(description, "\n\n")
		p.line("  ", escape.Line(shorten(strings.Join(strings.Fields(firstParagraph), " "), maxLineBytes)))
		p.blankLine()
	}
	if verbose {
		p.allSteps(row)
	}
	p.details(row)
}

// needsParagraph reports whether a row has so many details that it is set off by empty lines.
func needsParagraph(r *report.Row) bool { return report.IsRed(r) || r.FirstTry != nil }

// neverStarted reports whether a row ended in an ERROR before any of its own steps ran,
// as when its checkpoint does not build.
func neverStarted(r *report.Row) bool {
	isOwnStep := func(s *report.Step) bool { return s.Phase != "checkpoint" && s.Phase != "audit" }
	return r.Verdict == report.Error && r.Reason != "" && r.FirstTry == nil && !slices.ContainsFunc(r.Steps, isOwnStep)
}

// heading writes a row's first line: its verdict, name, time and tags, and then note.
func (p *printer) heading(row *report.Row, note string) {
	name := escape.Line(report.RowName(row))
	if report.IsRed(row) {
		name = p.paint(name, color.Bold)
	} else if row.Verdict != "" {
		name += strings.Repeat(" ", max(p.nameWidth-displayWidth(name), 0))
	}
	parts := []string{p.keyword(fmt.Sprintf("%-5s", escape.Line(rowLabel(row)))) + " " + name}
	if row.Verdict != report.Skip && row.Verdict != "" {
		parts = append(parts, p.faint(formatSeconds(row.DurationS)))
		// Most checkpoints have only their steps, so "synthetic" is left for -v.
		if row.CaptureMetadata.Source != "synthetic" || p.verbose {
			parts = append(parts, p.faint(escape.Line(row.CaptureMetadata.Source)))
		}
	}
	parts = append(parts, p.keyword(escape.Line(notableOutcome(row))), p.keyword(agreementLabel(row)))
	if row.Lied {
		parts = append(parts, p.faint("lied to"))
	}
	if !needsParagraph(row) {
		parts = append(parts, escape.Line(row.Reason))
	}
	p.line("", append(parts, escape.Line(note))...)
}

// details writes what goes under a row's heading.
func (p *printer) details(row *report.Row) {
	const indent = "  "
	if row.FirstTry != nil {
		tries := earlierTries(row)
		for i, try := range tries {
			p.line(indent, p.faint(tryName(i)), p.keyword(escape.Line(rowLabel(try))), p.faint(formatSeconds(try.DurationS)))
			p.failures(indent+indent, try)
			earlier := *try
			if report.IsRed(row) {
				earlier.Rerun = "" // it is printed once, at the end
			}
			p.fields(indent+indent, nextSteps(&earlier))
		}
		p.line(indent, p.faint(tryName(len(tries))), p.keyword(escape.Line(rowLabel(row))), p.faint(formatSeconds(row.DurationS)))
		if report.IsRed(row) {
			p.failures(indent+indent, row)
		}
	} else if report.IsRed(row) {
		p.failures(indent, row)
	}
	p.fields(indent, traceFields(row.Trace))
	if report.IsRed(row) {
		p.fields(indent, nextSteps(row))
	} else {
		notes := rowNotes(row)
		notes.add("inspect", inspectCommand(row))
		p.fields(indent, notes)
	}
}

// earlierTries returns the tries of a row that came before its last, in order.
func earlierTries(row *report.Row) (tries []*report.Row) {
	for try := row.FirstTry; try != nil; try = try.FirstTry {
		tries = append(tries, try)
	}
	slices.Reverse(tries)
	return tries
}

// tryName returns the label of the try with that index.
func tryName(index int) string {
	if names := []string{"first try", "second try", "third try"}; index < len(names) {
		return names[index]
	}
	return fmt.Sprintf("try %d", index+1)
}

// failures writes everything that went wrong in one try of a row.
func (p *printer) failures(indent string, row *report.Row) {
	failures := rowFailures(row)
	if len(failures) == 0 && row.File != "" {
		p.line(indent, p.paint(escape.Line(row.File), color.FgCyan))
	}
	for i, f := range failures {
		if i > 0 {
			p.blankLine()
		}
		p.failure(indent, f)
	}
	rest := otherDetails(row, failures)
	if len(failures) > 1 {
		p.blankLine()
	}
	p.fields(indent, rest)
}

// allSteps lists all that a row did. It leaves out the output of a failed step, which details prints.
func (p *printer) allSteps(row *report.Row) {
	checkLine := func(indent string, c *report.Check, title, took string) {
		why := ""
		failedInGreenRow := !c.OK && !report.IsRed(row)
		if c.Skipped || failedInGreenRow {
			why = escape.Line(c.Message)
		}
		p.line(indent, p.keyword(fmt.Sprintf("%-*s", labelWidth, checkState(c)))+escape.Line(title), p.faint(took), why)
	}
	eachStep(row.Steps, 0, func(step *report.Step, depth int) {
		indent := strings.Repeat("  ", depth+1)
		took := ""
		if step.Result != nil {
			took = formatSeconds(step.Result.DurationS)
		}
		checkLine(indent, &step.Check, stepTitle(step), took)
		if !step.OK && report.IsRed(row) {
			return
		}
		indent += strings.Repeat(" ", labelWidth)
		var shown fields
		if len(step.Steps) == 0 { // a flow step only repeats the result of its last step
			p.command(indent, stepCommand(step))
			shown.addResult(step, &report.Check{})
		}
		shown.addEffects(step)
		p.fields(indent, shown)
	})
	for _, assertion := range row.Assertions {
		checkLine("  ", &assertion.Check, assertionTitle(assertion), "")
	}
	if !report.IsRed(row) { // The details of a red row have them.
		p.fields("  ", conversationFields(row))
	}
}

// detailsText returns a row's details as plain text, for the formats that quote them.
func detailsText(row *report.Row) string {
	var p printer
	p.details(row)
	all := splitLines(p.String())
	for i := range all {
		all[i] = strings.TrimPrefix(all[i], "  ")
	}
	return strings.Join(all, "\n")
}
