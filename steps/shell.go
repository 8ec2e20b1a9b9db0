package steps

import (
	"context"

	"github.com/journey/journey/internal/keys"
	"github.com/journey/journey/internal/result"
	"github.com/journey/journey/internal/worker"
)

// shell runs any program, or a script.
type shell struct {
	Argv   []string `toml:"argv" as:"argv" help:"A program and its arguments, run with no shell."`
	Script string   `toml:"run" as:"script" help:"A script, which ends at its first failing command."`
	Shell  string   `toml:"shell" as:"literal" enum:"sh,bash" help:"The shell of the script. Only bash has pipefail."`
}

func (s *shell) Validate() error {
	switch {
	case len(s.Argv) == 0 && s.Script == "":
		return keys.Invalid("", "a shell step needs argv, or a script as run")
	case len(s.Argv) > 0 && s.Script != "":
		return keys.Invalid("run", "a shell step takes argv or run, not both")
	case s.Shell != "" && s.Script == "":
		return keys.Invalid("shell", "argv is run with no shell: write the command as run")
	}
	return nil
}

func (s *shell) Run(ctx context.Context, c *call) (*result.Result, error) {
	argv, err := c.command("shell", s.Argv, s.Script, s.Shell)
	if err != nil {
		return nil, err
	}
	r, err := c.run(ctx, argv)
	if r != nil {
		r.Command = s.Script
	}
	return r, err
}

func (*shell) StartsProcess() {}

// Command runs one program in w's open box, as a shell step with that argv would.
func Command(ctx context.Context, w *worker.Client, argv []string, req Request) (*result.Result, error) {
	req.Type = "shell"
	return Run(ctx, &shell{Argv: argv}, req, w, nil)
}
