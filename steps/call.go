package steps

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/lang/expression"
)

// longScript is where a script stops being an argument: Linux takes none over 128 KiB.
const longScript = 64 << 10

// call is one run of a step in its box.
type call struct {
	Box *box.Box
	Request
	live io.Writer // gets the output of run as it comes
}

// spec gives a process with the box's environment and the step's env and cwd.
func (c *call) spec(argv []string) (process.Spec, error) {
	if len(argv) == 0 {
		return process.Spec{}, errors.New("there is no program to run: argv is empty")
	}
	dir := c.Box.Project
	if c.Cwd != "" {
		dir = c.Box.Path(c.Cwd)
	}
	return process.Spec{Argv: argv, Env: c.Box.Environ(c.Env), Dir: dir}, nil
}

// command gives the whole argv of a script, of the product when kind is "cli", or else argv itself.
func (c *call) command(kind string, argv []string, run, shell string) ([]string, error) {
	switch {
	case run != "":
		return c.script(run, shell)
	case kind != "cli":
		return argv, nil
	case len(c.Box.Product) == 0:
		return nil, errors.New("there is no product here: name it as argv under [cli] in journey.toml")
	}
	argv = slices.Concat(c.Box.Product, argv)
	// A stub, or a PATH of the step's own, must not stand in for the product that the report names.
	if c.Box.Program != "" && c.Box.Program != argv[0] {
		if found, _ := process.LookPath(argv[0], c.Box.Environ(c.Env), c.Box.Project); found != c.Box.Program {
			argv[0] = c.Box.Program
		}
	}
	return argv, nil
}

func (c *call) script(run, shell string) ([]string, error) {
	argv := []string{"sh", "-e"}
	if shell == "bash" {
		argv = []string{"bash", "-e", "-o", "pipefail"}
	}
	// Anyone on the machine can read a command line.
	if len(c.Secrets) == 0 && len(run) < longScript {
		return append(argv, "-c", "--", run), nil
	}
	dir, err := c.Box.Private("scripts")
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, "")
	if err != nil {
		return nil, err
	}
	_, err = file.WriteString(run)
	return append(argv, file.Name()), errors.Join(err, file.Close())
}

// run runs a process to its end.
func (c *call) run(ctx context.Context, argv []string) (*result.Result, error) {
	spec, err := c.spec(argv)
	if err != nil {
		return nil, err
	}
	var stdin []byte
	if c.Stdin != nil {
		stdin = append([]byte{}, *c.Stdin...)
	}
	stdout, stderr := c.Box.NewOutput(), c.Box.NewOutput()
	var toOut, toErr io.Writer = stdout, stderr
	if c.live != nil {
		toOut, toErr = io.MultiWriter(stdout, tagged{c.live, 0}), io.MultiWriter(stderr, tagged{c.live, 1})
	}
	began := time.Now()
	exit, err := process.Run(ctx, spec, stdin, toOut, toErr)
	r := &result.Result{
		Argv: argv, Cwd: spec.Dir, Returncode: exit.Code, Killed: exit.Killed, MaxRSS: exit.MaxRSS, Duration: time.Since(began) - exit.Overtime,
		Stdout: stdout.Output(), Stderr: stderr.Output(),
	}
	if errors.Is(err, process.ErrNotFound) {
		r.Returncode, r.NotFound, r.Stderr = result.NotFoundCode, true, result.Text(err.Error()+"\n")
		return r, nil
	}
	if err != nil {
		return r, fmt.Errorf("running %s: %w", argv[0], err)
	}
	return r, nil
}

// env gives what the step's own expressions see.
func (c *call) env() expression.Env {
	return expression.Env{Files: c.Box.Files(), Mask: c.Box.Mask, Lookup: func(name string) (any, bool, error) {
		value, found := c.Scope[name]
		return value, found, nil
	}}
}
