package render

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/report"
)

// This file has the words for runs, rows and checks that all formats share.

// runLabel returns the run's verdict, or PLAN for a dry run.
func runLabel(d *report.Document) string {
	if d.DryRun && d.Verdict == report.Pass {
		return "PLAN"
	}
	return string(d.Verdict)
}

// countsText returns the run's totals, such as "4 passed, 1 failed". It leaves out counts of zero.
func countsText(d *report.Document) string {
	flaky, planned := 0, 0
	for _, row := range d.Rows {
		if row.Outcome == report.OutcomeFlaky {
			flaky++
		}
		if row.Verdict == "" {
			planned++
		}
	}
	var parts []string
	add := func(n int, text string) {
		if n > 0 {
			parts = append(parts, text)
		}
	}
	passed := fmt.Sprintf("%d passed", d.PassCount)
	if flaky > 0 {
		passed += fmt.Sprintf(" (%d flaky)", flaky)
	}
	add(d.PassCount, passed)
	add(d.FailCount, fmt.Sprintf("%d failed", d.FailCount))
	add(d.ErrorCount, plural(d.ErrorCount, "error"))
	add(d.QuarantinedCount, fmt.Sprintf("%d quarantined", d.QuarantinedCount))
	add(planned, fmt.Sprintf("%d planned", planned))
	add(d.SkipCount, fmt.Sprintf("%d skipped", d.SkipCount))
	return cmp.Or(strings.Join(parts, ", "), "0 rows")
}

// provenance returns the fields that say what was tested, and where.
func provenance(d *report.Document) fields {
	var f fields
	commit := d.Commit
	if d.Dirty {
		commit = strings.TrimSpace(commit + " (dirty)")
	}
	f.add("commit", commit)
	f.add("product sha256", d.Product.SHA256)
	f.add("product digest", d.Product.Digest)
	f.add("platform", d.Platform)
	f.add("driver", d.Driver)
	if d.Shard != nil {
		f.add("shard", d.Shard.String())
	}
	f.add("journey", d.Version)
	return f
}

// rowLabel returns the row's verdict, or PLAN for a row of a dry run.
func rowLabel(r *report.Row) string { return cmp.Or(string(r.Verdict), "PLAN") }

// notableOutcome returns the row's outcome, or "" if that only repeats its verdict.
func notableOutcome(r *report.Row) string {
	switch r.Outcome {
	case report.OutcomePass, report.OutcomeFail, report.OutcomeError, report.OutcomeSkipped:
		return ""
	}
	return r.Outcome
}

// agreementLabel returns AGREES or DISAGREES if the journey declares a result for the row, and else "".
func agreementLabel(r *report.Row) string {
	switch {
	case r.Agrees == nil:
		return ""
	case *r.Agrees:
		return "AGREES"
	}
	return "DISAGREES"
}

// failureWord returns one word for why a row counts against the run.
func failureWord(r *report.Row) string {
	switch {
	case r.Verdict == report.Fail:
		return "failed"
	case r.Verdict == report.Error:
		return "error"
	case r.Lied:
		return "fooled"
	}
	return r.Outcome
}

func stepTitle(s *report.Step) string {
	title := fmt.Sprintf("step %q", s.StepID)
	if s.Phase != "" && s.Phase != "steps" {
		title = s.Phase + " " + title
	}
	if s.On != "" {
		title += " on " + s.On
	}
	return title
}

func assertionTitle(a *report.Assertion) string {
	if a.Step == "" {
		return "assertion " + a.Kind
	}
	return fmt.Sprintf("assertion %s of step %q", a.Kind, a.Step)
}

func checkState(c *report.Check) string {
	switch {
	case !c.OK:
		return "failed"
	case c.Skipped:
		return "skipped"
	}
	return "ok"
}

// position returns the file:line at which a check is written.
func position(c *report.Check) string { return c.String() }

// stepCommand returns the command that a step ran, as one would type it in its box.
func stepCommand(step *report.Step) string {
	if step.Result == nil {
		return ""
	}
	if step.Result.Command != "" {
		return strings.TrimSpace(step.Result.Command)
	}
	argv := slices.Clone(step.Result.Argv)
	if step.Type == "cli" && len(argv) > 0 && filepath.IsAbs(argv[0]) {
		argv[0] = filepath.Base(argv[0]) // the product is on the box's PATH
	}
	return shellword.Join(argv...)
}
