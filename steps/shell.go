package steps

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/scriptcheck"
)

// shellStep runs any program, or a script.
type shellStep struct {
	Argv   []string `toml:"argv" as:"argv" help:"A program and its arguments, run with no shell."`
	Script string   `toml:"run" as:"script" help:"A script, which ends at its first failing command."`
	Shell  string   `toml:"shell" as:"literal" enum:"sh,bash" help:"The shell of the script. Only bash has pipefail."`
	redirects
}

func (s *shellStep) Validate() error {
	switch {
	case len(s.Argv) == 0 && s.Script == "":
		return keys.Invalid("", "a shell step needs argv, or a script as run")
	case len(s.Argv) > 0 && s.Script != "":
		return keys.Invalid("run", "a shell step takes argv or run, not both")
	case s.Shell != "" && s.Script == "":
		return keys.Invalid("shell", "argv is run with no shell: write the command as run")
	}
	return s.validate()
}

func (s *shellStep) Run(ctx context.Context, c *call) (*result.Result, error) {
	script, err := c.track(s.Script, s.Shell)
	if err != nil {
		return nil, err
	}
	argv, err := c.command("shell", s.Argv, script.text, s.Shell)
	if err != nil {
		return nil, err
	}
	r, err := c.runRedirected(ctx, argv, s.redirects)
	if r != nil {
		notes := script.finish(r.Stderr.Data)
		r.Command = s.Script
		if last := len(r.Argv) - 1; last >= 0 && r.Argv[last] == script.text {
			r.Argv[last] = s.Script
		}
		if r.Returncode != 0 {
			r.ScriptLine = notes.line
			r.FailedEarly = cmp.Or(r.FailedEarly, s.whyFailedEarly(c, r, notes))
		}
		if s.Script != "" && endedOnMissingProgram(r) {
			r.NotFound = true
		}
		if r.Returncode == 0 {
			complaints := scriptcheck.AfterSuccess(s.Script, r.Stderr.Data)
			if len(complaints) > 0 { // They say more of the same failure.
				notes.ignored = complaints
			}
			unset := scriptcheck.UnsetOperands(s.Script, sync.OnceValue(func() []string { return c.Box.Environ(c.Env) }))
			r.Warnings = slices.Concat(r.Warnings, notes.ignored, unset)
		}
	}
	return r, err
}

// whyFailedEarly says how a step failed before the command that it is about had run, or returns "".
// A refusal says what must be printed, which may be an interpreter's complaint.
func (s *shellStep) whyFailedEarly(c *call, r *result.Result, notes scriptNotes) string {
	if line := scriptcheck.MissingScript(s.Script+strings.Join(s.Argv, " "), r.Stderr.Data); line != "" && !c.Refusal {
		return fmt.Sprintf("an interpreter had nothing to run, and printed %q: correct that name", line)
	}
	if line := scriptcheck.FailedRedirect(s.Script, c.Box.Product, r.Stderr.Data); line != "" {
		return fmt.Sprintf("the shell could not start the product, and printed %q: correct that name", line)
	}
	if notes.unreached > 0 && !r.Killed {
		return fmt.Sprintf("the script ended before its last command, in line %d: give the command that should fail a step of its own", notes.unreached)
	}
	return ""
}

// endedOnMissingProgram reports whether a shell exited because it could not find a program.
func endedOnMissingProgram(r *result.Result) bool {
	return r.Returncode == result.NotFoundCode && bytes.HasSuffix(r.Stderr.Data, []byte(" not found\n"))
}

func (*shellStep) StartsProcess() {}

func (*shellStep) Collects() (stdout, stderr bool) { return true, true }
