package plan

import (
	"strings"
	"testing"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/report"
)

func TestFirstRuleThatAppliesSkipsARow(t *testing.T) {
	unsupported := &catalogue.Declared{Support: "none"}
	manual := catalogue.Journey{Manual: true}
	for _, c := range []struct {
		name            string
		journey         catalogue.Journey
		row             Row
		noCheckpoint    string
		sel             Selection
		tier1           bool
		reason, outcome string // empty if it runs
	}{
		{name: "an ordinary row"},
		{name: "a disposition", journey: catalogue.Journey{Disposition: "blocked", Reason: "later"}, row: Row{Declared: unsupported}, reason: "later", outcome: "blocked"},
		{name: "unsupported", journey: manual, row: Row{Declared: unsupported}, reason: "not supported", outcome: report.OutcomeNotAttempted},
		{name: "manual", journey: manual, reason: "it is manual", outcome: report.OutcomeSkipped},
		{name: "manual and named", journey: manual, row: Row{askedAs: "j"}},
		{name: "manual with --manual", journey: manual, sel: Selection{Manual: true}},
		{name: "tier 1", journey: catalogue.Journey{Tier: 1}, noCheckpoint: "none fits", reason: "tier 1", outcome: report.OutcomeSkipped},
		{name: "tier 1 asked for", journey: catalogue.Journey{Tier: 1}, tier1: true},
		{name: "no checkpoint", noCheckpoint: "none fits", reason: "none fits", outcome: report.OutcomeSkipped},
		{name: "no checkpoint but a box", noCheckpoint: "none fits", sel: Selection{Box: "b"}},
	} {
		c.row.Journey = &c.journey
		var got Skip
		if skip := skipByFiles(&c.row, c.noCheckpoint, c.sel, c.tier1); skip != nil {
			got = *skip
		}
		if got.Outcome != c.outcome || !strings.Contains(got.Reason, c.reason) {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}

func TestLimitsProbeOnlyRowsThatWouldRun(t *testing.T) {
	ordinary := &catalogue.Journey{}
	p := &Plan{Rows: []*Row{
		{ID: "never by hand", Journey: &catalogue.Journey{Manual: true}},
		{ID: "by its file", Journey: ordinary, skip: &Skip{Reason: "by its file"}},
		{ID: "unsuited", Journey: ordinary},
		{ID: "it requires git; make", Journey: ordinary},
	}}
	probes := 0
	err := p.ApplyLimits(Limits{
		NoManual: "never by hand",
		Unsuited: func(r *Row) *Skip {
			if strings.HasPrefix(r.ID, "it requires") {
				return nil
			}
			return &Skip{Reason: "unsuited"}
		},
		Missing: func(*Row) ([]string, error) {
			probes++
			return []string{"git", "make"}, nil
		},
	})
	if err != nil || probes != 1 {
		t.Fatalf("got %v after %d probes", err, probes)
	}
	for _, r := range p.Rows {
		if r.Skip() == nil || r.Skip().Reason != r.ID {
			t.Errorf("got %+v, want the reason %q", r.Skip(), r.ID)
		}
	}
}
