// Package row runs steps in one box, from opening the box to the verdict.
//
// An Execution is one use of a box: a row of a run, the build of a checkpoint, a scenario,
// or a command that a person runs. Open forks a checkpoint into a new box, Run takes steps
// through the loop that all kinds share, and Close ends the box's processes and removes or
// keeps it. Play does all three for a journey, and returns its report.
//
// Results stay unmasked while an Execution lives, so that checks see the real output.
// They are masked when they become a report, in report.go. Every verdict is decided in verdict.go.
package row

import (
	"context"
	"os/exec"
	"time"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/engine/internal/scope"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/cover"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/lang/variables"
)

// Deps is what executions share: one command's project, workers and stores.
type Deps struct {
	Project *scope.Project
	Pool    *pool.Pool
	Cache   *checkpoints.Cache // nil for a command that forks nothing
	Driver  string             // where new boxes go
	Events  Events

	// Goldens rewrites golden files under --update. ReadOnlyGoldens never does.
	Goldens, ReadOnlyGoldens *assertions.Goldens
	// TextUpdates is nil without --update.
	TextUpdates *TextUpdates
	// Recorder writes cassettes under --update-cassettes, and is nil otherwise.
	Recorder *Recorder

	// RunName and RunDir are empty outside a run. No box and no evidence is kept then.
	RunName, RunDir string
	// Trace adds to each row's report what its processes did.
	Trace bool
	// Cover gets the counts of the rows' boxes. It is nil without --cover.
	Cover *cover.Folder
	// Keep says which boxes a run keeps: always, failed or never.
	Keep string
	// Abort bounds the cleanup steps, which still run after an interrupt.
	Abort context.Context

	inRow bool // a row is being played, whose report lists its checkpoints' warnings, so they need no notice
}

// Events receives what the user should hear of while steps run.
type Events interface {
	Notice(text string)
	// Building announces a build, and returns the function that announces its end.
	Building(what string) (done func(err error))
}

// Phase is the list that a step is in, as reports spell it.
type Phase string

// The phases.
const (
	PhaseSetup      Phase = "setup"
	PhaseSteps      Phase = "steps"
	PhaseCleanup    Phase = "cleanup"
	PhaseCheckpoint Phase = "checkpoint"
	PhaseAudit      Phase = "audit"
	phaseRead       Phase = "read" // the read of an effect
)

// Execution is one use of a box by steps.
type Execution struct {
	updatesTexts bool // an expected text that differs is rewritten, if the row passes

	deps  Deps
	cat   *catalogue.Catalogue
	label string
	vars  *scope.Scope
	axes  map[string]any // the row's matrix values
	box   *openBox
	labs  labSet
	top   *callFrame

	began       time.Time
	interceptor Interceptor
	tracing     tracing
	maxWait     time.Duration // if set, no wait is longer
	deadline    time.Time     // the journey's timeout; zero during cleanup

	finished     []*StepRun       // the steps of the top frame, in order
	checkedExits []*result.Result // see warnOfHiddenCrashes
	started      []stepStart      // every attempt of every step, in order
	stepsRun     int              // how many attempts of [[steps]] ran, not counting flow calls
	refusals     int              // how many of them were refused as expected
	restores     []*effectRun     // the effects to read again after cleanup
	notices      []string

	wholeReads  []wholeRead
	comparisons []*comparison // those of the steps that are running, the innermost last

	unrestored bool // cleanup left what an effect reads changed, so another try would start from that

	savers        map[string]*StepRun // for each variable, the step that saved it last
	journeyAllow  []string            // the warnings that the row's journey accepts
	warningSites  []*warningSite
	forkWarnings  []warning.Warning // those of the checkpoints that its boxes are forked from
	background    background
	goldenUpdates []func() // what --update does if the row passes

	models   []*modelRun
	recorder *Recorder // set if this is a row that records its cassettes

	evidence          []string // the collected files, relative to the run's folder
	sensitiveEvidence []string // the files that must not be collected
	usedTerminal      bool     // a step returned a screen

	sources map[string]*sourceFile // the files that its failures quote
}

