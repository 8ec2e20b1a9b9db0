package run

import (
	"context"
	"testing"

	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/internal/report"
)

func TestRowThatNeedsAttentionSaysHowToRunItAgain(t *testing.T) {
	s, r := newSession(t, Options{Command: func(name string) []string { return []string{"journey", "run", name} }})
	for name, c := range map[string]struct {
		out  report.Row
		want string
	}{
		"a pass":             {report.Row{Verdict: report.Pass}, ""},
		"a failure":          {report.Row{Verdict: report.Fail}, "journey run j"},
		"a flaky pass":       {report.Row{Verdict: report.Pass, FirstTry: &report.Row{}}, "journey run j"},
		"a pass after a lie": {report.Row{Verdict: report.Pass, Lied: true}, "journey run j"},
	} {
		play := func(context.Context, *plan.Row) *report.Row { return &c.out }
		if got := s.playRow(t.Context(), r, Variant{PlayRow: play}).Rerun; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestFailFastStopsOnlyAtARealFailure(t *testing.T) {
	for lied, want := range map[bool]report.Verdict{false: report.Skip, true: report.Fail} {
		s, r := newSession(t, Options{Jobs: 1, FailFast: true})
		reports := s.Schedule(t.Context(), []*plan.Row{r, r}, func(context.Context, *plan.Row) *report.Row {
			return &report.Row{Verdict: report.Fail, Lied: lied}
		})
		if got := reports[1].Verdict; got != want {
			t.Errorf("lied is %v: the second row got %s, want %s", lied, got, want)
		}
	}
}
