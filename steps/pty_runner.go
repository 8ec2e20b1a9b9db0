package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/journey/journey/internal/authoring/echoagent"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/keys"
)

// ptyRunner is a terminal step whose returncode says whether every turn matched.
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

func (s *ptyRunner) standIn() bool {
	return s.Agent == echoagent.Name && s.Argv == nil && s.Script == ""
}

func (s *ptyRunner) starts() bool { return s.tmux.starts() || s.binary() != "" || s.standIn() }

func (s *ptyRunner) Validate() error {
	shared := s.tmux
	if s.binary() != "" {
		shared.Kind = ""
	}
	faults := []error{shared.validate(s.starts())}
	if s.Binary != "" && s.BinaryName != "" && s.Binary != s.BinaryName {
		faults = append(faults, keys.Invalid("binary_name", "binary and binary_name are one key: give one of them"))
	}
	if s.binary() != "" && s.Script != "" {
		faults = append(faults, keys.Invalid("run", "a pty_runner step takes binary or run, not both"))
	}
	switch s.SaveTranscript.(type) {
	case nil, bool, string:
	default:
		faults = append(faults, keys.Invalid("save_transcript", "save_transcript is a path, or true"))
	}
	return errors.Join(faults...)
}

func (s *ptyRunner) Run(ctx context.Context, c *call) (r *result.Result, err error) {
	if c.Otbox { // A step that no catalogue loaded can still ask for the dialect in its request.
		s.UseOtboxBehaviour()
	}
	var argv []string
	switch {
	case s.standIn():
		argv = []string{c.Box.Self, echoagent.Mode}
	case s.binary() != "":
		argv = append([]string{s.binary()}, s.Argv...)
	case s.starts():
		if argv, err = c.command(cmp.Or(s.Kind, "cli"), s.Argv, s.Script, s.Shell); err != nil {
			return nil, err
		}
	}
	r, matched, err := s.converse(ctx, c, argv)
	if err != nil || r.NotFound {
		return r, err
	}
	verdict := "PASS"
	if r.Failure != "" {
		r.Returncode, verdict = 1, "FAIL"
		// Where the file weighs the returncode, a missed turn is that 1 and no more. With wait_exit it could be the program's.
		if c.OwnCodes && len(s.Turns) > 0 && !s.WaitExit && ctx.Err() == nil {
			r.Stderr, r.Failure = result.Text(r.Failure+"\n"+string(r.Stderr.Data)), ""
		}
	} else if len(s.Turns) > 0 && !s.WaitExit {
		r.Returncode = 0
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
	return r, s.save(c, r, transcript)
}

// readOutput gives all that is there of an output of this worker's.
func readOutput(out result.Output) (string, error) {
	if out.Spill == "" {
		return string(out.Data), nil
	}
	data, err := os.ReadFile(out.Spill)
	return string(data), err
}

func (s *ptyRunner) save(c *call, r *result.Result, transcript string) error {
	if c.Sensitive {
		return nil
	}
	transcript = terminalsOf(c.Box).concealer.Text(transcript)
	if path, _ := s.SaveTranscript.(string); path != "" {
		path = c.Box.Path(path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		return os.WriteFile(path, []byte(transcript), 0o644)
	}
	if s.SaveTranscript != true {
		return nil
	}
	file, err := c.Box.Evidence(c.ID + ".pane.log")
	if err != nil {
		return err
	}
	r.Evidence = append(r.Evidence[:len(r.Evidence):len(r.Evidence)], filepath.Base(file.Name()))
	_, err = file.WriteString(transcript)
	return errors.Join(err, file.Close())
}

func (s *ptyRunner) ProductArgs() ([]string, bool) {
	args, product := s.tmux.ProductArgs()
	return args, product && s.binary() == "" && !s.standIn()
}
