package worker

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/trace"
)

var startTraceOp = Op[bool, string]{"trace.start", func(_ context.Context, s *Server, onlyPrograms bool, _ Stream) (string, error) {
	if s.Box == nil {
		return "", errNoBox
	}
	if why := s.host.Trace(s.Box, onlyPrograms); why != nil {
		return why.Error(), nil
	}
	return "", nil
}}

// StartTrace observes every process of the open box, which must have none yet.
// If the worker's machine cannot do that, whyNot says so.
func (c *Client) StartTrace(ctx context.Context) (whyNot string, err error) {
	return c.startTrace(ctx, false)
}

// TracePrograms is like StartTrace, but sees only which programs start. That hardly slows them.
func (c *Client) TracePrograms(ctx context.Context) (whyNot string, err error) {
	return c.startTrace(ctx, true)
}

func (c *Client) startTrace(ctx context.Context, onlyPrograms bool) (whyNot string, err error) {
	whyNot, err = startTraceOp.Call(ctx, c, onlyPrograms)
	c.Traced = whyNot == "" && err == nil
	c.hostReads = trace.New("", box.FixedRoot)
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
	if c.Hello.Sandboxed {
		c.hostReads.NoteTree(path) // The worker may not see it.
		return nil
	}
	_, err := noteOp.Call(ctx, c, path)
	return err
}

var traceOp = Op[bool, trace.Log]{"trace.log", func(_ context.Context, s *Server, withPrograms bool, _ Stream) (trace.Log, error) {
	if s.Box == nil || s.Box.Tracer == nil {
		return trace.Log{}, errors.New("the box is not traced")
	}
	log := s.Box.Tracer.Log()
	if sandbox := s.host.Sandbox; sandbox != nil {
		for i, file := range log.Files {
			log.Files[i].Covered = sandbox.Covers(file.Path)
		}
	}
	if !withPrograms {
		log.Programs = nil
	}
	return log, nil
}}

// Trace returns what has been seen since StartTrace. The programs can be many, and come only if asked for.
func (c *Client) Trace(ctx context.Context, withPrograms bool) (trace.Log, error) {
	log, err := traceOp.Call(ctx, c, withPrograms)
	if err != nil {
		return log, err
	}
	for _, read := range c.hostReads.Log().Files {
		at, found := slices.BinarySearchFunc(log.Files, read.Path, func(f trace.File, path string) int { return strings.Compare(f.Path, path) })
		if !found {
			log.Files = slices.Insert(log.Files, at, read)
		} else if log.Files[at].Covered || log.Files[at].Access&trace.Written == 0 {
			read.Access |= log.Files[at].Access &^ trace.Written
			log.Files[at] = read
		}
	}
	return log, nil
}
