package challenge

import (
	"context"

	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/internal/base/result"
)

// lyingInterceptor answers some calls in the product's place. It serves one run of a row.
type lyingInterceptor struct {
	// isTarget reports whether to lie about a call.
	isTarget func(row.Call) bool
	// replay is the answer of a hollow lie. If it is nil, the answer is a silent success.
	replay *recording
	// garbles makes it an output lie.
	garbles bool

	// lied is true once a lie was told while no step had failed, so that a failure may be due to the lie.
	lied bool
}

// Intercept lies about a target, and passes every other call on to the product.
func (l *lyingInterceptor) Intercept(ctx context.Context, call row.Call, next func() (*result.Result, error)) (*result.Result, error) {
	if !l.isTarget(call) {
		return next()
	}
	if !call.AfterFailure() {
		l.lied = true
	}
	if l.garbles {
		call.Garble()
		return next()
	}
	if l.replay != nil {
		return l.replay.resultFor(ctx, call)
	}
	// With no measurement of memory, max_rss_mb would fail, and pass for a check that caught the lie.
	return &result.Result{Argv: call.Argv(), Cwd: call.Cwd(), MaxRSS: 1}, nil
}
