package steps

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/kinds/standin"
	"github.com/journey/journey/internal/lang/expression"
)

// maxInlineScript is the size from which a script is passed in a file. Linux refuses
// a single argument over 128 KiB.
const maxInlineScript = 64 << 10

// call is what a box kind's Run method works with: the box, and the step's common keys.
type call struct {
	Box *box.Box
	Request
	live io.Writer // if set, gets a copy of the process's output as it is written

	stdinFile  *os.File  // if set, is the process's standard input
	terminal   *os.File  // if set, is its controlling terminal
	stdoutCopy *fileCopy // if set, gets a copy of its standard output
}

// spec describes a process that runs argv with the box's environment and the step's env and cwd.
func (c *call) spec(argv []string) (process.Spec, error) {
	if len(argv) == 0 {
		return process.Spec{}, errors.New("there is no program to run: argv is empty")
	}
	dir := c.Box.Project
	if c.Cwd != "" {
		dir = c.Box.Path(c.Cwd)
	}
	return process.Spec{Argv: standin.Redirect(c.Box, argv...), Env: c.Box.Environ(c.Env), Dir: dir}, nil
}

// command returns the command line to run. If run is set, that is a shell running the script.
// Otherwise it is argv, appended to the product's command line if kind is "cli".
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
	// If a stub or the step's own PATH hides the product, run the product by its full path.
	if c.Box.Program != "" && c.Box.Program != argv[0] {
		found, _ := process.LookPath(argv[0], c.Box.Environ(c.Env), c.Box.Project)
		if found != c.Box.Program {
			argv[0] = c.Box.Program
		}
	}
	return argv, nil
}

// script returns the command line of a shell that runs the script and stops at its first failure.
func (c *call) script(run, shell string) ([]string, error) {
	argv := []string{"sh", "-e"}
	if shell == "bash" {
		argv = []string{"bash", "-e", "-o", "pipefail"}
	}
	// Anyone on the machine can read a command line, so a script that may hold secrets goes in a file.
	if len(c.Secrets) == 0 && len(run) < maxInlineScript {
		return append(argv, "-c", "--", run), nil
	}
	dir, err := c.Box.PrivateDir("scripts")
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, "")
	if err != nil {
		return nil, err
	}
	_, err = file.WriteString(standin.Redirect(c.Box, run)[0])
	return append(argv, file.Name()), errors.Join(err, file.Close())
}

// isStepScript reports whether a command line runs a step's own script, as call.script starts it.
func isStepScript(b *box.Box, argv []string) bool {
	last := len(argv) - 1
	return last > 1 && argv[1] == "-e" && (argv[last-1] == "--" || strings.HasPrefix(argv[last], b.Runtime))
}

// run runs argv and waits for it to exit. A missing program is a result, not an error.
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
	var outWriter, errWriter io.Writer = stdout, stderr
	if c.live != nil {
		outWriter = io.MultiWriter(stdout, muxWriter{w: c.live, stream: stdoutStream})
		errWriter = io.MultiWriter(stderr, muxWriter{w: c.live, stream: stderrStream})
	}
	if c.stdoutCopy != nil {
		outWriter = io.MultiWriter(outWriter, c.stdoutCopy)
	}
	if c.Garbled {
		outWriter, errWriter = standin.Garble(outWriter), standin.Garble(errWriter)
	}
	spec.Stdin, spec.Terminal = c.stdinFile, c.terminal
	start := time.Now()
	exit, err := process.Run(ctx, spec, stdin, outWriter, errWriter)
	r := &result.Result{
		Argv:       argv,
		Cwd:        spec.Dir,
		Returncode: exit.Code,
		Killed:     exit.Killed,
		MaxRSS:     exit.MaxRSS,
		Duration:   time.Since(start) - exit.Overtime,
		Stdout:     stdout.Output(),
		Stderr:     stderr.Output(),
	}
	c.watchLateOutput(r, exit)
	if errors.Is(err, process.ErrNotFound) {
		setNotFound(r, err)
		return r, nil
	}
	if err != nil {
		return r, fmt.Errorf("running %s: %w", argv[0], err)
	}
	return r, nil
}

// watchLateOutput has the box warn if a process that the step left behind has written to the step's streams by the time of the assertions.
func (c *call) watchLateOutput(r *result.Result, exit process.Exit) {
	for i, stream := range []string{"stdout", "stderr"} {
		written := exit.WrittenLater[i]
		if written == nil {
			continue
		}
		r.LeftOpen = true
		c.Box.OnWarnOfStream(stream, sync.OnceValue(func() []warning.Warning {
			if !written.Load() {
				return nil
			}
			return []warning.Warning{warning.New(warning.StillRunning, "a process that step %q left running wrote more to its %s, so this saw only a part: "+
				"have the product wait for it or redirect it, or start it as a service", c.ID, stream)}
		}))
	}
}

// expressionEnv returns the environment of the expressions that are evaluated in the box.
func (c *call) expressionEnv() expression.Env {
	requests := func(id string) ([]map[string]any, error) { return c.Box.Records("requests", id) }
	return expression.Env{Timeout: max(c.Timeout, time.Second), Files: c.Box.Files(), Requests: requests, Mask: c.Box.Mask, Lookup: func(name string) (any, bool, error) {
		value, found := c.Scope[name]
		return value, found, nil
	}}
}
