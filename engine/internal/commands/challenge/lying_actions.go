package challenge

import (
	"context"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/steps"
)

// RunLyingActions runs a plan with a silent success in place of each cli step that has effects.
// The run is green if every row that was lied to fails. An error means that it was refused, and nothing ran.
func RunLyingActions(ctx context.Context, s *run.Session, p *plan.Plan) (*report.Document, error) {
	return s.Run(ctx, p, run.Variant{
		Limits: plan.Limits{
			Unsuited: func(planned *plan.Row) *plan.Skip { return whyNoLyingActions(s.Catalogue, planned) },
		},
		PlayRow: func(ctx context.Context, planned *plan.Row) *report.Row {
			return playWithLyingActions(ctx, s, planned)
		},
		// A dry run tells no lie, and so gets an ordinary verdict.
		BeforeTally: func(doc *report.Document) { doc.LyingActions = !doc.DryRun },
	})
}

func playWithLyingActions(ctx context.Context, s *run.Session, planned *plan.Row) *report.Row {
	interceptor := &lyingInterceptor{isTarget: func(call row.Call) bool { return isAction(call.Step()) }}
	out := row.Play(ctx, s.Deps(), planned, row.PlayOptions{Interceptor: interceptor})
	out.Lied = interceptor.lied
	if out.Lied {
		out.Rerun = s.RerunCommand(planned)
	}
	return out
}

// whyNoLyingActions returns why lying to a row would prove nothing, or nil.
func whyNoLyingActions(cat *catalogue.Catalogue, planned *plan.Row) *plan.Skip {
	switch {
	case !hasAction(cat, planned.Journey):
		return &plan.Skip{Reason: "it has no cli step with effects to lie about", Outcome: report.OutcomeNotAttempted}
	case planned.Support() == "partial":
		return &plan.Skip{Reason: reasonDeclaredToFail, Outcome: report.OutcomeNotAttempted}
	}
	return nil
}

// hasAction reports whether a journey's steps, or the flows that they call, include an action.
func hasAction(cat *catalogue.Catalogue, j *catalogue.Journey) bool {
	for step := range cat.Walk(j.Steps) {
		if isAction(step) {
			return true
		}
	}
	return false
}

// isAction reports whether a step is a call of the product that has effects.
func isAction(step *catalogue.Step) bool {
	_, isProduct := step.Kind.(steps.ProductCall)
	return isProduct && len(step.Effects) > 0
}
