package steps

import (
	"context"

	"github.com/journey/journey/internal/base/result"
)

// cli runs the product.
type cli struct {
	Argv []string `toml:"argv" as:"argv" help:"The arguments, appended to the product's argv in journey.toml."`
}

func (s *cli) Run(ctx context.Context, c *call) (*result.Result, error) {
	argv, err := c.command("cli", s.Argv, "", "")
	if err != nil {
		return nil, err
	}
	return c.run(ctx, argv)
}

func (s *cli) ProductArgs() ([]string, bool) { return s.Argv, true }
func (*cli) IsProductCall()                  {}
func (*cli) StartsProcess()                  {}
