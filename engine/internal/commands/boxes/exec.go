package boxes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"time"

	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/steps"
)

// Command is one program to run in a box.
type Command struct {
	Argv    []string
	From    run.Origin   // what a temporary box is forked from
	Box     *pool.Record // if set, it is used instead of a temporary box
	Expect  string
	Timeout time.Duration
	Stdin   *string
	// Copies are made first. They stay only in a box that a person brought up.
	Copies []Copy
	// Stdout and Stderr get all of its output, masked.
	Stdout, Stderr io.Writer
}

// Executed is the result of a Command.
type Executed struct {
	BoxID string `json:"box_id"`
	OK    bool   `json:"ok"`              // it exited 0, and printed what was expected
	Found *bool  `json:"found,omitempty"` // whether its output contained Expect
	*report.Result
}

// Exec runs one command in a temporary box, or in one that is up.
func Exec(ctx context.Context, s *run.Session, c Command) (*Executed, error) {
	if err := checkSources(s, c.Copies); err != nil {
		return nil, err
	}
	e, err := openFor(ctx, s, c)
	if err != nil {
		return nil, err
	}
	executed, err := execute(ctx, s, e, c)
	_, closeErr := e.Close(ctx, row.CloseOptions{})
	if err == nil && c.Box != nil {
		err = logCommand(s, c.Box, executed.Result)
	}
	return executed, run.MarkFailed(errors.Join(err, closeErr))
}

// openFor opens the box that a command runs in, with the secrets and the current product.
func openFor(ctx context.Context, s *run.Session, c Command) (*row.Execution, error) {
	if c.Box == nil {
		return s.Fork(ctx, c.From)
	}
	if err := s.Prepare(ctx); err != nil {
		return nil, err
	}
	return s.Reopen(ctx, c.Box, true)
}

func execute(ctx context.Context, s *run.Session, e *row.Execution, c Command) (*Executed, error) {
	stays := c.Box != nil && pool.RetentionOf(c.Box) == pool.KeepUntilDown
	if err := copyAll(ctx, e, c.Copies, stays); err != nil {
		return nil, err
	}
	// The finders see the real output, and the caller sees it masked.
	inStdout := &textFinder{text: c.Expect}
	inStderr := &textFinder{text: c.Expect}
	stdout := s.Project.Secrets.Writer(c.Stdout)
	stderr := s.Project.Secrets.Writer(c.Stderr)

	req := steps.Request{Timeout: c.Timeout, Stdin: c.Stdin, Env: recordedEnv(s, c.Box)}
	res, err := steps.Live(ctx, e.Worker(), c.Argv, req, io.MultiWriter(inStdout, stdout), io.MultiWriter(inStderr, stderr))
	if err == nil && res.NotFound {
		// The program never started, so the reason was not streamed.
		_, err = stderr.Write(res.Stderr.Data)
	}
	if err := errors.Join(err, stdout.Close(), stderr.Close()); err != nil {
		return nil, err
	}
	if err := e.MaskNewLogins(context.WithoutCancel(ctx)); err != nil {
		return nil, err
	}

	executed := &Executed{BoxID: e.Worker().Box.ID, OK: res.Returncode == 0, Result: e.ReportResult(res, false)}
	if c.Expect != "" {
		found := inStdout.found || inStderr.found
		executed.Found = &found
		executed.OK = executed.OK && found
	}
	return executed, nil
}

// recordedEnv returns the environment variables that must keep their recorded values. For a box
// that a row kept, that is all of them. For a person's box, it is those that contain a port or
// the nonce, and the others follow journey.toml. b may be nil.
func recordedEnv(s *run.Session, b *pool.Record) map[string]string {
	if b == nil {
		return nil
	}
	env := maps.Clone(b.Env)
	if b.Row == "" {
		maps.DeleteFunc(env, func(name, _ string) bool {
			written := s.Catalogue.Project.Env[name]
			return !strings.Contains(written, "{port") && !strings.Contains(written, "{nonce}")
		})
	}
	delete(env, "PATH") // the box sets PATH itself, with the staged product first
	return env
}

// textFinder looks for a text in what is written to it, even across writes.
type textFinder struct {
	text  string
	tail  string // the end of what was written so far, where a match may begin
	found bool
}

func (f *textFinder) Write(p []byte) (int, error) {
	if !f.found {
		window := f.tail + string(p)
		f.found = strings.Contains(window, f.text)
		f.tail = window[max(0, len(window)-len(f.text)):]
	}
	return len(p), nil
}

// logCommand appends a command and its masked output to a box's log.
func logCommand(s *run.Session, b *pool.Record, r *report.Result) error {
	log, err := os.OpenFile(s.Pool.Records.LogPath(b.ID), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	output := strings.TrimSuffix(r.Stdout+r.Stderr, "\n")
	if output != "" {
		output += "\n"
	}
	_, err = fmt.Fprintf(log, "$ %s\n%s[returncode %d]\n", shellword.Join(r.Argv...), output, r.Returncode)
	return errors.Join(err, log.Close())
}

// Commands returns the commands that Exec has run in a box, with their output.
func Commands(s *run.Session, b *pool.Record) string {
	log, _ := os.ReadFile(s.Pool.Records.LogPath(b.ID)) // the first command creates the file
	return string(log)
}
