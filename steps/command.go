package steps

import (
	"context"
	"errors"
	"io"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/worker"
)

// Command runs one program in w's open box, as a shell step with that argv would.
func Command(ctx context.Context, w *worker.Client, argv []string, req Request) (*result.Result, error) {
	req.Type = "shell"
	return Run(ctx, &shell{Argv: argv}, req, w, nil)
}

type liveRequest struct {
	Argv    []string
	Request Request
}

var liveOp = worker.Op[liveRequest, result.Result]{Name: "live", Serve: func(ctx context.Context, s *worker.Server, req liveRequest, stream worker.Stream) (result.Result, error) {
	if s.Box == nil {
		return result.Result{}, errors.New("no box is open")
	}
	res, err := timed(ctx, req.Request.Timeout, func(ctx context.Context) (*result.Result, error) {
		return (&call{Box: s.Box, Request: req.Request, live: stream}).run(ctx, req.Argv)
	})
	return *res, err
}}

// Live is Command with the output copied as it comes.
func Live(ctx context.Context, w *worker.Client, argv []string, req Request, stdout, stderr io.Writer) (*result.Result, error) {
	res, err := liveOp.Stream(ctx, w, liveRequest{argv, req}, nil, streams{stdout, stderr})
	return &res, err
}

// tagged puts its stream's number before each write, which is short enough to be one frame.
type tagged struct {
	w      io.Writer
	number byte
}

func (t tagged) Write(p []byte) (int, error) {
	_, err := t.w.Write(append([]byte{t.number}, p...))
	return len(p), err
}

// streams sorts the frames that tagged wrote.
type streams [2]io.Writer

func (s streams) Write(frame []byte) (n int, err error) {
	if len(frame) > 0 {
		_, err = s[frame[0]%2].Write(frame[1:])
	}
	return len(frame), err
}
