package plan

import (
	"cmp"
	"strings"

	"github.com/journey/journey/internal/report"
)

// This file is the only place that marks a row as skipped. skipByFiles decides when the
// plan is made, and ApplyLimits adds what is known only just before it runs.

// Skip says why a row does not run.
type Skip struct {
	Reason  string
	Outcome string // as reports spell it
}

// Skip returns why the row does not run, or nil if it does.
func (r *Row) Skip() *Skip { return r.skip }

// skipByFiles applies the rules that need only the files and the selection.
// noCheckpoint is the reason why no checkpoint meets the journey's preconditions, if none does.
func skipByFiles(row *Row, noCheckpoint string, sel Selection, tier1 bool) *Skip {
	j := row.Journey
	switch {
	case j.Disposition != "":
		return &Skip{j.Reason, j.Disposition}
	case row.Support() == "none":
		return &Skip{cmp.Or(row.Declared.Reason, "it is declared as not supported"), report.OutcomeNotAttempted}
	case j.Manual && row.askedAs == "" && !sel.Manual:
		return &Skip{"it is manual: name it, or give --manual", report.OutcomeSkipped}
	case j.Tier == 1 && !tier1:
		return &Skip{"it is tier 1: give --tier 1, or use the ssh driver", report.OutcomeSkipped}
	case noCheckpoint != "" && sel.Box == "":
		return &Skip{noCheckpoint, report.OutcomeSkipped}
	}
	return nil
}

// Limits are further reasons to skip a row, which come from the command or the machine. Every field is optional.
type Limits struct {
	// NoManual is the reason of a command that never runs a manual journey, even a named one.
	NoManual string
	// Unsuited returns why the command has no use for a row, or nil.
	Unsuited func(*Row) *Skip
	// Missing returns the row's requirements that this machine does not meet.
	Missing func(*Row) ([]string, error)
}

// ApplyLimits skips the rows that the command or the machine cannot run.
func (p *Plan) ApplyLimits(limits Limits) error {
	for _, row := range p.Rows {
		if limits.NoManual != "" && row.Journey.Manual {
			row.skip = &Skip{limits.NoManual, report.OutcomeSkipped}
		}
		if row.skip == nil && limits.Unsuited != nil {
			row.skip = limits.Unsuited(row)
		}
		if row.skip != nil || limits.Missing == nil {
			continue
		}
		missing, err := limits.Missing(row)
		if err != nil {
			return err
		}
		if len(missing) > 0 {
			row.skip = &Skip{"it requires " + strings.Join(missing, "; "), report.OutcomeSkipped}
		}
	}
	return nil
}
