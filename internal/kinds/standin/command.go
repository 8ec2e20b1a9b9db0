package standin

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/host/worker"
)

// Command is a test runner's command. It runs on the host with the host's environment, and
// has of its box only the stand-in and the temporary folder.
type Command struct {
	Argv     []string
	Dir      string
	Programs []string // the files to stand in for, besides the box's product
	// AsFunctions also makes each stand-in an exported function of bash. That wins over a folder which a test puts
	// first on PATH. It is not the default, since `product &` then starts a shell, whose pid is not the product's.
	AsFunctions bool
	Order       Order
	Timeout     time.Duration // 0 means none
}

// Outcome is how a Command ended.
type Outcome struct {
	Report
	Code     int
	TimedOut bool
	Duration time.Duration
	Output   string // the end of it
	Tmp      string // what TMPDIR was
}

// RunCommand runs a command in a new box of the local worker w, and then ends all that it started.
func RunCommand(ctx context.Context, w *worker.Client, spec box.Spec, c Command) (Outcome, error) {
	spec.ID = box.NewID()
	always := context.WithoutCancel(ctx)
	if _, err := w.Open(always, spec); err != nil {
		return Outcome{}, err
	}
	out, err := commandOp.Call(ctx, w, c)
	_, _, finishErr := w.Finish(always, nil)
	return out, errors.Join(err, finishErr, w.Release(always, box.ReleaseOptions{}))
}

var commandOp = worker.InBox("stand-in-command", func(ctx context.Context, b *box.Box, c Command) (Outcome, error) {
	programs := programsOf(b)
	for _, path := range c.Programs {
		programs[filepath.Base(path)] = program{path: path}
	}
	files := watcher{onHost: true}
	files.add(b.Tmp)
	files.add(c.Dir)
	s := serverOf(b)
	if err := s.install(b, programs, files); err != nil {
		return Outcome{}, err
	}
	c.Order.Step = "command"
	s.setOrder(c.Order)

	env := envMap(os.Environ())
	env["PATH"], env["TMPDIR"], env["PWD"] = s.bin+":"+b.Getenv("PATH"), b.Tmp, c.Dir
	env[batsTeardown] = ""
	for name, p := range programs {
		if c.AsFunctions && len(p.prefix) == 0 {
			env["BASH_FUNC_"+name+"%%"] = "() { " + shellword.Quote(filepath.Join(s.bin, name)) + ` "$@"; }`
		}
	}
	spec := process.Spec{Argv: c.Argv, Dir: c.Dir}
	for name, value := range env {
		spec.Env = append(spec.Env, name+"="+value)
	}
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	var output tail
	began := time.Now()
	exit, err := process.Run(ctx, spec, nil, &output, &output)
	out := Outcome{Code: exit.Code, TimedOut: ctx.Err() != nil, Duration: time.Since(began), Output: string(output), Tmp: b.Tmp}
	if err != nil {
		return out, err
	}
	out.Report, err = s.result()
	return out, err
})

// tailSize is how much of a command's output is kept.
const tailSize = 2 << 10

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-tailSize):]
	return len(p), nil
}
