package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/journey/journey/internal/authoring/echoagent"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/keys"
)

// ptyRunner is a terminal step whose returncode reports whether every turn matched.
type ptyRunner struct {
	tmux
	Binary         string `toml:"binary" help:"A program on PATH, in place of the product. argv is then its arguments."`
	BinaryName     string `toml:"binary_name" help:"Another name for binary."`
	SaveTranscript any    `toml:"save_transcript" as:"data" help:"A path to write the screen and its scrollback to, or true to keep them as evidence."`
	Agent          string `toml:"agent" help:"A label. With no argv or run, echo is the built-in stand-in for an agent."`
	Mode           string `toml:"mode" help:"A label."`
	Scenario       string `toml:"scenario" help:"A label."`

	// PrintVerdict starts stdout with a line such as "verdict=PASS turns=3".
	PrintVerdict bool `toml:"-"`
}

// UseOtboxBehaviour makes the step behave as otbox's does. The catalogue calls it when it loads that dialect.
func (s *ptyRunner) UseOtboxBehaviour() {
	s.tmux.UseOtboxBehaviour()
	s.PrintVerdict = true
}

func (s *ptyRunner) binary() string { return cmp.Or(s.Binary, s.BinaryName) }

// usesEchoAgent reports whether the step runs the built-in stand-in for an agent.
func (s *ptyRunner) usesEchoAgent() bool {
	return s.Agent == echoagent.Name && s.Argv == nil && s.Script == ""
}

func (s *ptyRunner) startsProgram() bool {
	return s.tmux.startsProgram() || s.binary() != "" || s.usesEchoAgent()
}

func (s *ptyRunner) Validate() error {
	shared := s.tmux
	if s.binary() != "" {
		shared.Kind = ""
	}
	errs := []error{shared.validate(s.startsProgram())}
	if s.Binary != "" && s.BinaryName != "" && s.Binary != s.BinaryName {
		errs = append(errs, keys.Invalid("binary_name", "binary and binary_name are one key: give one of them"))
	}
	if s.binary() != "" && s.Script != "" {
		errs = append(errs, keys.Invalid("run", "a pty_runner step takes binary or run, not both"))
	}
	switch s.SaveTranscript.(type) {
	case nil, bool, string:
	default:
		errs = append(errs, keys.Invalid("save_transcript", "save_transcript is a path, or true"))
	}
	return errors.Join(errs...)
}

func (s *ptyRunner) Run(ctx context.Context, c *call) (*result.Result, error) {
	// A scenario's turns are not loaded as steps, so their dialect comes with the request.
	if c.Otbox {
		s.UseOtboxBehaviour()
	}
	argv, err := s.command(c)
	if err != nil {
		return nil, err
	}
	r, matched, err := s.runTurns(ctx, c, argv)
	if err != nil || r.NotFound {
		return r, err
	}
	// Otherwise the return code is that of the program.
	codeIsVerdict := len(s.Turns) > 0 && !s.WaitExit
	verdict := "PASS"
	if r.Failure != "" {
		r.Returncode = 1
		verdict = "FAIL"
		// If the file says which return codes it accepts, a missed turn only sets the code, and does not fail the step.
		if c.OwnCodes && codeIsVerdict && ctx.Err() == nil {
			r.Stderr = result.Text(r.Failure + "\n" + string(r.Stderr.Data))
			r.Failure = ""
		}
	} else if codeIsVerdict {
		r.Returncode, r.CodeIsStandIn = 0, false
	}
	transcript, err := readOutput(r.Stdout)
	if err != nil {
		return r, err
	}
	if s.PrintVerdict {
		cut := r.Stdout.Cut
		r.Stdout = outputOf(c, fmt.Sprintf("verdict=%s turns=%d\n%s", verdict, matched, transcript))
		r.Stdout.Cut = r.Stdout.Cut || cut
	}
	return r, s.writeTranscript(c, r, transcript)
}

// command returns the program to start, or nil if the step continues a session.
func (s *ptyRunner) command(c *call) ([]string, error) {
	switch {
	case s.usesEchoAgent():
		return []string{c.Box.Self, echoagent.Mode}, nil
	case s.binary() != "":
		return append([]string{s.binary()}, s.Argv...), nil
	}
	return s.tmux.command(c)
}

// readOutput returns the text of an output that this worker made, even if it was cut short.
func readOutput(out result.Output) (string, error) {
	if out.Spill == "" {
		return string(out.Data), nil
	}
	data, err := os.ReadFile(out.Spill)
	return string(data), err
}

// writeTranscript writes the transcript where save_transcript asks, with secrets masked.
func (s *ptyRunner) writeTranscript(c *call, r *result.Result, transcript string) error {
	if c.Sensitive {
		return nil
	}
	transcript = terminalsOf(c.Box).concealer.Text(transcript)
	if path, _ := s.SaveTranscript.(string); path != "" {
		return c.saveFile(c.Box.Path(path), []byte(transcript))
	}
	if s.SaveTranscript != true {
		return nil
	}
	file, err := c.Box.Evidence(c.ID + ".pane.log")
	if err != nil {
		return err
	}
	r.Evidence = append(slices.Clip(r.Evidence), filepath.Base(file.Name()))
	_, err = file.WriteString(transcript)
	return errors.Join(err, file.Close())
}

func (s *ptyRunner) ProductArgs() ([]string, bool) {
	args, product := s.tmux.ProductArgs()
	return args, product && s.binary() == "" && !s.usesEchoAgent()
}
