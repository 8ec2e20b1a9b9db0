package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/steps"
)

// Command is one program to run by hand.
type Command struct {
	Argv    []string
	From    Origin
	Box     *Box // in place of a temporary one
	Expect  string
	Timeout time.Duration
	Stdin   *string
	// Stdout and Stderr get all of its output, masked.
	Stdout, Stderr io.Writer
}

// Executed is how a Command went.
type Executed struct {
	BoxID string `json:"box_id"`
	OK    bool   `json:"ok"`              // it exited 0, and printed what was expected
	Found *bool  `json:"found,omitempty"` // whether its output held Expect
	*report.Result
}

// Exec runs one command in a temporary box, or in one that is up.
func (s *Session) Exec(ctx context.Context, c Command) (*Executed, error) {
	var t *trial
	var err error
	if c.Box == nil {
		t, err = s.fork(ctx, c.From)
	} else if err = s.prepare(ctx); err == nil {
		t, err = s.byHand(ctx, opening{up: c.Box}, true)
	}
	if err != nil {
		return nil, err
	}
	done, err := t.exec(ctx, c)
	_, closeErr := t.finish(ctx, closing{})
	if err == nil && c.Box != nil {
		err = s.logCommand(c.Box, done.Result)
	}
	return done, failedAt(errors.Join(err, closeErr))
}

func (t *trial) exec(ctx context.Context, c Command) (*Executed, error) {
	seen := [2]seeker{{text: c.Expect}, {text: c.Expect}}
	stdout, stderr := t.s.secrets.Writer(c.Stdout), t.s.secrets.Writer(c.Stderr)
	res, err := steps.Live(ctx, t.box.worker, c.Argv, steps.Request{Timeout: c.Timeout, Stdin: c.Stdin, Env: t.s.keptEnv(c.Box)},
		io.MultiWriter(&seen[0], stdout), io.MultiWriter(&seen[1], stderr))
	if err == nil && res.NotFound {
		_, err = stderr.Write(res.Stderr.Data)
	}
	if err = errors.Join(err, stdout.Close(), stderr.Close()); err != nil {
		return nil, err
	}
	done := &Executed{BoxID: t.box.spec.ID, OK: res.Returncode == 0, Result: t.publishResult(res, false)}
	if c.Expect != "" {
		done.Found = new(seen[0].found || seen[1].found)
		done.OK = done.OK && *done.Found
	}
	return done, nil
}

// keptEnv gives the variables that must be as they were: all that a kept box's row had, and
// in a person's box those with a port or the nonce. The rest follow journey.toml.
func (s *Session) keptEnv(b *Box) map[string]string {
	if b == nil {
		return nil
	}
	env := maps.Clone(b.Env)
	maps.DeleteFunc(env, func(name, _ string) bool {
		written := s.cat.Project.Env[name]
		return b.Row == "" && !strings.Contains(written, "{port") && !strings.Contains(written, "{nonce}")
	})
	delete(env, "PATH") // the box puts its stage in front of that one itself
	return env
}

// seeker looks for a text in what is written to it.
type seeker struct {
	text, tail string
	found      bool
}

func (s *seeker) Write(p []byte) (int, error) {
	if !s.found {
		window := s.tail + string(p)
		s.found, s.tail = strings.Contains(window, s.text), window[max(0, len(window)-len(s.text)):]
	}
	return len(p), nil
}

func (s *Session) commandLog(b *Box) string { return s.stateDir("boxes", b.ID+".log") }

func (s *Session) logCommand(b *Box, r *report.Result) error {
	log, err := os.OpenFile(s.commandLog(b), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	output := strings.TrimSuffix(r.Stdout+r.Stderr, "\n")
	if output != "" {
		output += "\n"
	}
	_, err = fmt.Fprintf(log, "$ %s\n%s[returncode %d]\n", shellLine(r.Argv), output, r.Returncode)
	return errors.Join(err, log.Close())
}

// Commands gives what Exec has run in a box, with its output.
func (s *Session) Commands(b *Box) string {
	log, _ := os.ReadFile(s.commandLog(b)) // there is none before the first
	return string(log)
}

type shellRequest struct {
	Argv []string
	Env  map[string]string
}

type preparedShell struct {
	Shell box.Shell
	Path  string
}

var shellOp = worker.InBox("shell", func(_ context.Context, b *box.Box, req shellRequest) (p preparedShell, err error) {
	p.Shell, p.Path, err = b.PrepareShell(req.Argv, req.Env)
	return p, err
})

// Terminal is how a person reaches a shell.
type Terminal struct {
	In       io.Reader
	Out, Err io.Writer
	TTY      bool
	Type     string // TERM
}

// Shell runs argv, or a shell, in a box with the box's environment, and gives its exit code.
// With no terminal it runs nothing, and only says what it would run. A person's
// terminal cannot be masked, so the secrets are not in that environment.
func (s *Session) Shell(ctx context.Context, b *Box, argv []string, term *Terminal) (shell box.Shell, code int, err error) {
	err = s.inBox(ctx, b, func(t *trial) error {
		req := shellRequest{Argv: argv, Env: map[string]string{}}
		if maps.Copy(req.Env, s.keptEnv(b)); term != nil && term.TTY && term.Type != "" {
			req.Env["TERM"] = term.Type
		}
		prepared, err := shellOp.Call(ctx, t.box.worker, req)
		if shell = prepared.Shell; err != nil || term == nil {
			return err
		}
		cmd, err := s.interactive(t.box.guest, term.TTY, box.ShellMode, prepared.Path)
		if err != nil {
			return err
		}
		cmd.Stdin, cmd.Stdout, cmd.Stderr = term.In, term.Out, term.Err
		if err := cmd.Start(); err != nil {
			return err
		}
		defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })()
		if err := cmd.Wait(); cmd.ProcessState == nil {
			return err
		}
		code = process.Code(cmd.ProcessState)
		return nil
	})
	return shell, code, err
}
