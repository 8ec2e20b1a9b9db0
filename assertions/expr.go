package assertions

import (
	"context"

	"github.com/journey/journey/internal/lang/expression"
)

// expr checks that an expression is true.
type expr struct {
	Expr string `toml:"expr" as:"expr" required:"true" help:"An expression that must be true."`
}

func (a *expr) Check(_ context.Context, s Subject) error {
	program, err := s.Compile(a.Expr)
	if err != nil {
		return err
	}
	return program.Check(maskedEnv(s))
}

// maskedEnv returns the subject's environment, set to hide secrets in failure messages.
func maskedEnv(s Subject) expression.Env {
	env := s.Env()
	env.Mask = s.Mask
	return env
}
