package steps

import (
	"context"
	"fmt"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/kinds/stub"
	"github.com/journey/journey/internal/lang/keys"
)

// stubStep puts a program first on the box's PATH for the rest of the row. That program
// records its calls, and either gives a fixed answer or runs the real program.
type stubStep struct {
	Program     string `toml:"program" required:"true" help:"The program's name. A call by its path does not reach the stub."`
	Stdout      string `toml:"stdout" help:"What the fake prints."`
	Stderr      string `toml:"stderr" help:"What the fake prints on standard error."`
	Returncode  int    `toml:"returncode" help:"The fake's exit code. Default 0."`
	DrainStdin  bool   `toml:"drain_stdin" help:"Makes the fake read its input to the end. By default it stops after a second of silence, and leaves up to 16 KiB for the next reader."`
	Passthrough bool   `toml:"passthrough" help:"Runs the real program, and only records the call."`
}

func (s *stubStep) Validate() error {
	fakesAnswer := s.Stdout != "" || s.Stderr != "" || s.Returncode != 0 || s.DrainStdin
	switch {
	case strings.Contains(s.Program, "/") || s.Program == "." || s.Program == "..":
		return keys.Invalid("program", "%q is not a program's name: a stub is found through PATH, and a call by path is not seen", s.Program)
	case s.Returncode < 0 || s.Returncode > 255:
		return keys.Invalid("returncode", "an exit code is from 0 to 255, not %d", s.Returncode)
	case s.Passthrough && fakesAnswer:
		return keys.Invalid("passthrough", "a spy runs the real program, so it takes no stdout, stderr, returncode or drain_stdin")
	}
	return nil
}

// StandsInFor returns the program as it is written.
func (s *stubStep) StandsInFor() string { return s.Program }

func (s *stubStep) Run(_ context.Context, c *call) (*result.Result, error) {
	// Validate again, now that the placeholders have been replaced.
	if err := s.Validate(); err != nil {
		return nil, err
	}
	private, err := c.Box.PrivateDir("stubs")
	if err != nil {
		return nil, err
	}
	dir := stub.Dir(private)
	behaviour := stub.Behaviour{
		Stdout:      s.Stdout,
		Stderr:      s.Stderr,
		Returncode:  s.Returncode,
		DrainStdin:  s.DrainStdin,
		Passthrough: s.Passthrough,
	}
	if err := dir.Install(c.Box.Self, s.Program, behaviour); err != nil {
		return nil, fmt.Errorf("making the stub %s: %w", s.Program, err)
	}
	if path := c.Box.Getenv("PATH"); !strings.HasPrefix(path, dir.Bin()+":") {
		c.Box.Setenv("PATH", dir.Bin()+":"+path)
	}
	c.Box.Record("calls", s.Program, func() ([]map[string]any, error) { return dir.Calls(s.Program) })
	watchStub(c.Box, s.Program, dir, s.Passthrough)
	return &result.Result{Command: "stub " + s.Program}, nil
}

func (*stubStep) Collects() (stdout, stderr bool) { return false, false }
