package steps

import (
	"context"
	"time"

	"github.com/journey/journey/internal/base/result"
)

// flowStep runs a flow, which is a list of steps that journeys share.
type flowStep struct {
	Name string         `toml:"name" as:"literal" required:"true" help:"The flow, which is flows/NAME.toml."`
	With map[string]any `toml:"with" as:"data" help:"A value for each of the flow's params."`
}

func (s *flowStep) Drive(ctx context.Context, r Runner) (*result.Result, error) {
	return r.Flow(ctx, s.Name, s.With)
}

func (s *flowStep) Calls() (string, map[string]any) { return s.Name, s.With }

// DefaultTimeout returns no timeout, because each step of the flow has its own.
func (*flowStep) DefaultTimeout() time.Duration { return 0 }

// Collects leaves the streams as the flow's last step has them.
func (*flowStep) Collects() (stdout, stderr bool) { return true, true }
