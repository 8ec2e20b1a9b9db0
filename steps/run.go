package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/host/worker"
)

// Request holds what running any step needs, apart from the keys of its kind.
type Request struct {
	_         struct{} `cbor:",toarray"`
	Type      string
	ID        string
	Env       map[string]string
	Cwd       string
	Stdin     *string
	Timeout   time.Duration // 0 means no timeout
	Otbox     bool          // the catalogue uses the otbox dialect
	Strict    bool          // the project is strict
	Retries   bool          // the step may be tried several times
	OwnCodes  bool          // the journey says which return codes it accepts
	Expects   bool          // the step checks or saves a part of its result, or has effects
	Measured  bool          // an assertion reads the step's peak memory
	Refusal   bool          // the step expects the product to refuse
	Garbled   bool          // a challenge wants the output of the step's process to be wrong
	Sensitive bool          // the step's output must not be shown or stored
	Secrets   map[string]string
	Scope     map[string]any // the variables that the kind's expressions read
	Begun     []Begun        // steps that started elsewhere since this box last ran one
}

// Begun is the start of a step that ran outside this box. It is given as an age,
// because the clocks of two machines differ.
type Begun struct {
	ID  string
	Ago time.Duration
}

// stepMessage is what the runner sends to a worker to run a step. Kind is the encoded kind.
type stepMessage struct {
	_       struct{} `cbor:",toarray"`
	Request Request
	Kind    []byte
}

// Ops returns the operations that a worker must serve to run steps.
func Ops() []worker.Handler { return []worker.Handler{runOp, liveOp} }

var runOp = worker.InBox("step", serveStep)

// serveStep decodes a step and runs it in the worker's box.
func serveStep(ctx context.Context, b *box.Box, message stepMessage) (*result.Result, error) {
	req := message.Request
	i := slices.IndexFunc(table, func(t Type) bool { return t.Name == req.Type })
	if i < 0 {
		return nil, fmt.Errorf("the worker does not know the step type %q: it is of another version of journey", req.Type)
	}
	kind, ok := table[i].New().(inBox)
	if !ok {
		return nil, fmt.Errorf("a %s step does not run in a box", req.Type)
	}
	if err := worker.Unmarshal(message.Kind, kind); err != nil {
		return nil, err
	}
	if req.Measured {
		process.ResetPeakMemory()
	}
	b.SetSecrets(req.Secrets)
	for _, step := range append(req.Begun, Begun{ID: req.ID}) {
		b.Begin(step.ID, step.Ago)
	}
	noteBypassedStubs(b, req)
	return runWithTimeout(ctx, req.Timeout, func(ctx context.Context) (*result.Result, error) {
		r, err := kind.Run(ctx, &call{Box: b, Request: req})
		if r != nil && req.Strict {
			r.Argv = withoutNotes(b, r.Argv)
		}
		return r, err
	})
}

// InRunner reports whether kind runs in the journey process, and so needs no box of its own.
func InRunner(kind Kind) bool {
	_, ok := kind.(inRunner)
	return ok
}

// Run runs a kind whose placeholders have been replaced. A box kind runs in w's open
// box, and a runner kind runs here, with r.
func Run(ctx context.Context, kind Kind, req Request, w *worker.Client, r Runner) (*result.Result, error) {
	if runnerStep, ok := kind.(inRunner); ok {
		return runWithTimeout(ctx, req.Timeout, func(ctx context.Context) (*result.Result, error) {
			return runnerStep.Drive(ctx, r)
		})
	}
	encoded, err := worker.Marshal(kind)
	if err != nil {
		return nil, err
	}
	res, err := runOp.Call(ctx, w, stepMessage{Request: req, Kind: encoded})
	if err == nil && res == nil {
		err = errors.New("the worker gave no result")
	}
	return res, err
}

// timeoutCause is the cause of a context that ended at a step's timeout. The steps
// inside a flow see it when the flow's own timeout expires.
type timeoutCause struct{}

func (timeoutCause) Error() string { return "the timeout ran out" }
func (timeoutCause) Unwrap() error { return context.DeadlineExceeded }

// runWithTimeout calls run under the timeout, and fills in the result's duration.
// It turns an expired timeout into a timed-out result. The result is never nil.
func runWithTimeout(ctx context.Context, timeout time.Duration, run func(context.Context) (*result.Result, error)) (*result.Result, error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, timeoutCause{})
		defer cancel()
	}
	start := time.Now()
	r, err := run(ctx)
	if r == nil {
		r = &result.Result{}
	}
	if r.Duration == 0 {
		r.Duration = time.Since(start)
	}
	timedOut := errors.Is(ctx.Err(), context.DeadlineExceeded)
	machineFailed := errors.Is(err, result.ErrUnavailable) || errors.Is(err, worker.ErrLost)
	if !timedOut || machineFailed {
		return r, err
	}
	r.TimedOut = true
	r.Returncode = result.TimedOutCode
	if err != nil && r.Failure == "" && !errors.Is(err, context.DeadlineExceeded) {
		r.Failure = err.Error()
	}
	return r, nil
}
