package row

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/scope"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/variables"
)

// callFrame runs the steps of one file: the execution's own, or those of one call of a flow.
type callFrame struct {
	exec   *Execution
	parent *callFrame
	names  *variables.Names // the variables that the file may use
	params map[string]any   // the flow's parameters
	with   map[string]any   // those that this call gave, as they are written
	phase  Phase
	path   string // the ids of the flow steps that led here, each followed by a slash

	// These are inherited from the flow step.
	defaultBox string // where a step with no `on` runs
	sensitive  bool
	measured   bool
	allow      []string // the names of the warnings that are accepted

	byID map[string]*StepRun
}

// runSteps runs a list. It goes on after a failure only if the step is soft, or during cleanup.
func (f *callFrame) runSteps(ctx context.Context, list []*catalogue.Step) Outcome {
	var outcome Outcome
	for index, step := range list {
		run := &StepRun{Step: step}
		f.runStep(ctx, index, run)
		f.remember(run)
		outcome.Steps = append(outcome.Steps, run)
		if run.Status < Failed {
			continue
		}
		if outcome.Failed == nil || outcome.Failed.Status == Failed && run.Status > Failed {
			outcome.Failed = run
		}
		goesOn := f.phase == PhaseCleanup || step.Soft && run.Status == Failed
		if !goesOn || ctx.Err() != nil {
			break
		}
	}
	return outcome
}

// reachedEnd reports whether every step of a list was attempted, and every step of its flows.
func reachedEnd(list []*catalogue.Step, runs []*StepRun) bool {
	return len(runs) == len(list) && !slices.ContainsFunc(runs, func(run *StepRun) bool { return run.cutShort })
}

// remember lets later steps find a step by its id. If an id is repeated, it names the first.
func (f *callFrame) remember(run *StepRun) {
	if f.byID == nil {
		f.byID = map[string]*StepRun{}
	}
	if f.byID[run.Step.ID] == nil {
		f.byID[run.Step.ID] = run
	}
}

// find returns the step with that id, in this frame or one that called it. It is an error if the step has no result.
func (f *callFrame) find(id string) (*StepRun, error) {
	var run *StepRun
	for frame := f; frame != nil && run == nil; frame = frame.parent {
		run = frame.byID[id]
	}
	if run == nil || run.Result == nil {
		return nil, fmt.Errorf("step %q never ran", id)
	}
	return run, nil
}

// anyStep reports whether test is true of a step in this frame or one that called it.
func (f *callFrame) anyStep(test func(*StepRun) bool) bool {
	for frame := f; frame != nil; frame = frame.parent {
		for _, run := range frame.byID {
			if test(run) {
				return true
			}
		}
	}
	return false
}

// Member makes a frame the `steps` object of expressions.
func (f *callFrame) Member(id string) (any, bool, error) {
	run, err := f.find(id)
	if err != nil {
		return nil, false, nil
	}
	return run.Result, true, nil
}

func (f *callFrame) resolver(ctx context.Context, b *openBox) scope.Resolver {
	return scope.Resolver{Scope: f.exec.vars, Names: f.names, Params: f.params, Box: b, Ctx: ctx}
}

// env returns what an expression sees in a box. If res is not nil, its fields are names too.
func (f *callFrame) env(ctx context.Context, b *openBox, res *result.Result) expression.Env {
	env := f.resolver(ctx, b).Env().With("steps", f)
	env.OnEmpty = func(names []string, why string) error { return f.refuseVacuous(ctx, names, why) }
	env.Timeout = f.exec.expressionTimeout(DefaultTimeout)
	env.Requests = func(id string) ([]map[string]any, error) { return b.Records(ctx, "requests", id) }
	if res != nil {
		env = withFields(ctx, env, expression.Fields(ctx, res))
	}
	return env
}

// withFields returns an environment in which the fields of a result are names too.
func withFields(ctx context.Context, env expression.Env, fields expression.Object) expression.Env {
	return env.Over(expression.ObjectFunc(func(name string) (any, bool, error) {
		field, isField, err := fields.Member(name)
		if !isField || !result.YieldsToVariable(name) {
			return field, isField, err
		}
		variable, isVariable, variableErr := env.Lookup(name)
		if !isVariable {
			return field, true, err
		}
		warning.Raise(ctx, warning.HiddenField, "%s is the variable here, and not the step's field of that name: rename the variable, or write steps.ID.%[1]s for the field", name)
		return variable, true, variableErr
	}))
}

// boxFor returns the box that an `on` key names, and that name.
func (f *callFrame) boxFor(ctx context.Context, on string) (*openBox, string, error) {
	name := f.defaultBox
	if on != "" {
		var err error
		if name, err = f.resolver(ctx, f.exec.box).Placeholders().Text(on); err != nil {
			return f.exec.box, "", err
		}
	}
	if name == "" {
		return f.exec.box, "", nil
	}
	b, err := f.exec.namedBox(ctx, name, false)
	return b, name, AsError(err)
}

func (f *callFrame) compile(source string) (*expression.Program, error) {
	return f.exec.cat.Expressions.Compile(source)
}

func (f *callFrame) evaluate(env expression.Env, source string) (any, error) {
	program, err := f.compile(source)
	if err != nil {
		return nil, err
	}
	return program.Value(env)
}

// checkCondition evaluates an `if` key. It returns a Skip error if that is false.
func (f *callFrame) checkCondition(env expression.Env, source string) error {
	value, err := f.evaluate(env, source)
	if err != nil {
		return fmt.Errorf("if %s: %w", source, err)
	}
	holds, isBool := value.(bool)
	if !isBool {
		return errors.New("if " + source + ": it is neither true nor false")
	}
	if !holds {
		return Skip("its condition is false: " + source)
	}
	return nil
}

// expect returns an error unless an expression is true.
func (f *callFrame) expect(env expression.Env, source string) error {
	program, err := f.compile(source)
	if err != nil {
		return err
	}
	return program.Check(env)
}
