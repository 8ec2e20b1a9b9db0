// Package challenge tests the tests: it lies to journeys about what the product did,
// and reports the lies that they do not catch.
//
// There are three kinds of lie. The silent lie answers every cli step with a success that
// does nothing and prints nothing. A hollow lie answers one step with the output that it
// gave in an honest run, and does none of its work. An output lie lets one step run, and
// makes what it prints wrong.
//
// A cli step is lied about in the runner, by a row.Interceptor. A deep challenge also puts a
// stand-in on the box's PATH, to reach the product where any other step starts it.
//
// [Run] has three stages. It runs each row honestly and records its cli steps. It runs
// each row that passed against each of its lies. It then runs each row that was fooled
// honestly once more, and suggests a check that both honest runs pass and the lie does not.
//
// [RunCommand] tells the same lies to another test runner, through the stand-in alone.
//
// [RunLyingActions] is an ordinary run in which the steps that have effects get the silent lie.
package challenge

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/kinds/standin"
	"github.com/journey/journey/internal/report"
)

// Options say how strict and how patient a challenge is.
type Options struct {
	MinScore   float64       // the percentage of lies that must be caught
	MinTimeout time.Duration // no wait in a run against a lie is cut shorter than this
	Deep       bool          // also tell output lies, and lie about the product in steps other than cli
}

// reasonDeclaredToFail is why a row with partial support is not lied to.
const reasonDeclaredToFail = "it is declared to fail anyway"

// runner holds the state of one call of Run.
type runner struct {
	session *run.Session
	options Options
	spool   spool
}

// challengedRow is a row with all that the stages have found out about it.
type challengedRow struct {
	row      *plan.Row
	out      *report.ChallengedRow
	targets  []target
	starters []target // the other steps that start a process, which may be the product
	lies     []*lie

	first         *recorder // the honest run that the lies are made from
	second        *recorder // another honest run, if the row was fooled
	standIn       *standIn  // the stand-in of the first, in a deep challenge
	honestSeconds float64   // how long the first took
}

// Run runs a plan's rows honestly, and those that pass then against lies.
// An error means that it was refused, and nothing ran.
//
// It makes no run folder. So it keeps no box and no evidence, pushes out no
// earlier run, and leaves what --failed reads as it was.
func Run(ctx context.Context, s *run.Session, p *plan.Plan, o Options) (*report.Challenge, error) {
	began := time.Now()
	r := &runner{session: s, options: o}
	defer r.spool.close()

	doc := &report.Challenge{Schema: report.Schema, MinScore: o.MinScore, Deep: o.Deep, Rows: []*report.ChallengedRow{}}
	if p.NothingChanged {
		doc.Verdict = report.NothingChanged
	}
	var rows []*challengedRow
	byPlanned := map[*plan.Row]*challengedRow{}
	for _, planned := range p.Rows {
		c := r.newChallengedRow(planned)
		rows = append(rows, c)
		byPlanned[planned] = c
		doc.Rows = append(doc.Rows, c.out)
	}
	err := s.CheckPlan(ctx, p, plan.Limits{
		NoManual: "it is manual, and challenge never runs those",
		Unsuited: func(planned *plan.Row) *plan.Skip { return byPlanned[planned].whyUnsuited(o.Deep) },
	})
	if err != nil {
		return nil, err
	}

	r.runHonestly(ctx, rows)
	r.runLies(ctx, rows)
	r.explainFooled(ctx, rows)

	doc.Product, err = s.VerifyProduct()
	if err != nil {
		doc.Reason = s.Mask(err.Error())
	}
	doc.Interrupted = ctx.Err() != nil
	doc.Notices = s.Events.Notices()
	doc.DurationS = row.Seconds(time.Since(began))
	doc.Tally()
	return doc, nil
}

func (r *runner) newChallengedRow(planned *plan.Row) *challengedRow {
	c := &challengedRow{row: planned, out: &report.ChallengedRow{
		ID:             planned.Label(),
		Journey:        planned.Journey.Name,
		BaseCheckpoint: planned.CheckpointName,
		Params:         planned.Params,
		File:           planned.Journey.Path,
		Lies:           []*report.Lie{},
		Exempt:         []report.Exemption{},
	}}
	c.findTargets(r.session.Catalogue, planned.Journey.Steps, "")
	return c
}

// whyUnsuited returns why the row cannot be scored, or nil if its files give no reason.
func (c *challengedRow) whyUnsuited(deep bool) *plan.Skip {
	var reason string
	switch {
	case c.row.Support() == "partial":
		reason = reasonDeclaredToFail
	case len(c.targets) > 0, deep && len(c.starters) > 0:
		return nil
	case len(c.out.Exempt) > 0:
		reason = "it has no cli step that is not exempt"
	default:
		reason = "it has no cli step to lie about"
	}
	if reason != reasonDeclaredToFail {
		c.out.NotTried.Steps = len(c.starters)
	}
	return &plan.Skip{Reason: reason, Outcome: report.OutcomeSkipped}
}

