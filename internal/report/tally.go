package report

import (
	"fmt"
	"slices"
)

// Tally sets the counts and the run's verdict from the rows and Reason.
//
// A document with no rows is green. That happens only for an empty shard, or when --failed or
// --changed-since selects nothing: any other filter that matches nothing is refused before the run.
func (d *Document) Tally() {
	d.PassCount, d.FailCount, d.ErrorCount, d.SkipCount, d.QuarantinedCount = 0, 0, 0, 0, 0
	for _, row := range d.Rows {
		if IsExcused(row) {
			d.QuarantinedCount++
			continue
		}
		switch row.Verdict {
		case Pass:
			d.PassCount++
		case Fail:
			d.FailCount++
		case Error:
			d.ErrorCount++
		case Skip:
			d.SkipCount++
		}
	}
	switch {
	case d.Reason != "":
		d.Verdict = Error
	case d.LyingActions && !d.Interrupted:
		d.Verdict, d.Reason = d.lyingVerdict()
	case d.FailCount > 0:
		d.Verdict = Fail
	case d.ErrorCount > 0 || d.Interrupted:
		d.Verdict = Error
	case slices.ContainsFunc(d.Rows, d.isUnacceptedFlaky):
		d.Verdict = Fail
	case len(d.Rows) == 0 && d.Verdict == NothingChanged:
		// The engine has set this verdict, and it stands.
	case len(d.Rows) > 0 && d.PassCount+d.QuarantinedCount == 0 && !d.DryRun:
		d.Verdict = NothingChecked
	default:
		d.Verdict = Pass
	}
}

// lyingVerdict returns the verdict of a run with --lying-actions, where failure is what is wanted.
// The run is green if at least one row was lied to, and every such row failed.
func (d *Document) lyingVerdict() (verdict Verdict, reason string) {
	var lied, fooled, broken int
	for _, row := range d.Rows {
		if row.Lied {
			lied++
		}
		switch {
		case row.Lied && row.Verdict == Pass:
			fooled++
		case row.Verdict == Error, row.Verdict == Fail && !row.Lied:
			broken++
		}
	}
	switch {
	case fooled > 0:
		return Fail, fmt.Sprintf("%d of the %d rows that were lied to still passed", fooled, lied)
	case broken > 0:
		return Error, fmt.Sprintf("rows that broke for another reason than the lie: %d", broken)
	case lied == 0:
		return NothingChecked, "no row was lied to: give a cli step some [[steps.effects]]"
	}
	return Pass, ""
}

// ExitCode returns 0 for a green run, else 1.
func (d *Document) ExitCode() int {
	if d.Verdict == Pass || d.Verdict == NothingChanged {
		return 0
	}
	return 1
}

// isUnacceptedFlaky reports whether a row passed only on its rerun, in a run without --allow-flaky.
func (d *Document) isUnacceptedFlaky(row *Row) bool {
	return row.Outcome == OutcomeFlaky && !d.AllowFlaky
}

// VerdictNote explains a verdict that the counts do not explain, such as a red run with no red row.
// It returns "" if there is nothing to add.
func VerdictNote(d *Document) string {
	switch {
	case d.Reason != "":
		return d.Reason
	case d.Interrupted:
		return "the run was interrupted"
	case d.DryRun:
		return "a dry run: nothing ran"
	case d.Verdict == NothingChanged:
		return "no row is affected by what changed"
	case d.Verdict == NothingChecked:
		return "every row was skipped, so nothing was checked"
	case len(d.Rows) == 0 && d.Shard != nil:
		return "this shard has no rows"
	case len(d.Rows) == 0:
		return "there were no rows to run"
	case d.Verdict == Pass && slices.ContainsFunc(d.Rows, func(r *Row) bool { return r.Lied }):
		return "every row that was lied to failed, as it should"
	case slices.ContainsFunc(d.Rows, d.isUnacceptedFlaky):
		return "a row that passes only on its rerun is not green without --allow-flaky"
	case d.Verdict == Pass && d.QuarantinedCount > 0 && d.PassCount == 0:
		return "no row passed: the run is green only because a quarantined row does not fail it"
	case d.Verdict == Pass && d.QuarantinedCount > 0:
		return "a quarantined row does not fail the run"
	}
	return ""
}

// CountsAgainstRun reports whether a row is a reason that the run is red.
// A row that was lied to is expected to fail, so it counts if it passed.
func CountsAgainstRun(d *Document, row *Row) bool {
	if d.ExitCode() == 0 || IsExcused(row) {
		return false
	}
	if row.Lied {
		return row.Verdict == Pass || row.Verdict == Error
	}
	return IsRed(row) || d.isUnacceptedFlaky(row)
}