type stepStart struct {
	id  string
	at  time.Time
	run *StepRun
}

func newExecution(deps Deps, o OpenOptions) *Execution {
	e := &Execution{
		deps:        deps,
		cat:         deps.Project.Catalogue,
		label:       o.Label,
		vars:        o.Scope,
		began:       time.Now(),
		interceptor: o.Interceptor,
		tracing:     o.tracing,
		maxWait:     o.MaxWait,
	}
	e.top = &callFrame{exec: e, names: o.names(e.cat)}
	return e
}

// Outcome is how a list of steps went.
type Outcome struct {
	// Steps are those that were attempted, in order.
	Steps []*StepRun
	// Failed is the first of the worst among them, or nil if none failed.
	Failed *StepRun
}

// Run runs steps in order. It goes on after a failure only if the step is soft, or in PhaseCleanup.
func (e *Execution) Run(ctx context.Context, phase Phase, list []*catalogue.Step) Outcome {
	e.top.phase = phase
	outcome := e.top.runSteps(ctx, list)
	e.finished = append(e.finished, outcome.Steps...)
	return outcome
}

// Steps returns every step that Run has attempted.
func (e *Execution) Steps() []*StepRun { return e.finished }

// RanSteps reports whether any step of PhaseSteps has started.
func (e *Execution) RanSteps() bool { return e.stepsRun > 0 }

// Worker returns the worker of the execution's own box.
func (e *Execution) Worker() *worker.Client { return e.box.lease.Worker }

// Product returns the command line that starts the product in the box.
func (e *Execution) Product() []string { return e.box.product }

// Scope returns the execution's variables.
func (e *Execution) Scope() *scope.Scope { return e.vars }

// Resolver returns the variables as the execution's own file sees them in its box.
func (e *Execution) Resolver(ctx context.Context) scope.Resolver { return e.top.resolver(ctx, e.box) }

// ResolverFor returns another scope's variables as they would be in this box.
func (e *Execution) ResolverFor(ctx context.Context, vars *scope.Scope, names *variables.Names) scope.Resolver {
	return scope.Resolver{Scope: vars, Names: names, Box: e.box, Ctx: ctx}
}

// SyncRepo brings the working tree to the box's {repo_root}, and returns a summary of what it did.
func (e *Execution) SyncRepo(ctx context.Context, full bool) (string, error) {
	return e.box.syncRepo(ctx, full)
}

// Command returns a command that runs this binary beside the box, with a terminal there if tty is set.
func (e *Execution) Command(tty bool, args ...string) (*exec.Cmd, error) {
	return e.box.lease.Command(e.deps.Abort, tty, args...)
}

// limitWait shortens a wait to what the execution allows. Zero means no limit, in and out.
func (e *Execution) limitWait(wait time.Duration) time.Duration {
	if e.maxWait > 0 && (wait == 0 || wait > e.maxWait) {
		wait = e.maxWait
	}
	if e.deadline.IsZero() {
		return wait
	}
	left := time.Until(e.deadline)
	if wait == 0 || wait > left {
		return max(left, time.Nanosecond)
	}
	return wait
}

// poll calls try until it returns true, the time is up or ctx ends. It always calls it once.
func (e *Execution) poll(ctx context.Context, within, every time.Duration, try func() (done bool)) {
	if within > 0 {
		within = e.limitWait(within)
	}
	deadline := time.Now().Add(within)
	for !try() {
		left := time.Until(deadline)
		if left <= 0 {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(every, left)):
		}
	}
}

// secretValues returns the secrets that a worker must keep out of what it writes, or nil if the box sees none.
func (e *Execution) secretValues() map[string]string {
	if !e.vars.SeesSecrets || e.vars.Secrets.Empty() {
		return nil
	}
	return e.vars.Secrets.Values()
}
