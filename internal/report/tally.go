package report

import (
	"fmt"
	"slices"
)

// Tally sets the counts and the run's verdict from the rows and Reason.
//
// A document with no rows is green: a filter that matches nothing is refused
// before there is one, which leaves an empty shard and an empty --failed.
func (d *Document) Tally() {
	d.PassCount, d.FailCount, d.ErrorCount, d.SkipCount = 0, 0, 0, 0
	for _, row := range d.Rows {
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
		d.Verdict, d.Reason = d.judgeLies()
	case d.FailCount > 0:
		d.Verdict = Fail
	case d.ErrorCount > 0 || d.Interrupted:
		d.Verdict = Error
	case slices.ContainsFunc(d.Rows, d.refusesFlaky):
		d.Verdict = Fail
	case len(d.Rows) == 0 && d.Verdict == NothingChanged:
	case len(d.Rows) > 0 && d.PassCount == 0 && !d.DryRun:
		d.Verdict = NothingChecked
	default:
		d.Verdict = Pass
	}
}

// judgeLies turns the verdict round: the run is green when some row was lied to, and every such row failed.
func (d *Document) judgeLies() (_ Verdict, reason string) {
	lied, fooled, broken := 0, 0, 0
	for _, row := range d.Rows {
		if row.Lied {
			lied++
		}
		if row.Lied && row.Verdict == Pass {
			fooled++
		} else if row.Verdict == Error || row.Verdict == Fail && !row.Lied {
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

// ExitCode is 0 for a green run, else 1.
func (d *Document) ExitCode() int {
	if d.Verdict == Pass || d.Verdict == NothingChanged {
		return 0
	}
	return 1
}

func (d *Document) refusesFlaky(row *Row) bool {
	return row.Outcome == OutcomeFlaky && !d.AllowFlaky
}

// VerdictNote says what the counts do not: why a run is red with no red row, or green with none that passed.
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
	case slices.ContainsFunc(d.Rows, d.refusesFlaky):
		return "a row that passes only on its rerun is not green without --allow-flaky"
	}
	return ""
}

// CountsAgainstRun says whether a row counts against the run. One that failed when it was lied to did its job.
func CountsAgainstRun(d *Document, row *Row) bool {
	if d.ExitCode() == 0 {
		return false
	}
	if row.Lied {
		return row.Verdict == Pass || row.Verdict == Error
	}
	return IsRed(row) || d.refusesFlaky(row)
}
