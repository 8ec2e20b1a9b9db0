package row

import (
	"context"
	"slices"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/scope"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/steps"
)

// Interceptor stands between a row's [[steps]], flows included, and the product.
// Setup, cleanup and checkpoints always meet the real product.
type Interceptor interface {
	// Intercept returns the result of one call of the product. next makes the call for real.
	Intercept(ctx context.Context, c Call, next func() (*result.Result, error)) (*result.Result, error)
}

// Watcher is an Interceptor that also follows the row's own box, to reach a product that other steps start.
type Watcher interface {
	// BeforeStep is called before each attempt of a step in that box, in every phase.
	BeforeStep(ctx context.Context, c Call) error
	// AfterSteps is called when the cleanup is over, and the box's processes still run.
	AfterSteps(ctx context.Context, w *worker.Client) error
}

// Call is one attempt of a step.
type Call struct {
	frame *callFrame
	run   *StepRun
	call  *stepCall
}

// Run returns the step that is being attempted. The attempts of a retried step share it.
func (c Call) Run() *StepRun { return c.run }

// Step returns the step as it is written.
func (c Call) Step() *catalogue.Step { return c.run.Step }

// FlowPath returns the ids of the flow steps that led to this one, each followed by a slash.
func (c Call) FlowPath() string { return c.frame.path }

// Box returns the box that the step runs in.
func (c Call) Box() Box { return c.run.box }

// Worker returns the worker of that box.
func (c Call) Worker() *worker.Client { return c.run.box.lease.Worker }

// Phase returns the part of the journey that the step is in.
func (c Call) Phase() Phase { return c.frame.phase }

// Garble makes the output of the real call wrong, wherever the step sends it.
func (c Call) Garble() { c.call.request.Garbled = true }

// BoxEnv returns the variables that [env] tables set in that box.
func (c Call) BoxEnv() map[string]string { return c.run.box.env }

// Cwd returns the folder that the product would start in.
func (c Call) Cwd() string { return c.run.box.Paths().Path(c.call.request.Cwd) }

// Argv returns the command line that would run, or nil if the kind does not say.
func (c Call) Argv() []string {
	runner, ok := c.call.kind.(steps.ProductRunner)
	if !ok {
		return nil
	}
	args, _ := runner.ProductArgs()
	return slices.Concat(c.run.box.product, args)
}

// AfterFailure reports whether an earlier step has failed, as a soft one can.
func (c Call) AfterFailure() bool { return c.frame.anyStep((*StepRun).failed) }

// Resolver returns the variables as the step sees them.
func (c Call) Resolver(ctx context.Context) scope.Resolver { return c.frame.resolver(ctx, c.run.box) }

// Resolvers returns the variables as the step would see them in each open box, by the box's name.
// The row's own box has the empty name.
func (c Call) Resolvers(ctx context.Context) map[string]scope.Resolver {
	all := map[string]scope.Resolver{}
	for _, b := range c.frame.exec.openBoxes() {
		all[b.name] = c.frame.resolver(ctx, b)
	}
	return all
}
