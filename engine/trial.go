package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/internal/report"
)

// The lists that a step can be in. The last is for the reads of effects.
const (
	phaseSetup      = "setup"
	phaseSteps      = "steps"
	phaseCleanup    = "cleanup"
	phaseCheckpoint = "checkpoint"
	phaseAudit      = "audit"
	phaseRead       = "read"
)

// trial is one use of a box by steps: a row, the build of a checkpoint, a scenario or a command.
type trial struct {
	s     *Session
	label string // names its evidence
	vars  *scope
	box   *openBox
	labs  labSet
	top   *frame

	began    time.Time
	liar     liar
	limit    time.Duration // when set, no wait is longer
	deadline time.Time     // of the journey's timeout; cleanup has none

	done     []*stepRun // the steps of the top frame, in order
	begun    []begun    // every step, in order
	ran      int        // the [[steps]] that ran, flows aside
	refusals int
	restores []restore
	notices  []string
	evidence []string // the collected files, relative to the run's folder
	withheld []string // the evidence of sensitive steps
	drawn    bool     // a step gave a screen
	tainted  bool     // the check at hand has read a sensitive step's result
}

type begun struct {
	id string
	at time.Time
}

func (s *Session) newTrial(label string, vars *scope, names *variables.Names) *trial {
	t := &trial{s: s, label: label, vars: vars, began: time.Now()}
	t.top = &frame{t: t, names: names}
	return t
}

// bound shortens a wait to what the trial allows. No wait, zero, becomes all that it allows.
func (t *trial) bound(wait time.Duration) time.Duration {
	if t.limit > 0 && (wait == 0 || wait > t.limit) {
		wait = t.limit
	}
	if left := time.Until(t.deadline); !t.deadline.IsZero() && (wait == 0 || wait > left) {
		wait = max(left, time.Nanosecond)
	}
	return wait
}

// runList runs one of the trial's own lists, and gives its first step that did not pass.
func (t *trial) runList(ctx context.Context, phase string, list []*catalogue.Step) *stepRun {
	t.top.phase = phase
	runs, broken := t.top.runList(ctx, list)
	t.done = append(t.done, runs...)
	return broken
}

// frame is the steps of one file: the trial's own, or those of one call of a flow.
type frame struct {
	t         *trial
	parent    *frame
	names     *variables.Names
	params    map[string]any
	phase     string
	path      string // the ids of the flow steps that led here, each followed by a slash
	on        string // where steps run that name no box
	sensitive bool
	measured  bool
	results   map[string]*stepRun
}

// status is how a step or an assertion ended, from best to worst.
type status int

const (
	passed status = iota
	skipped
	failed
	errored // nothing was proved
	unavailable
)

// stepRun is a step that was attempted. Nothing in it is masked yet.
type stepRun struct {
	step     *catalogue.Step
	report   report.Step
	status   status
	result   *result.Result // nil where it did not run
	box      *openBox
	changes  []box.Change
	compared bool
	children []*stepRun // a flow's
	effects  []*effectRun
	lenient  bool // an effect's read, whose return code is an answer
	redact   bool // its message tells of a sensitive result
}

// runList goes on past a failure only where the step is soft, or in cleanup.
func (f *frame) runList(ctx context.Context, list []*catalogue.Step) (runs []*stepRun, broken *stepRun) {
	for index, step := range list {
		run := &stepRun{step: step}
		f.run(ctx, index, run)
		runs = append(runs, run)
		if f.results == nil {
			f.results = map[string]*stepRun{}
		}
		if f.results[step.ID] == nil { // otbox allows a repeated id, and names the first
			f.results[step.ID] = run
		}
		if run.status < failed {
			continue
		}
		if broken == nil || run.status > failed && broken.status == failed {
			broken = run
		}
		if ctx.Err() != nil || f.phase != phaseCleanup && (!step.Soft || run.status > failed) {
			break
		}
	}
	return runs, broken
}

// find gives the step of that id, in this frame or one that called it.
func (f *frame) find(id string) (*stepRun, error) {
	var run *stepRun
	for at := f; at != nil && run == nil; at = at.parent {
		run = at.results[id]
	}
	if run == nil || run.result == nil {
		return nil, fmt.Errorf("step %q never ran", id)
	}
	f.t.tainted = f.t.tainted || run.report.Sensitive
	return run, nil
}

// Member makes a frame the `steps` of expressions.
func (f *frame) Member(id string) (any, bool, error) {
	run, err := f.find(id)
	if err != nil {
		return nil, false, nil
	}
	return run.result, true, nil
}

func (f *frame) view(ctx context.Context, b *openBox) view {
	return view{scope: f.t.vars, ctx: ctx, names: f.names, params: f.params, box: b}
}

// env gives what an expression sees from a box, with res as the step at hand.
func (f *frame) env(ctx context.Context, b *openBox, res *result.Result) expression.Env {
	env := f.view(ctx, b).env().With("steps", f)
	if res != nil {
		env = env.Over(res)
	}
	return env
}

// place gives the box that an `on` key names.
func (f *frame) place(ctx context.Context, on string) (*openBox, string, error) {
	name, err := f.view(ctx, f.t.box).placeholders().Text(on)
	if on == "" {
		name = f.on
	}
	if err != nil || name == "" {
		return f.t.box, "", err
	}
	b, err := f.t.namedBox(ctx, name)
	if err != nil {
		return nil, name, fault{err}
	}
	return b, name, nil
}

// condition evaluates an `if`.
func (f *frame) condition(env expression.Env, source string) (bool, error) {
	program, err := f.t.s.cat.Expressions.Compile(source)
	if err != nil {
		return false, err
	}
	value, err := program.Value(env)
	if err != nil {
		return false, fmt.Errorf("if %s: %w", source, err)
	}
	holds, isBool := value.(bool)
	if !isBool {
		return false, errors.New("if " + source + ": it is neither true nor false")
	}
	return holds, nil
}

// check evaluates an expression that must be true.
func (f *frame) check(env expression.Env, source string) error {
	program, err := f.t.s.cat.Expressions.Compile(source)
	if err != nil {
		return err
	}
	return program.Check(env)
}

// poll calls try until it gives true or within has passed, and says whether it did. It always tries once.
func (t *trial) poll(ctx context.Context, within, every time.Duration, try func() bool) bool {
	if within > 0 {
		within = t.bound(within)
	}
	for deadline := time.Now().Add(within); !try(); {
		left := time.Until(deadline)
		if left <= 0 {
			return false
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(min(every, left)):
		}
	}
	return true
}
