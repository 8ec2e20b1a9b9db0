package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/report"
)

// assertionRun is an assertion that was evaluated. Nothing in it is masked yet.
type assertionRun struct {
	report report.Assertion
	status status
	redact bool
}

// assert evaluates every assertion.
func (t *trial) assert(ctx context.Context, list []*catalogue.Assertion) []*assertionRun {
	runs := make([]*assertionRun, len(list))
	for index, a := range list {
		run := &assertionRun{report: report.Assertion{Index: index, Kind: a.Kind, Step: a.Step}}
		run.report.Pos, t.tainted = a.Pos, false
		s := &subject{frame: t.top, ctx: ctx, assertion: a}
		err := s.evaluate()
		run.redact = t.tainted
		res, _ := s.Result("") // without one, the hint goes by the message
		run.status = t.top.conclude(ctx, &run.report.Check, err, a.Hint, s.box, res)
		runs[index] = run
	}
	return runs
}

// unweighed asks 0 of a step after all, where each assertion on its return code was skipped.
func unweighed(run *stepRun, list []*catalogue.Assertion, asserted []*assertionRun) error {
	if !run.step.Lenient || run.status != passed || run.step.Refusal != "" || run.result.ReturncodeChecked || run.result.Returncode == 0 {
		return nil
	}
	for i, a := range list {
		if _, weighs := a.Check.(assertions.ReturncodeJudge); weighs && a.Step == run.step.ID && asserted[i].status != skipped {
			return nil
		}
	}
	return wrongCode(run.result, "0")
}

// subject is the row as one assertion sees it.
type subject struct {
	*frame
	ctx       context.Context
	assertion *catalogue.Assertion
	box       *openBox
}

func (s *subject) evaluate() error {
	b, _, missing := s.place(s.ctx, s.assertion.On)
	s.box = cmp.Or(b, s.t.box)
	if source := s.assertion.If; source != "" {
		if holds, err := s.condition(s.Env(), source); err != nil || !holds {
			return cmp.Or(err, error(skip("its condition is false: "+source)))
		}
	}
	if missing != nil {
		return fmt.Errorf("it cannot be checked: %s", missing.Error()) // the step that should have made the lab has the blame
	}
	kind, err := s.view(s.ctx, s.box).placeholders().Struct(s.assertion.Check)
	if err != nil {
		return err
	}
	return kind.(assertions.Kind).Check(s.ctx, s)
}

func (s *subject) Result(id string) (*result.Result, error) {
	run, err := s.find(cmp.Or(id, s.assertion.Step))
	if err != nil {
		return nil, err
	}
	return run.result, nil
}

func (s *subject) Env() expression.Env { return s.env(s.ctx, s.box, nil).Over(ownResult{s}) }

// ownResult is the assertion's step, which need not have run for an expression that does not read it.
type ownResult struct{ s *subject }

func (o ownResult) Member(name string) (any, bool, error) {
	_, common, _ := new(result.Result).Member(name)
	run := o.s.results[o.s.assertion.Step]
	if !common && (run == nil || run.result == nil || run.result.Fields[name] == nil) {
		return nil, false, nil
	}
	res, err := o.s.Result("")
	if err != nil {
		return nil, true, err
	}
	return res.Member(name)
}

func (s *subject) Compile(source string) (*expression.Program, error) {
	return s.t.s.cat.Expressions.Compile(source)
}

func (s *subject) Files() (box.Files, error) { return s.box.worker.Files(s.ctx), nil }

func (s *subject) Records(ctx context.Context, kind, name string) ([]map[string]any, error) {
	return s.box.worker.Records(ctx, kind, name)
}

func (s *subject) Changes() ([]box.Change, error) {
	run, err := s.find(s.assertion.Step)
	if err != nil {
		return nil, err
	}
	if !run.compared {
		return nil, fmt.Errorf("the box could not be compared around step %q", run.step.ID)
	}
	return run.changes, nil
}

func (s *subject) Volatile() map[string]string { return s.view(s.ctx, s.box).volatile() }

func (s *subject) Mask(text string) string { return s.t.s.secrets.MaskOutput(text) }

// Goldens rewrites nothing from a row whose steps failed, or that was lied to, or from a sensitive step.
func (s *subject) Goldens() *assertions.Goldens {
	unfit := func(run *stepRun) bool {
		return run.status >= failed || run.report.Sensitive && run.step.ID == s.assertion.Step
	}
	if s.t.s.opts.Update && (s.t.liar != nil || slices.ContainsFunc(s.t.done, unfit)) {
		return assertions.NewGoldens(s.t.s.goldenDir(), false)
	}
	return s.t.s.goldens
}

func (s *subject) Row() string { return s.t.label }

// volatile gives the values that differ between two runs of a row, by their variables' names.
func (w view) volatile() map[string]string {
	all := map[string]string{}
	names := []string{"project", "home", "tmp", "box_root", "box_id", "repo_root", "catalogue", "stage", "nonce"}
	for port := range w.box.ports {
		if names = append(names, "port"); port != "" {
			names[len(names)-1] += "." + port
		}
	}
	for _, name := range names {
		if w.box.worker.Remote && (name == "repo_root" || name == "catalogue") {
			all["repo_root"] = w.box.worker.Box.RepoRoot // asking for these would send the working tree
		} else if value, found, _ := w.builtin(name); found { // these cannot fail once they are known
			all[name] = fmt.Sprint(value)
		}
	}
	return all
}
