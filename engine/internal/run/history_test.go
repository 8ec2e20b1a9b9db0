package run

import (
	"os"
	"testing"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/internal/report"
)

// newSession returns a session on a project with one journey, and that journey's row.
func newSession(t *testing.T, o Options) (*Session, *plan.Row) {
	t.Helper()
	j := &catalogue.Journey{Name: "j"}
	s, err := Open(&catalogue.Catalogue{Root: t.TempDir(), Journeys: []*catalogue.Journey{j}}, o)
	if err != nil {
		t.Fatal(err)
	}
	if err := s.MakeStateDir(); err != nil {
		t.Fatal(err)
	}
	return s, &plan.Row{ID: "j", Journey: j}
}

// recordRun stores one run in which a row was repeated with those reports.
func recordRun(s *Session, r *plan.Row, reports ...*report.Row) {
	rows := make([]*plan.Row, len(reports))
	for i := range rows {
		rows[i] = r
	}
	s.updateHistory(rows, reports)
}

func TestFailedPicksWhatWasRedWhenItLastRan(t *testing.T) {
	pass := &report.Row{Journey: "j", Verdict: report.Pass}
	fail := &report.Row{Journey: "j", Verdict: report.Fail}
	skip := &report.Row{Journey: "j", Verdict: report.Skip}
	flaky := &report.Row{Journey: "j", Verdict: report.Pass, Outcome: report.OutcomeFlaky}
	for _, c := range []struct {
		name             string
		runs             [][]*report.Row
		allowFlaky, want bool
	}{
		{name: "it never ran"},
		{name: "it failed", runs: [][]*report.Row{{pass}, {fail}}, want: true},
		{name: "it was fixed", runs: [][]*report.Row{{fail}, {pass}}},
		{name: "it was skipped since", runs: [][]*report.Row{{fail}, {skip}}, want: true},
		{name: "one repeat failed", runs: [][]*report.Row{{fail, pass}}, want: true},
		{name: "it was flaky", runs: [][]*report.Row{{flaky}}, want: true},
		{name: "it was allowed to be flaky", runs: [][]*report.Row{{flaky}}, allowFlaky: true},
		{name: "its journey was deleted", runs: [][]*report.Row{{{Journey: "gone", Verdict: report.Fail}}}},
	} {
		s, r := newSession(t, Options{AllowFlaky: c.allowFlaky})
		for _, reports := range c.runs {
			recordRun(s, r, reports...)
		}
		if kept, err := s.keepFailed([]*plan.Row{r}); err != nil || (len(kept) == 1) != c.want {
			t.Errorf("%s: got %d rows and %v", c.name, len(kept), err)
		}
	}
}

func TestDamagedHistoryIsStartedAgain(t *testing.T) {
	for _, text := range []string{"{", `{"version": 1}`, `{"version": 2, "rows": {"old": {"journey": "j"}}}`} {
		s, r := newSession(t, Options{})
		if err := os.WriteFile(s.StateDir("history.json"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		recordRun(s, r, &report.Row{Journey: "j", Verdict: report.Pass, DurationS: 2})
		if rows := s.readHistory().Rows; len(rows) != 1 || rows["j"].Seconds != 2 {
			t.Errorf("%s: got %v", text, rows)
		}
	}
}
