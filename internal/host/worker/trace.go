package worker

import (
	"context"
	"errors"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/trace"
)

var startTraceOp = Op[None, string]{"trace.start", func(_ context.Context, s *Server, _ None, _ Stream) (string, error) {
	if s.Box == nil {
		return "", errNoBox
	}
	if why := s.host.Trace(s.Box); why != nil {
		return why.Error(), nil
	}
	return "", nil
}}

// StartTrace observes every process of the open box, which must have none yet.
// If the worker's machine cannot do that, whyNot says so.
func (c *Client) StartTrace(ctx context.Context) (whyNot string, err error) {
	whyNot, err = startTraceOp.Call(ctx, c, None{})
	c.Traced = whyNot == "" && err == nil
	return whyNot, err
}

var noteOp = InBox("trace.note", func(_ context.Context, b *box.Box, path string) (None, error) {
	b.NoteTree(path)
	return None{}, nil
})

// NoteRead adds to the open box's trace, if it has one, that the runner reads a file or a folder of the host for it.
func (c *Client) NoteRead(ctx context.Context, path string) error {
	if !c.Traced || c.Remote {
		return nil
	}
	_, err := noteOp.Call(ctx, c, path)
	return err
}

var traceOp = InBox("trace.log", func(_ context.Context, b *box.Box, withPrograms bool) (trace.Log, error) {
	if b.Tracer == nil {
		return trace.Log{}, errors.New("the box is not traced")
	}
	log := b.Tracer.Log()
	if !withPrograms {
		log.Programs = nil
	}
	return log, nil
})

// Trace returns what has been seen since StartTrace. The programs can be many, and come only if asked for.
func (c *Client) Trace(ctx context.Context, withPrograms bool) (trace.Log, error) {
	return traceOp.Call(ctx, c, withPrograms)
}
