package steps

import (
	"context"
	"errors"
	"io"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/worker"
)

// Command runs argv in w's open box, as a shell step would.
func Command(ctx context.Context, w *worker.Client, argv []string, req Request) (*result.Result, error) {
	req.Type = "shell"
	return Run(ctx, &shellStep{Argv: argv}, req, w, nil)
}

// liveRequest is the message of liveOp.
type liveRequest struct {
	Argv    []string
	Request Request
}

// liveOp is the worker operation behind Live.
var liveOp = worker.Op[liveRequest, result.Result]{Name: "live", Serve: serveLive}

func serveLive(ctx context.Context, s *worker.Server, req liveRequest, stream worker.Stream) (result.Result, error) {
	if s.Box == nil {
		return result.Result{}, errors.New("no box is open")
	}
	c := &call{Box: s.Box, Request: req.Request, live: stream}
	res, err := runWithTimeout(ctx, req.Request.Timeout, func(ctx context.Context) (*result.Result, error) {
		return c.run(ctx, req.Argv)
	})
	return *res, err
}

// Live is like Command, but also copies the output to stdout and stderr while the program runs.
func Live(ctx context.Context, w *worker.Client, argv []string, req Request, stdout, stderr io.Writer) (*result.Result, error) {
	res, err := liveOp.Stream(ctx, w, liveRequest{Argv: argv, Request: req}, nil, demuxWriter{stdout: stdout, stderr: stderr})
	return &res, err
}

// Both output streams share one connection. The first byte of a frame names its stream.
const (
	stdoutStream byte = iota
	stderrStream
)

// muxWriter prefixes each write with its stream's byte. A write from a process's
// pipe is short enough to travel as one frame.
type muxWriter struct {
	w      io.Writer
	stream byte
}

func (m muxWriter) Write(p []byte) (int, error) {
	_, err := m.w.Write(append([]byte{m.stream}, p...))
	return len(p), err
}

// demuxWriter passes each frame from a muxWriter on to the stream that it names.
type demuxWriter struct{ stdout, stderr io.Writer }

func (d demuxWriter) Write(frame []byte) (int, error) {
	if len(frame) == 0 {
		return 0, nil
	}
	w := d.stdout
	if frame[0] == stderrStream {
		w = d.stderr
	}
	_, err := w.Write(frame[1:])
	return len(frame), err
}
