package steps

import (
	"context"

	"github.com/journey/journey/internal/base/result"
)

// cliStep runs the product.
type cliStep struct {
	Argv []string `toml:"argv" as:"argv" help:"The arguments, appended to the product's argv in journey.toml."`
}

func (s *cliStep) Run(ctx context.Context, c *call) (*result.Result, error) {
	argv, err := c.command("cli", s.Argv, "", "")
	if err != nil {
		return nil, err
	}
	return c.run(ctx, argv)
}

func (s *cliStep) ProductArgs() ([]string, bool) { return s.Argv, true }
func (*cliStep) IsProductCall()                  {}
func (*cliStep) StartsProcess()                  {}

func (*cliStep) Collects() (stdout, stderr bool) { return true, true }
