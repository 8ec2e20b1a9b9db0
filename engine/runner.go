package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/steps"
)

// runner is the steps.Runner of one step.
type runner struct {
	*frame
	run *stepRun
}

func (r *runner) Flow(ctx context.Context, name string, with map[string]any) (*result.Result, error) {
	flow := r.t.s.cat.Flows[name]
	if flow == nil {
		return nil, fmt.Errorf("there is no flow %q", name)
	}
	params := map[string]any{}
	for name, value := range r.params {
		params[name] = value
	}
	for name, value := range with {
		params[name] = value
	}
	inner := &frame{
		t: r.t, parent: r.frame, names: flow.Names, params: params, phase: r.phase,
		path: r.path + r.run.step.ID + "/", on: r.run.report.On, sensitive: r.run.report.Sensitive,
		measured: r.measured || r.run.step.Measured,
	}
	runs, broken := inner.runList(ctx, flow.Steps)
	r.run.children = runs
	var res *result.Result
	for _, run := range runs {
		if run.result != nil {
			res = new(*run.result)
			res.ReturncodeChecked, res.Failure, res.TimedOut, res.NotFound, res.Evidence = true, "", false, false, nil
			r.run.report.Sensitive = inner.sensitive || run.report.Sensitive
		}
	}
	if broken == nil {
		if res == nil {
			return nil, skip("no step of the flow ran")
		}
		return res, nil
	}
	if res == nil {
		res = &result.Result{}
	}
	r.run.redact = broken.redact
	res.Failure = fmt.Sprintf("step %q of flow %s: %s", broken.step.ID, name, broken.report.Message)
	if broken.status > failed {
		return res, withStatus(broken.status, errors.New(res.Failure))
	}
	return res, nil
}

func (r *runner) Box(ctx context.Context, name string) (*worker.Client, error) {
	if name == "" {
		return r.run.box.worker, nil
	}
	b, err := r.t.namedBox(ctx, name)
	if err != nil {
		return nil, err
	}
	return b.worker, nil
}

func (r *runner) Labs() steps.Labs { return r.t.rowLabs() }

func (r *runner) Dirs() (repoRoot, catalogue string) { return r.t.s.cat.Root, r.t.s.cat.Dir }

func (r *runner) Sensitive() bool { return r.run.report.Sensitive }

func (r *runner) AddSecret(value string) { r.t.s.secrets.Add(r.run.step.ID, value) }
