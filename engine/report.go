package engine

import "github.com/journey/journey/internal/report"

// The result of a run, which docs/reference/formats.md describes as JSON. Secrets are masked in it.
type (
	// Report is the result of a whole run.
	Report = report.Document
	// RowReport is the result of one row.
	RowReport = report.Row
	// StepReport is the result of one step of a row.
	StepReport = report.Step
	// AssertionReport is the result of one assertion of a row.
	AssertionReport = report.Assertion
	// Verdict is how a row or a run ended.
	Verdict = report.Verdict
)

// The verdicts of a row.
const (
	Pass  = report.Pass
	Fail  = report.Fail  // the product did not do what the journey says
	Error = report.Error // nothing was proved about the product
	Skip  = report.Skip
)

// Observer hears what happens during a run, one call at a time. Set it in Options.
type Observer = report.Observer

// ReadReport reads a report that was written as JSON.
func ReadReport(path string) (*Report, error) { return report.Read(path) }
