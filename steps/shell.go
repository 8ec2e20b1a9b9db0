package steps

import (
	"bytes"
	"context"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/keys"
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
		// A script's missing program is one too.
		r.NotFound = r.NotFound || s.Script != "" && r.Returncode == result.NotFoundCode && bytes.HasSuffix(r.Stderr.Data, []byte(" not found\n"))
	}
	return r, err
}

func (*shell) StartsProcess() {}