// runStage runs rows on the job slots, as one stretch of the progress line. A row may be
// listed more than once, so play gets its index in rows.
func (r *runner) runStage(ctx context.Context, rows []plan.Row, play func(ctx context.Context, index int) *report.Row) []*report.Row {
	numbered := make([]*plan.Row, len(rows))
	for i := range rows {
		rows[i].Order = i
		numbered[i] = &rows[i]
	}
	return r.session.Schedule(ctx, numbered, func(ctx context.Context, planned *plan.Row) *report.Row {
		return play(ctx, planned.Order)
	})
}

// play runs a row, and drops its steps from the report, since a thousand rows would pile up their output.
func (r *runner) play(ctx context.Context, planned *plan.Row, o row.PlayOptions) *report.Row {
	out := row.Play(ctx, r.session.Deps(), planned, o)
	out.Steps, out.Assertions = nil, nil
	return out
}

// runHonestly records an honest run of each row, and plans the lies of those that pass.
func (r *runner) runHonestly(ctx context.Context, rows []*challengedRow) {
	stage := make([]plan.Row, len(rows))
	for i, c := range rows {
		c.first = newRecorder(c.targets, &r.spool)
		stage[i] = *c.row
	}
	reports := r.runStage(ctx, stage, func(ctx context.Context, i int) *report.Row {
		c := rows[i]
		if !r.options.Deep || len(c.starters) == 0 {
			return r.play(ctx, &stage[i], row.PlayOptions{Interceptor: c.first})
		}
		c.standIn = newStandIn(c, c.first, standin.Order{Mode: standin.Record})
		return r.play(ctx, &stage[i], row.PlayOptions{Interceptor: c.standIn})
	})
	for i, c := range rows {
		honest := reports[i]
		c.out.Honest = honest.Verdict
		c.honestSeconds = honest.DurationS
		switch {
		case report.IsRed(honest):
			c.out.Reason = "it does not pass honestly: " + honest.Reason
			c.out.Rerun = r.session.RerunCommand(c.row)
			if c.standIn != nil {
				c.out.Reason = "it does not pass honestly, with the stand-in for the product: " + honest.Reason
			}
		case honest.Verdict == report.Skip:
			c.out.Reason = honest.Reason
		case len(c.first.recordings) > 0 || len(c.calls()) > 0:
			c.planLies(r.options.Deep)
		case r.options.Deep:
			c.out.Reason = "no step ran the product"
		default:
			c.out.Reason = "no cli step ran that could be lied about"
			c.out.NotTried.Steps = len(c.starters)
		}
	}
}

// runLies runs each row against each of its lies, the slowest rows first.
func (r *runner) runLies(ctx context.Context, rows []*challengedRow) {
	var lies []*lie
	for _, c := range rows {
		lies = append(lies, c.lies...)
	}
	slices.SortStableFunc(lies, func(a, b *lie) int { return cmp.Compare(b.owner.honestSeconds, a.owner.honestSeconds) })

	stage := make([]plan.Row, len(lies))
	for i, l := range lies {
		stage[i] = *l.owner.row
		stage[i].ID += " (" + l.label() + ")"
	}
	reports := r.runStage(ctx, stage, func(ctx context.Context, i int) *report.Row {
		l := lies[i]
		began := time.Now()
		l.out.Outcome, l.out.Reason = r.runLie(ctx, l)
		l.out.DurationS = row.Seconds(time.Since(began))

		// The progress line counts a lie that was not caught as a failure.
		progress := row.NewReport(r.session.Deps(), &stage[i])
		if l.out.Outcome != report.OutcomeCaught {
			row.SetFailed(progress)
		}
		return progress
	})
	for i, l := range lies {
		if l.out.Outcome == "" { // It never started.
			l.out.Outcome, l.out.Reason = report.OutcomeError, reports[i].Reason
		}
	}
}

// explainFooled gives each lie that passed its step, its files and its fix. A fix must hold on
// every honest run, so it names only what a second one has in common with the first.
func (r *runner) explainFooled(ctx context.Context, rows []*challengedRow) {
	var fooled []*challengedRow
	var stage []plan.Row
	for _, c := range rows {
		if slices.ContainsFunc(c.lies, (*lie).fooled) {
			c.second = newRecorder(c.targets, nil)
			fooled = append(fooled, c)
			stage = append(stage, *c.row)
		}
	}
	r.runStage(ctx, stage, func(ctx context.Context, i int) *report.Row {
		return r.play(ctx, &stage[i], row.PlayOptions{Interceptor: fooled[i].second})
	})
	// This comes last, so that every secret that a step saves is known and masked.
	r.suggestFixes(fooled)
}
