package testkit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/journey/journey/internal/report"
)

// Running is a journey command in the background.
type Running struct {
	*exec.Cmd
	t              testing.TB
	stdout, stderr bytes.Buffer
	patience       time.Duration
}

// Start runs journey in the background. It is killed when the test ends.
func (p *Project) Start(args ...string) *Running {
	p.t.Helper()
	r := &Running{Cmd: p.Command(args...), t: p.t}
	r.patience = p.Patience
	r.Stdout = &r.stdout
	r.Stderr = &r.stderr
	r.WaitDelay = 5 * time.Second
	must(p.t, r.Start())
	p.t.Cleanup(func() { _ = r.Process.Kill() })
	return r
}

// Wait waits for the command to end. A panic or a data race fails the test, and so does a command that hangs,
// which is made to print its goroutines.
func (r *Running) Wait() *Outcome {
	r.t.Helper()
	timer := time.AfterFunc(2*cmp.Or(r.patience, Patience), func() { _ = r.Process.Signal(syscall.SIGQUIT) })
	defer timer.Stop()
	_ = r.Cmd.Wait() // The outcome has the exit code.
	o := &Outcome{t: r.t, args: r.Args[1:], Code: r.ProcessState.ExitCode(), Stdout: r.stdout.String(), Stderr: r.stderr.String()}
	raced := strings.Contains(o.Stdout+o.Stderr, "WARNING: DATA RACE")
	panicked := strings.Contains(o.Stderr, "\ngoroutine ")
	if raced || panicked {
		r.t.Fatalf("journey crashed: %s", o)
	}
	return o
}

// Run runs journey and waits for it to end.
func (p *Project) Run(args ...string) *Outcome {
	p.t.Helper()
	return p.Start(args...).Wait()
}

// Outcome is how a journey command ended.
type Outcome struct {
	Code           int
	Stdout, Stderr string

	t    testing.TB
	args []string
}

// String returns the command, its exit code and the start of its output, for a failure message.
func (o *Outcome) String() string {
	shorten := func(text string) string { return text[:min(len(text), 12000)] }
	return "journey " + strings.Join(o.args, " ") + ": exit " + strconv.Itoa(o.Code) + "\n" + shorten(o.Stdout) + shorten(o.Stderr)
}

// Want fails the test unless the command exited with that code and printed all the texts, on either stream.
func (o *Outcome) Want(code int, texts ...string) *Outcome {
	o.t.Helper()
	if o.Code != code {
		o.t.Fatalf("want exit %d from %s", code, o)
	}
	for _, text := range texts {
		if !strings.Contains(o.Stdout+o.Stderr, text) {
			o.t.Fatalf("want %q from %s", text, o)
		}
	}
	return o
}

// JSON decodes standard output, which must be one document.
func (o *Outcome) JSON(into any) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.Stdout), into); err != nil {
		o.t.Fatalf("%v, from %s", err, o)
	}
}

// Report decodes the output of a run with --json.
func (o *Outcome) Report() *report.Document {
	o.t.Helper()
	var doc report.Document
	o.JSON(&doc)
	return &doc
}

// Row returns the first row of that journey, from the output of a run with --json.
func (o *Outcome) Row(journey string) *report.Row {
	o.t.Helper()
	for _, row := range o.Report().Rows {
		if row.Journey == journey {
			return row
		}
	}
	o.t.Fatalf("no row of %s from %s", journey, o)
	return nil
}
