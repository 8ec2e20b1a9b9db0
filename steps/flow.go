package steps

import (
	"context"
	"time"

	"github.com/journey/journey/internal/base/result"
)

// flow runs steps that journeys share.
type flow struct {
	Name string         `toml:"name" as:"literal" required:"true" help:"The flow, which is flows/NAME.toml."`
	With map[string]any `toml:"with" as:"data" help:"A value for each of the flow's params."`
}

func (s *flow) Drive(ctx context.Context, r Runner) (*result.Result, error) {
	return r.Flow(ctx, s.Name, s.With)
}

func (s *flow) Calls() (string, map[string]any) { return s.Name, s.With }

// DefaultTimeout is none, since each of its steps has one.
func (*flow) DefaultTimeout() time.Duration { return 0 }
