package row

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/steps"
)

// DefaultTimeout bounds a step whose file and kind set no timeout.
const DefaultTimeout = 120 * time.Second

const (
	defaultRetryWithin = 10 * time.Second
	defaultRetryEvery  = 100 * time.Millisecond
	// workerGrace is how long after a step's timeout its worker may stay silent before it counts as lost.
	workerGrace = 45 * time.Second
)

// stepCall is a step with its placeholders replaced.
type stepCall struct {
	kind    steps.Kind
	request steps.Request
	refusal string
}

func (f *callFrame) prepareCall(ctx context.Context, run *StepRun) (stepCall, error) {
	step := run.Step
	placeholders := f.resolver(ctx, run.box).Placeholders()
	kind, err := placeholders.Struct(step.Kind)
	if err != nil {
		return stepCall{}, err
	}
	if err := f.checkOperands(ctx, placeholders, step.Kind, kind); err != nil {
		return stepCall{}, err
	}
	if err := resolveReturncodes(run, placeholders); err != nil {
		return stepCall{}, err
	}
	timeout := DefaultTimeout
	if timed, ok := kind.(steps.Timed); ok {
		timeout = timed.DefaultTimeout()
	}
	if starter, ok := kind.(steps.LabStarter); ok {
		timeout += f.exec.bootTime(starter.Starts())
	}
	// expand keeps the first error in err.
	expand := func(written string) string {
		value, textErr := placeholders.Text(written)
		err = cmp.Or(err, textErr)
		return value
	}
	call := stepCall{kind: kind, request: steps.Request{
		Type:      step.Type,
		ID:        step.ID,
		Cwd:       expand(step.Cwd),
		Timeout:   step.Timeout.Or(timeout),
		Otbox:     f.exec.cat.Project.Otbox(),
		Strict:    f.exec.cat.Project.Strict,
		Retries:   step.Retry != nil,
		Sensitive: run.Sensitive(),
		OwnCodes:  step.ExpectReturncode.Given(),
		Expects:   len(step.Expect)+len(step.Texts)+len(step.Save)+len(step.Effects) > 0,
		Refusal:   step.Refusal != "",
		Measured:  step.Measured || f.measured,
	}}
	call.refusal = expand(step.Refusal)
	if err == nil && step.Refusal != "" && call.refusal == "" {
		return call, AsError(errors.New("its refusal, " + step.Refusal + ", is empty in this row, and would match anything"))
	}
	if step.Stdin != nil {
		call.request.Stdin = new(expand(*step.Stdin))
	}
	if len(step.Env) > 0 {
		call.request.Env = map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(step.Env)) {
			call.request.Env[name] = expand(step.Env[name])
		}
	}
	if err != nil {
		return call, err
	}
	if err := f.prepareModel(ctx, run, kind); err != nil {
		return call, AsError(err)
	}
	call.request.Scope, err = f.valuesForWorker(ctx, run.box, kind)
	return call, err
}

// attempt runs a step once, and sets run.Result. It returns an error only if there is nothing to check.
func (f *callFrame) attempt(ctx context.Context, run *StepRun, call stepCall) error {
	e := f.exec
	call.request.Timeout = e.limitWait(call.request.Timeout)
	call.request.Secrets = e.secretValues()
	e.started = append(e.started, stepStart{run.Step.ID, time.Now(), run})
	run.children = nil

	send := func() (*result.Result, error) { return f.send(ctx, run, call) }
	intercepted := Call{frame: f, run: run, call: &call}
	if watcher, ok := e.interceptor.(Watcher); ok && run.box == e.box && !steps.InRunner(call.kind) {
		if err := watcher.BeforeStep(ctx, intercepted); err != nil {
			return AsError(err)
		}
	}
	var err error
	if _, isProduct := call.kind.(steps.ProductCall); isProduct && e.interceptor != nil && f.phase == PhaseSteps {
		run.Result, err = e.interceptor.Intercept(ctx, intercepted, send)
	} else {
		run.Result, err = send()
	}
	if run.Result != nil {
		markUncollected(run, call.kind)
		e.absorbResult(ctx, run)
	}
	if _, isFlow := call.kind.(steps.FlowCaller); !isFlow && f.phase == PhaseSteps {
		e.stepsRun++
	}

	switch {
	case ctx.Err() != nil:
		return AsError(context.Cause(ctx))
	case StatusOf(err) == Skipped && checksResult(run.Step):
		return errors.New(err.Error() + ", so there is nothing to check: give this step the same if")
	case StatusOf(err) == Skipped:
		return err
	case err != nil:
		return AsError(err)
	case !run.Result.TimedOut:
		return nil
	case !e.deadline.IsZero() && !time.Now().Before(e.deadline):
		return errors.New(joinReasons("the journey's timeout ran out", run.Result.Failure))
	}
	reason := "it timed out"
	if call.request.Timeout > 0 { // or else the kind has a limit of its own, which its failure names
		reason += " after " + call.request.Timeout.Round(time.Millisecond).String()
	}
	run.Result.Failure = joinReasons(reason, run.Result.Failure)
	return nil
}

// expressionTimeout returns limit, or what is left of the journey's timeout if that is less.
// It is at least a second, so that the assertions after a step that timed out still say what they see.
func (e *Execution) expressionTimeout(limit time.Duration) time.Duration {
	if !e.deadline.IsZero() {
		limit = min(limit, time.Until(e.deadline))
	}
	return max(limit, time.Second)
}

// send hands a step to its box.
func (f *callFrame) send(ctx context.Context, run *StepRun, call stepCall) (*result.Result, error) {
	e, b := f.exec, run.box
	if !steps.InRunner(call.kind) {
		// A `since` key may name a step that ran elsewhere, so the worker learns when those started.
		for _, step := range e.started[b.stepsSeen : len(e.started)-1] {
			call.request.Begun = append(call.request.Begun, steps.Begun{ID: step.id, Ago: time.Since(step.at)})
		}
		b.stepsSeen = len(e.started)
	}
	if call.request.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, call.request.Timeout+workerGrace)
		defer cancel()
	}
	return b.Step(ctx, call.kind, call.request, &stepRunner{frame: f, run: run})
}

// absorbResult takes the evidence and variables of a new result, and makes its long output readable.
func (e *Execution) absorbResult(ctx context.Context, run *StepRun) {
	res := run.Result
	for _, out := range []*result.Output{&res.Stdout, &res.Stderr} {
		if out.Spill != "" && out.Fetch == nil {
			out.Fetch = run.box.Fetch(context.WithoutCancel(ctx))
		}
	}
	res.ProseFirst = e.cat.Project.Otbox()
	run.report.Evidence = slices.Clone(res.Evidence)
	e.usedTerminal = e.usedTerminal || res.IsScreen
	for _, w := range res.Warnings {
		run.warnings.add(w)
	}
	res.Warnings = nil // a flow step shares the result of its last step
	for name, value := range res.Vars {
		e.vars.Save(name, value)
	}
}
