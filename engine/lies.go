package engine

import (
	"context"
	"slices"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/steps"
)

// liar stands between a row's [[steps]], flows included, and the product.
// Setup, cleanup and checkpoints always meet the real one.
type liar interface {
	// answer gives the result of one call of the product. honest makes the call for real.
	answer(ctx context.Context, c productCall, honest func() (*result.Result, error)) (*result.Result, error)
}

// productCall is one attempt of a step that is a whole call of the product.
type productCall struct {
	frame *frame
	run   *stepRun
	call  stepCall
}

// silence gives a success that did nothing.
func (c productCall) silence() *result.Result {
	// With no measurement of memory, max_rss_mb would fail and pass for a check that caught the lie.
	res := &result.Result{Cwd: c.run.box.worker.Box.Path(c.call.request.Cwd), MaxRSS: 1}
	if runner, ok := c.call.kind.(steps.ProductRunner); ok {
		args, _ := runner.ProductArgs()
		res.Argv = slices.Concat(c.run.box.product, args)
	}
	return res
}

// actionLiar silences every call that has effects.
type actionLiar struct {
	lied bool // before anything had failed, so that a failure may be the lie's
}

func (l *actionLiar) answer(_ context.Context, c productCall, honest func() (*result.Result, error)) (*result.Result, error) {
	if len(c.run.step.Effects) == 0 {
		return honest()
	}
	l.lied = l.lied || !c.frame.hasFailed()
	return c.silence(), nil
}

// lieAboutActions readies rows for --lying-actions.
func (s *Session) lieAboutActions(rows []*Row) {
	for _, row := range rows {
		for step := range s.cat.Walk(row.journey.Steps) {
			if _, isProduct := step.Kind.(steps.ProductCall); isProduct && len(step.Effects) > 0 {
				row.liar = &actionLiar{}
			}
		}
		switch {
		case row.skip != "":
		case row.liar == nil:
			row.skip, row.outcome = "it has no cli step with effects to lie about", report.OutcomeNotAttempted
		case row.declared != nil && row.declared.Support == "partial":
			row.skip, row.outcome = "it is declared to fail anyway", report.OutcomeNotAttempted
		}
	}
}

// judgeLies gives a run of --lying-actions its verdict.
func judgeLies(doc *report.Document) {
	doc.LyingActions = true
	doc.Tally()
}
