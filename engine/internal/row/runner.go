package row

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/steps"
)

// stepRunner implements steps.Runner: what a kind that reaches beyond one box may do.
type stepRunner struct {
	frame *callFrame
	run   *StepRun
}

// Flow runs a flow's steps in a new frame. Its result is that of the last step that ran.
func (r *stepRunner) Flow(ctx context.Context, name string, with map[string]any) (*result.Result, error) {
	caller, run := r.frame, r.run
	flow := caller.exec.cat.Flows[name]
	if flow == nil {
		return nil, fmt.Errorf("there is no flow %q", name)
	}
	params := map[string]any{}
	maps.Copy(params, caller.params)
	maps.Copy(params, with)
	inner := &callFrame{
		exec:       caller.exec,
		parent:     caller,
		names:      flow.Names,
		params:     params,
		phase:      caller.phase,
		path:       caller.path + run.Step.ID + "/",
		defaultBox: run.report.On,
		sensitive:  run.Sensitive(),
		measured:   caller.measured || run.Step.Measured,
		allow:      run.warnings.allow,
	}
	if call, ok := run.Step.Kind.(steps.FlowCaller); ok {
		_, inner.with = call.Calls()
	}
	began := time.Now()
	outcome := inner.runSteps(ctx, flow.Steps)
	run.children = outcome.Steps
	run.cutShort = !reachedEnd(flow.Steps, outcome.Steps)

	res := &result.Result{}
	last := lastWithResult(outcome.Steps)
	if last != nil {
		res = resultOfFlow(last.Result)
		res.Duration, res.MaxRSS = time.Since(began), peakMemory(outcome.Steps)
		run.report.Sensitive = inner.sensitive || last.Sensitive()
		run.redacted = run.redacted || last.redacted // the flow step checks and saves from that result
	}
	failed := outcome.Failed
	if failed == nil {
		if last == nil {
			return nil, Skip("no step of the flow ran")
		}
		return res, nil
	}
	run.redacted = run.redacted || failed.redacted
	res.Failure = fmt.Sprintf("step %q of flow %s: %s", failed.Step.ID, name, failed.report.Message)
	if failed.Status > Failed {
		return res, WithStatus(failed.Status, errors.New(res.Failure))
	}
	return res, nil
}

func lastWithResult(runs []*StepRun) (last *StepRun) {
	for _, run := range runs {
		if run.Result != nil {
			last = run
		}
	}
	return last
}

// peakMemory returns the most memory that one of the steps used, or 0 if none was measured.
func peakMemory(runs []*StepRun) (peak int64) {
	for _, run := range runs {
		if run.Result != nil {
			peak = max(peak, run.Result.MaxRSS)
		}
	}
	return peak
}

// resultOfFlow returns a copy of a step's result without what that step has already been checked for.
func resultOfFlow(last *result.Result) *result.Result {
	res := *last
	res.ReturncodeChecked = true
	res.Failure = ""
	res.TimedOut, res.NotFound = false, false
	res.Evidence = nil
	return &res
}

func (r *stepRunner) Box(ctx context.Context, name string) (*worker.Client, error) {
	if name == "" {
		return r.run.box.lease.Worker, nil
	}
	b, err := r.frame.exec.namedBox(ctx, name, true)
	if err != nil {
		return nil, err
	}
	return b.lease.Worker, r.frame.exec.markBox(ctx, b)
}

func (r *stepRunner) Labs() steps.Labs { return labActions{r.frame.exec} }

func (r *stepRunner) Dirs() (repoRoot, catalogue string) {
	return r.frame.exec.cat.Root, r.frame.exec.cat.Dir
}

func (r *stepRunner) Sensitive() bool { return r.run.Sensitive() }

func (r *stepRunner) AddSecret(value string) {
	r.frame.exec.addCopiedSecret(r.run.Step.ID, value, false)
}
