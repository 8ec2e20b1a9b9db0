package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/journey/journey/internal/report"
)

// ChallengeOptions say how strict and how patient a challenge is.
type ChallengeOptions struct {
	MinScore   float64       // the percentage of lies that must be caught
	MinTimeout time.Duration // no wait in a run against a lie is cut shorter than this
}

// challenge is one run of Challenge.
type challenge struct {
	s     *Session
	opts  ChallengeOptions
	spool spool
}

// contender is a row that is challenged.
type contender struct {
	row     *Row
	out     *report.ChallengedRow
	targets []*target
	honest  *recorder
	again   *recorder // a second honest run, of a row that was fooled
	seconds float64   // of the honest run
	lies    []*lie
}

// Challenge runs a plan's rows honestly, and those that pass then against lies.
// An error means that it was refused, and nothing ran.
//
// It makes no run folder. So it keeps no box and no evidence, pushes out no
// earlier run, and leaves what --failed reads as it was.
func (s *Session) Challenge(ctx context.Context, plan *Plan, opts ChallengeOptions) (*report.Challenge, error) {
	began, c := time.Now(), &challenge{s: s, opts: opts}
	defer c.spool.close()
	doc := &report.Challenge{Schema: report.Schema, MinScore: opts.MinScore, Rows: []*report.ChallengedRow{}}
	if plan.nothingChanged {
		doc.Verdict = report.NothingChanged
	}
	all := make([]*contender, len(plan.Rows))
	for i, row := range plan.Rows {
		all[i] = c.enter(row)
		doc.Rows = append(doc.Rows, all[i].out)
	}
	if err := s.ready(ctx, plan); err != nil {
		return nil, err
	}
	c.runHonestly(ctx, all)
	c.tellLies(ctx, all)
	c.explain(ctx, all)

	if s.product != nil {
		pinned := &report.Document{Product: report.Product{SHA256: s.product.SHA256, Digest: s.product.Digest, Path: s.product.Path}}
		s.describeGuests(pinned)
		doc.Product = pinned.Product
		if err := s.product.Verify(); err != nil {
			doc.Reason = s.Mask(err.Error())
		}
	}
	doc.Interrupted, doc.Notices, doc.DurationS = ctx.Err() != nil, s.observer.notices, seconds(time.Since(began))
	doc.Tally()
	return doc, nil
}

// enter finds a row's cli steps, and the reason why it cannot be scored, where the files give one.
func (c *challenge) enter(row *Row) *contender {
	j := row.journey
	k := &contender{row: row, out: &report.ChallengedRow{
		ID: row.label(), Journey: j.Name, BaseCheckpoint: row.base, Params: row.params, File: j.Path,
		Lies: []*report.Lie{}, Exempt: []report.Exemption{},
	}}
	k.findTargets(c.s.cat, j.Steps, "")
	switch {
	case j.Manual:
		row.skip = "it is manual, and challenge never runs those"
	case row.skip != "":
	case row.declared != nil && row.declared.Support == "partial":
		row.skip = "it is declared to fail anyway"
	case len(k.targets) == 0 && len(k.out.Exempt) > 0:
		row.skip = "it has no cli step that is not exempt"
	case len(k.targets) == 0:
		row.skip = "it has no cli step to lie about"
	}
	return k
}

// stage runs rows on the job slots, as one stretch of the progress line.
func (c *challenge) stage(ctx context.Context, rows []*Row, run func(context.Context, *Row) *report.Row) []*report.Row {
	planned := make([]*report.Row, len(rows))
	for i, row := range rows {
		row.order = i
		planned[i] = c.s.blankRow(row)
	}
	c.s.observer.tell(func(to report.Observer) { to.Planned(planned) })
	return c.s.schedule(ctx, rows, run)
}

// against gives a copy of the row that meets l.
func (k *contender) against(l liar) *Row {
	row := *k.row
	row.liar = l
	return &row
}

// briefly runs a row and lets go of its steps' output, which a thousand rows would pile up.
func (c *challenge) briefly(ctx context.Context, row *Row) *report.Row {
	out := c.s.runRow(ctx, row)
	out.Steps, out.Assertions = nil, nil
	return out
}

func (c *challenge) runHonestly(ctx context.Context, all []*contender) {
	rows := make([]*Row, len(all))
	for i, k := range all {
		k.honest = newRecorder(k.targets, &c.spool)
		rows[i] = k.against(k.honest)
	}
	for i, out := range c.stage(ctx, rows, c.briefly) {
		k := all[i]
		k.out.Honest, k.seconds = out.Verdict, out.DurationS
		switch {
		case isRed(out):
			k.out.Reason, k.out.Rerun = "it does not pass honestly: "+out.Reason, c.s.rerunCommand(k.row)
		case out.Verdict == report.Skip:
			k.out.Reason = out.Reason
		case len(k.honest.takes) == 0:
			k.out.Reason = "no cli step ran that could be lied about"
		default:
			k.planLies()
		}
	}
}

// planLies gives a row a hollow lie for each step that acts, and the silent one.
func (k *contender) planLies() {
	for _, at := range k.targets {
		if t := k.honest.takes[at]; t != nil && t.acts() {
			k.lies = append(k.lies, &lie{of: k, hollow: t, out: &report.Lie{Kind: report.LieHollow, Step: at.name(), Pos: at.step.Pos}})
		}
	}
	k.lies = append(k.lies, &lie{of: k, out: &report.Lie{Kind: report.LieSilent}})
	for _, l := range k.lies {
		k.out.Lies = append(k.out.Lies, l.out)
	}
}

func (c *challenge) tellLies(ctx context.Context, all []*contender) {
	var lies []*lie
	for _, k := range all {
		lies = append(lies, k.lies...)
	}
	slices.SortStableFunc(lies, func(a, b *lie) int { return cmp.Compare(b.of.seconds, a.of.seconds) })
	rows := make([]*Row, len(lies))
	for i, l := range lies {
		rows[i] = l.of.against(nil)
		rows[i].ID += " (" + cmp.Or(l.out.Step, l.out.Kind) + ")"
	}
	reports := c.stage(ctx, rows, func(ctx context.Context, row *Row) *report.Row {
		l, shown := lies[row.order], c.s.blankRow(row)
		if c.tell(ctx, l); l.out.Outcome != report.OutcomeCaught {
			shown.Verdict = report.Fail
		}
		return shown
	})
	for i, l := range lies {
		if l.out.Outcome == "" { // it never started
			l.out.Outcome, l.out.Reason = report.OutcomeError, reports[i].Reason
		}
	}
}

// explain gives each lie that passed its step, its files and its fix. A fix must
// hold on every honest run, so it names only what a second one has in common with the first.
func (c *challenge) explain(ctx context.Context, all []*contender) {
	var fooled []*contender
	var rows []*Row
	for _, k := range all {
		if slices.ContainsFunc(k.lies, (*lie).fooled) {
			k.again = newRecorder(k.targets, nil)
			fooled, rows = append(fooled, k), append(rows, k.against(k.again))
		}
	}
	c.stage(ctx, rows, c.briefly)
	c.propose(fooled)
}
