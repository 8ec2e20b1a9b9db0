package row

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/report"
)

// assertionRun is an assertion that was evaluated. Nothing in it is masked.
type assertionRun struct {
	assertion *catalogue.Assertion
	report    report.Assertion
	status    Status
	redacted  bool // its message could reveal a sensitive result
	unchecked bool // it failed because it had nothing to compare with

	miswritten bool // it failed by a mistake in its expression
}

func (r *assertionRun) reason() string {
	return fmt.Sprintf("assertion %d (%s): %s", r.report.Index, r.report.Kind, shownMessage(r.report.Check, r.redacted))
}

// runAssertions evaluates every assertion, even after one has failed.
func (e *Execution) runAssertions(ctx context.Context, list []*catalogue.Assertion) []*assertionRun {
	runs := make([]*assertionRun, len(list))
	for index, a := range list {
		run := &assertionRun{
			assertion: a,
			report:    report.Assertion{Index: index, Kind: a.Kind, Step: a.Step},
			redacted:  e.top.assertionReadsSensitive(a),
		}
		run.report.Pos = a.Pos
		site := e.top.newWarningSite(a.Pos, a.Allow, run.redacted)
		s := &subject{ctx: warning.WithReceiver(ctx, site.add), frame: e.top, assertion: a}
		err := s.evaluate()
		_, run.unchecked = errors.AsType[result.Unchecked](err)
		run.miswritten = expression.IsMistake(err)
		res, _ := s.Result("") // without a result, hints match the message
		run.status = e.top.finishCheck(ctx, &run.report.Check, err, a.Hint, s.box, res)
		runs[index] = run
	}
	return runs
}

// checkSkippedReturncode requires exit code 0 when every returncode assertion on the step was skipped.
func checkSkippedReturncode(run *StepRun, asserted []*assertionRun) error {
	if !run.Step.Lenient || run.Status != Passed || run.Step.Refusal != "" || run.Result.ReturncodeChecked || run.Result.Returncode == 0 {
		return nil
	}
	for _, a := range asserted {
		_, checksCode := a.assertion.Check.(assertions.ReturncodeJudge)
		if checksCode && a.assertion.Step == run.Step.ID && a.status != Skipped {
			return nil
		}
	}
	return wrongCode(run.Result, 0)
}

// subject implements assertions.Subject: the row as one assertion sees it.
type subject struct {
	ctx       context.Context
	frame     *callFrame
	assertion *catalogue.Assertion
	box       *openBox
	allTries  bool // Result returns the time and the memory of all a step's tries
	withLabs  bool // Changes returns those in labs too

	instead *result.Result // if set, Result returns it for the assertion's own step
}

func (s *subject) evaluate() error {
	b, _, boxErr := s.frame.boxFor(s.ctx, s.assertion.On)
	s.box = cmp.Or(b, s.frame.exec.box)
	if s.assertion.If != "" {
		if err := s.frame.checkCondition(s.Env(), s.assertion.If); err != nil {
			return err
		}
	}
	if boxErr != nil {
		// Not wrapped, so that it is no ERROR of its own: the step that should have made the lab is to blame.
		return fmt.Errorf("it cannot be checked: %s", boxErr.Error())
	}
	placeholders := s.frame.resolver(s.ctx, s.box).Placeholders()
	kind, err := placeholders.Struct(s.assertion.Check)
	if err != nil {
		return err
	}
	if err := s.frame.checkOperands(s.ctx, placeholders, s.assertion.Check, kind); err != nil {
		return err
	}
	check := kind.(assertions.Kind)
	if err := check.Check(s.ctx, s); err != nil {
		return err
	}
	s.warnOfUnfinished(check)
	s.warnOfOldOutput(check)
	s.warnOfLastTry(check)
	s.warnOfSelfComparison()
	s.warnOfLabChanges(check)
	return nil
}

func (s *subject) Result(id string) (*result.Result, error) {
	run, err := s.frame.find(cmp.Or(id, s.assertion.Step))
	if err != nil {
		return nil, err
	}
	if s.instead != nil && id == "" {
		return s.instead, nil
	}
	if s.allTries {
		return &run.allTries, nil
	}
	return run.Result, nil
}

func (s *subject) Env() expression.Env {
	return withFields(s.ctx, s.frame.env(s.ctx, s.box, nil), expression.ObjectFunc(s.resultField))
}

// resultField looks a name up in the result of the assertion's step.
// That step need not have run for an expression that does not read it.
func (s *subject) resultField(name string) (any, bool, error) {
	res, err := s.Result("")
	if !hasField(res, name) {
		return nil, false, nil
	}
	if err != nil {
		return nil, true, err
	}
	return expression.Fields(s.ctx, res).Member(name)
}

func (s *subject) Compile(source string) (*expression.Program, error) { return s.frame.compile(source) }

func (s *subject) Files() (box.Files, error) {
	if !s.assertion.AfterItsStep {
		return s.box.Files(s.ctx), nil
	}
	run, err := s.frame.find(s.assertion.Step)
	if err != nil {
		return nil, err
	}
	kept := run.kept[s.assertion]
	return kept, kept.err
}

func (s *subject) Records(ctx context.Context, kind, name string) ([]map[string]any, error) {
	return s.frame.exec.records(ctx, s.box, kind, name)
}

func (s *subject) Changes() ([]box.Change, error) {
	run, err := s.frame.find(s.assertion.Step)
	if err != nil {
		return nil, err
	}
	if !run.compared {
		return nil, fmt.Errorf("the box could not be compared around step %q", run.Step.ID)
	}
	if run.box.spec.GuestHome != "" {
		return nil, fmt.Errorf("step %q ran in an attached guest, whose files are not compared: use an effect", run.Step.ID)
	}
	if s.withLabs {
		return slices.Concat(run.changes, run.labChanges), nil
	}
	return run.changes, nil
}

func (s *subject) Volatile() map[string]string { return s.frame.resolver(s.ctx, s.box).Volatile() }

// Secrets returns the secrets that Mask hides, and for which a golden file holds tokens.
func (s *subject) Secrets() *secrets.Set { return s.frame.exec.vars.Secrets }

func (s *subject) Mask(text string) string { return s.Secrets().MaskOutput(text) }

// Goldens returns golden files that --update cannot rewrite if a step
// failed, the product was intercepted, or the output is sensitive.
func (s *subject) Goldens() *assertions.Goldens {
	e := s.frame.exec
	if e.interceptor != nil || slices.ContainsFunc(e.finished, (*StepRun).failed) || s.frame.isSensitive(s.assertion.Step) || s.frame.assertionReadsSensitive(s.assertion) {
		return e.deps.ReadOnlyGoldens
	}
	return e.deps.Goldens
}

// IfRowPasses has do called once the row's verdict is a pass.
func (s *subject) IfRowPasses(do func()) {
	s.frame.exec.goldenUpdates = append(s.frame.exec.goldenUpdates, do)
}

// Written returns the assertion as its file has it, with its placeholders.
func (s *subject) Written() assertions.Kind { return s.assertion.Check }

func (s *subject) Row() string { return s.frame.exec.label }
