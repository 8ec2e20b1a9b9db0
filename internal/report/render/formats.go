// Package render turns a report.Document into text for people and files for other tools.
//
// [Terminal] prints a run while it happens, [RowText] prints one row, and [WriteChallenge] prints
// the result of `journey challenge`. [Formats] lists the reports that a user can ask for with a flag.
//
// To add a format, write a function like [WriteJUnit] in a file of its own and add a row to [Formats].
// The flag, its help and its use by `journey report` follow from that row. Anything in a document may
// come from the product under test, so a format must pass all text through package escape.
package render

import (
	"io"

	"github.com/journey/journey/internal/report"
)

// Format is a report that the user asks for with a flag.
type Format struct {
	Flag        string // the flag's name, without dashes
	Help        string // the flag's help text
	Destination Destination
	Write       func(io.Writer, *report.Document) error
}

// Destination is where a format is written.
type Destination int

const (
	// ToFile formats have a flag that takes the path of a file.
	ToFile Destination = iota
	// AfterSummary formats have a boolean flag, and are printed below the terminal's summary.
	AfterSummary
	// ToStdout formats have a boolean flag, and take over standard output.
	// Text for people then goes to standard error.
	ToStdout
)

// Formats returns every report format.
func Formats() []Format {
	return []Format{
		{"json", "print the JSON report, and nothing else, on standard output", ToStdout, report.WriteJSON},
		{"tap", "print TAP, and nothing else, on standard output", ToStdout, writeTAP},
		{"out", "write the JSON report to `FILE`", ToFile, report.WriteJSON},
		{"junit", "write JUnit XML to `FILE`", ToFile, WriteJUnit},
		{"html", "write a self-contained HTML report to `FILE`", ToFile, WriteHTML},
		{"record", "print a Markdown block to paste into a pull request", AfterSummary, writeRecord},
	}
}
