package steps

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/scriptcheck"
)

// cliStep runs the product.
type cliStep struct {
	Argv    []string `toml:"argv" as:"argv" help:"The arguments, appended to the product's argv in journey.toml."`
	Program *string  `toml:"program" help:"Another of the product's binaries, to run in place of that argv: a name in {stage} or beside the product, or a path."`
	redirects
}

func (s *cliStep) Validate() error {
	if s.Program != nil && *s.Program == "" {
		return keys.Invalid("program", "program needs the name of a binary: give one, or leave it out")
	}
	return s.validate()
}

func (s *cliStep) Run(ctx context.Context, c *call) (*result.Result, error) {
	argv, err := c.command("cli", s.Argv, "", "")
	if err != nil {
		return nil, err
	}
	if s.Program != nil {
		argv = append([]string{c.otherProgram(*s.Program, argv[0])}, s.Argv...)
	}
	r, err := c.runRedirected(ctx, argv, s.redirects)
	if r != nil && r.Returncode != 0 && r.FailedEarly == "" {
		r.FailedEarly = c.whyProductIsMissing(r)
	}
	return r, err
}

// whyProductIsMissing says how an interpreter failed to find the product, or returns "".
func (c *call) whyProductIsMissing(r *result.Result) string {
	const missing = "the product's interpreter had nothing to run, and printed %q: correct %s"
	if line := scriptcheck.MissingProduct(c.Box.Product[1:], c.Box.Project, r.Stderr.Data); line != "" {
		return fmt.Sprintf(missing, line, "argv under [cli]")
	}
	const maxLauncher = 1 << 10
	if info, err := os.Stat(c.Box.Program); err != nil || info.Size() > maxLauncher || c.Refusal {
		return ""
	}
	launcher, _ := os.ReadFile(c.Box.Program) // One that cannot be read names nothing.
	if line := scriptcheck.MissingScript(string(launcher), r.Stderr.Data); line != "" {
		return fmt.Sprintf(missing, line, c.Box.Program)
	}
	return ""
}

// otherProgram returns the path of another of the product's binaries. PATH is
// not searched, where an installed copy would pass for one that was not built.
func (c *call) otherProgram(name, product string) string {
	if strings.Contains(name, "/") {
		return name
	}
	staged := filepath.Join(c.Box.Stage, name)
	if _, err := os.Stat(staged); err == nil && c.Box.Stage != "" {
		return staged
	}
	if found, err := process.LookPath(product, c.Box.Environ(nil), c.Box.Project); err == nil {
		product = found
	}
	return filepath.Dir(product) + "/" + name
}

// ProductArgs puts another program's name first, so that its arguments are not taken for the product's commands.
func (s *cliStep) ProductArgs() ([]string, bool) {
	if s.Program != nil {
		return append([]string{*s.Program}, s.Argv...), true
	}
	return s.Argv, true
}

// RunsOtherProgram reports whether a step runs another of the product's binaries, which has commands and flags of its own.
func RunsOtherProgram(kind Kind) bool {
	s, ok := kind.(*cliStep)
	return ok && s.Program != nil
}

func (*cliStep) IsProductCall() {}
func (*cliStep) StartsProcess() {}

func (*cliStep) Collects() (stdout, stderr bool) { return true, true }
