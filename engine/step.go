package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/steps"
)

const (
	defaultTimeout = 120 * time.Second
	defaultWithin  = 10 * time.Second
	defaultEvery   = 100 * time.Millisecond
	// stuckAfter is how long past a step's timeout its worker may stay silent.
	stuckAfter = 45 * time.Second
)

// run takes one step through the shared loop, and leaves in run how it went.
func (f *frame) run(ctx context.Context, index int, run *stepRun) {
	step := run.step
	run.report = report.Step{Index: index, StepID: step.ID, Type: step.Type, Phase: f.phase, Sensitive: step.Sensitive || f.sensitive}
	run.report.Pos, f.t.tainted = step.Pos, false
	err := f.perform(ctx, run)
	run.redact = run.redact || f.t.tainted || run.report.Sensitive
	var unset *variables.UnsetError
	if f.phase == phaseCleanup && errors.As(err, &unset) {
		err = skip("it needs " + unset.Name + ", which was never saved")
		f.t.notices = append(f.t.notices, fmt.Sprintf("%s: the cleanup step %q was skipped: %v", step.Pos, step.ID, err))
	}
	run.status = f.conclude(ctx, &run.report.Check, err, step.Hint, run.box, run.result)
	if run.status >= failed && run.box != nil && f.phase != phaseRead && len(run.children) == 0 {
		added, _ := run.box.worker.Failed(ctx) // evidence is a help, and the failure stands without it
		run.report.Evidence = append(run.report.Evidence, added...)
	}
	if run.report.Sensitive {
		f.t.withheld, run.report.Evidence = append(f.t.withheld, run.report.Evidence...), nil
	}
}

func (f *frame) perform(ctx context.Context, run *stepRun) (err error) {
	step := run.step
	if step.If != "" {
		// The lab that it names may be absent for the very reason that the condition is false.
		b, _, _ := f.place(ctx, step.On)
		if holds, err := f.condition(f.env(ctx, cmp.Or(b, f.t.box), nil), step.If); err != nil || !holds {
			return cmp.Or(err, error(skip("its condition is false: "+step.If)))
		}
	}
	if run.box, run.report.On, err = f.place(ctx, step.On); err != nil {
		return err
	}
	call, err := f.prepare(ctx, run)
	if err != nil {
		return err
	}
	if err := f.readBefore(ctx, run); err != nil {
		return err
	}
	mark := -1
	if step.Compared || step.Refusal != "" && len(step.Effects) == 0 {
		if mark, err = run.box.worker.Mark(ctx); err != nil {
			return fault{err}
		}
	}
	err = f.retry(ctx, run, call)
	if mark >= 0 && run.result != nil {
		var failure error
		if run.changes, failure = run.box.worker.Changes(ctx, mark); failure != nil {
			return cmp.Or(err, error(fault{failure}))
		}
		run.compared = true
	}
	if err == nil {
		err = f.readAfter(ctx, run)
	}
	if err == nil && step.Refusal != "" {
		if err = nothingChanged(run); err == nil && f.phase == phaseSteps {
			f.t.refusals++
		}
	}
	return err
}

// stepCall is a step with its placeholders replaced.
type stepCall struct {
	kind    steps.Kind
	request steps.Request
	refusal string
}

func (f *frame) prepare(ctx context.Context, run *stepRun) (c stepCall, err error) {
	step, scope := run.step, f.view(ctx, run.box).placeholders()
	if c.kind, err = scope.Struct(step.Kind); err != nil {
		return c, err
	}
	c.request = steps.Request{
		Type: step.Type, ID: step.ID, Timeout: defaultTimeout, Otbox: scope.Known.OtboxSyntax(), Sensitive: run.report.Sensitive,
		OwnCodes: step.ExpectReturncode.Any || len(step.ExpectReturncode.Codes) > 0, Refusal: step.Refusal != "",
		Measured: step.Measured || f.measured,
	}
	if timed, ok := c.kind.(steps.Timed); ok {
		c.request.Timeout = timed.DefaultTimeout()
	}
	c.request.Timeout = step.Timeout.Or(c.request.Timeout)
	text := func(written string) string {
		value, failure := scope.Text(written)
		err = cmp.Or(err, failure)
		return value
	}
	c.request.Cwd, c.refusal = text(step.Cwd), text(step.Refusal)
	if err == nil && step.Refusal != "" && c.refusal == "" {
		return c, fault{errors.New("its refusal, " + step.Refusal + ", is empty in this row, and would match anything")}
	}
	if step.Stdin != nil {
		c.request.Stdin = new(text(*step.Stdin))
	}
	if len(step.Env) > 0 {
		c.request.Env = map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(step.Env)) {
			c.request.Env[name] = text(step.Env[name])
		}
	}
	if err == nil {
		c.request.Scope, err = f.carried(ctx, run.box, c.kind)
	}
	return c, err
}

