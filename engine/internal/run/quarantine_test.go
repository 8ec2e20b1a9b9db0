package run

import (
	"testing"
	"time"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/report"
)

func TestAQuarantineLastsThroughItsDayInUTC(t *testing.T) {
	lastMoment := time.Date(2030, 2, 1, 8, 59, 59, 0, time.FixedZone("Tokyo", 9*60*60))
	for _, c := range []struct {
		verdict       report.Verdict
		outcome       string
		during, after report.Verdict // of the run
	}{
		{report.Pass, report.OutcomePass, report.Pass, report.Fail},
		{report.Pass, report.OutcomeFlaky, report.Pass, report.Fail},
		{report.Fail, report.OutcomeFail, report.Pass, report.Fail},
		{report.Error, report.OutcomeError, report.Pass, report.Error},
		{report.Skip, report.OutcomeSkipped, report.NothingChecked, report.Fail},
	} {
		for now, want := range map[time.Time]report.Verdict{lastMoment: c.during, lastMoment.Add(time.Second): c.after} {
			doc := report.Document{Rows: []*report.Row{{Verdict: c.verdict, Outcome: c.outcome}}}
			applyQuarantine(doc.Rows[0], &catalogue.Journey{QuarantineUntil: "2030-01-31"}, now)
			doc.Tally()
			if doc.Verdict != want {
				t.Errorf("%s at %s: the run is %s, want %s", c.outcome, now, doc.Verdict, want)
			}
		}
	}
}
