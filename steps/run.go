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

// Request is what a step takes to its box, beside the keys of its kind.
type Request struct {
	_         struct{} `cbor:",toarray"`
	Type      string
	ID        string
	Env       map[string]string
	Cwd       string
	Stdin     *string
	Timeout   time.Duration // 0 is none
	Otbox     bool
	OwnCodes  bool // the file says which return codes it accepts
	Measured  bool // its peak memory is read
	Refusal   bool
	Sensitive bool
	Secrets   map[string]string
	Scope     map[string]any // the names that the kind's expressions use
	Begun     []Begun        // steps that started since this box last ran one
}

// Begun is a step that ran elsewhere. The clocks of two machines differ, so it has an age and not a time.
type Begun struct {
	ID  string
	Ago time.Duration
}

type envelope struct {
	_       struct{} `cbor:",toarray"`
	Request Request
	Kind    []byte
}

// Ops lists what a worker needs to run steps.
func Ops() []worker.Handler { return []worker.Handler{runOp, liveOp} }

var runOp = worker.InBox("step", func(ctx context.Context, b *box.Box, e envelope) (*result.Result, error) {
	at := slices.IndexFunc(table, func(t Type) bool { return t.Name == e.Request.Type })
	if at < 0 {
		return nil, fmt.Errorf("the worker does not know the step type %q: it is of another version of journey", e.Request.Type)
	}
	kind, ok := table[at].New().(inBox)
	if !ok {
		return nil, fmt.Errorf("a %s step does not run in a box", e.Request.Type)
	}
	if err := worker.Unmarshal(e.Kind, kind); err != nil {
		return nil, err
	}
	if e.Request.Measured {
		process.ForgetPeak()
	}
	b.SetSecrets(e.Request.Secrets)
	for _, step := range append(e.Request.Begun, Begun{ID: e.Request.ID}) {
		b.Begin(step.ID, step.Ago)
	}
	return timed(ctx, e.Request.Timeout, func(ctx context.Context) (*result.Result, error) {
		return kind.Run(ctx, &call{Box: b, Request: e.Request})
	})
})

// InRunner says whether a kind reaches beyond one box, and so needs none of its own.
func InRunner(kind Kind) bool {
	_, driven := kind.(inRunner)
	return driven
}

// Run runs a kind whose placeholders have been replaced: in w's open box, or through r.
func Run(ctx context.Context, kind Kind, req Request, w *worker.Client, r Runner) (*result.Result, error) {
	if driven, ok := kind.(inRunner); ok {
		return timed(ctx, req.Timeout, func(ctx context.Context) (*result.Result, error) { return driven.Drive(ctx, r) })
	}
	encoded, err := worker.Marshal(kind)
	if err != nil {
		return nil, err
	}
	res, err := runOp.Call(ctx, w, envelope{Request: req, Kind: encoded})
	if err == nil && res == nil {
		err = errors.New("the worker gave no result")
	}
	return res, err
}

// outOfTime is what the steps inside a flow are told when the flow's own timeout runs out.
type outOfTime struct{}

func (outOfTime) Error() string { return "the timeout ran out" }
func (outOfTime) Unwrap() error { return context.DeadlineExceeded }

// timed gives every kind the same timeout and the same duration.
func timed(ctx context.Context, timeout time.Duration, run func(context.Context) (*result.Result, error)) (*result.Result, error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, outOfTime{})
		defer cancel()
	}
	began := time.Now()
	r, err := run(ctx)
	if r == nil {
		r = &result.Result{}
	}
	if r.Duration == 0 {
		r.Duration = time.Since(began)
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && !errors.Is(err, result.ErrUnavailable) && !errors.Is(err, worker.ErrLost) {
		r.TimedOut, r.Returncode = true, result.TimedOutCode
		if err != nil && r.Failure == "" && !errors.Is(err, context.DeadlineExceeded) {
			r.Failure = err.Error()
		}
		return r, nil
	}
	return r, err
}