// retry repeats a step until it passes, where it says so.
func (f *frame) retry(ctx context.Context, run *stepRun, call stepCall) (err error) {
	var within, every time.Duration
	if r := run.step.Retry; r != nil {
		within, every = r.Within.Or(defaultWithin), r.Every.Or(defaultEvery)
	}
	f.t.poll(ctx, within, every, func() bool {
		if run.step.Retry != nil {
			run.report.Attempts++
		}
		if err = f.attempt(ctx, run, call); err == nil {
			err = f.judge(ctx, run, call)
		}
		return statusOf(err) != failed
	})
	return err
}

// attempt runs a step once, or lets the trial's liar answer for it.
func (f *frame) attempt(ctx context.Context, run *stepRun, call stepCall) (err error) {
	t, b := f.t, run.box
	call.request.Timeout = t.bound(call.request.Timeout)
	if t.vars.secrets && !t.s.secrets.Empty() {
		call.request.Secrets = t.s.secrets.Values()
	}
	honest := func() (*result.Result, error) {
		if !steps.InRunner(call.kind) {
			for _, step := range t.begun[b.told : len(t.begun)-1] {
				call.request.Begun = append(call.request.Begun, steps.Begun{ID: step.id, Ago: time.Since(step.at)})
			}
			b.told = len(t.begun)
		}
		bounded := ctx
		if call.request.Timeout > 0 {
			var cancel context.CancelFunc
			bounded, cancel = context.WithTimeout(ctx, call.request.Timeout+stuckAfter)
			defer cancel()
		}
		return steps.Run(bounded, call.kind, call.request, b.worker, &runner{f, run})
	}
	t.begun, run.children = append(t.begun, begun{run.step.ID, time.Now()}), nil
	var res *result.Result
	if _, isProduct := call.kind.(steps.ProductCall); isProduct && t.liar != nil && f.phase == phaseSteps {
		res, err = t.liar.answer(ctx, productCall{f, run, call}, honest)
	} else {
		res, err = honest()
	}
	if run.result = res; res != nil {
		if res.Stdout.Spill != "" && res.Stdout.Fetch == nil || res.Stderr.Spill != "" && res.Stderr.Fetch == nil {
			fetch := b.worker.Fetch(context.WithoutCancel(ctx))
			res.Stdout.Fetch, res.Stderr.Fetch = fetch, fetch
		}
		run.report.Evidence, t.drawn = slices.Clone(res.Evidence), t.drawn || res.IsScreen
		for name, value := range res.Vars {
			t.vars.save(name, value)
		}
	}
	if _, isFlow := call.kind.(steps.FlowCaller); !isFlow && f.phase == phaseSteps {
		t.ran++
	}
	switch {
	case ctx.Err() != nil:
		return fault{context.Cause(ctx)}
	case err != nil && statusOf(err) != skipped:
		return fault{err}
	case err == nil && res.TimedOut:
		if !t.deadline.IsZero() && !time.Now().Before(t.deadline) {
			return errors.New(joinReasons("the journey's timeout ran out", res.Failure))
		}
		res.Failure = joinReasons("it timed out after "+call.request.Timeout.Round(time.Millisecond).String(), res.Failure)
	}
	return err
}

func joinReasons(first, second string) string {
	if second == "" {
		return first
	}
	return first + ": " + second
}

// judge weighs a result against the step's keys, and saves what it asks to be saved.
func (f *frame) judge(ctx context.Context, run *stepRun, call stepCall) error {
	step, res := run.step, run.result
	if err := judgeEnding(run, call.refusal); err != nil {
		return err
	}
	if len(step.Expect)+len(step.Save) == 0 {
		return nil
	}
	env := f.env(ctx, run.box, res)
	for _, source := range step.Expect {
		if err := f.check(env, source); err != nil {
			return err
		}
	}
	// All are evaluated before any is saved, so their order cannot matter.
	saved := make(map[string]any, len(step.Save))
	for _, name := range slices.Sorted(maps.Keys(step.Save)) {
		program, err := f.t.s.cat.Expressions.Compile(step.Save[name])
		if err == nil {
			saved[name], err = program.Value(env)
		}
		if err == nil && saved[name] == nil {
			err = errors.New("it has no value")
		}
		if err != nil {
			return fmt.Errorf("save %s = %s: %w", name, step.Save[name], err)
		}
	}
	for name, value := range saved {
		f.t.vars.save(name, value)
		delete(f.params, name) // what a step saves is over everything
		if run.report.Sensitive || f.t.tainted {
			f.t.s.addSecret(name, value, 1)
		}
	}
	return nil
}
