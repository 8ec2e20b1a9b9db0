package run

import (
	"time"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/report"
)

// applyQuarantine excuses a row that failed while its journey is quarantined. After the last day it
// fails one that passed or skipped, since a date that nobody has to act on would stay in the file for good.
func applyQuarantine(out *report.Row, j *catalogue.Journey, now time.Time) {
	until := string(j.QuarantineUntil)
	hasEnded := now.UTC().Format(time.DateOnly) > until
	if until == "" || out.Verdict == report.Skip && !hasEnded {
		return
	}
	out.QuarantineUntil = until
	why := ""
	if j.Reason != "" {
		why = ": " + j.Reason
	}
	switch {
	case !hasEnded:
		out.Notices = append(out.Notices, "quarantined until "+until+why)
		if report.IsRed(out) || out.Outcome == report.OutcomeFlaky {
			out.Outcome = report.OutcomeQuarantined
		}
	case report.IsRed(out):
		out.Notices = append(out.Notices, "its quarantine ended on "+until+why)
	default:
		what := "it passed"
		if out.Verdict == report.Skip {
			what = "it is skipped (" + out.Reason + ")"
		}
		out.Verdict, out.Outcome = report.Fail, report.OutcomeFail
		out.Reason = what + ", but its quarantine ended on " + until + ": remove the quarantine, or move the date"
	}
}
