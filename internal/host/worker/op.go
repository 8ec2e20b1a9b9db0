package worker

import (
	"context"
	"io"
)

// Stream carries the bulk data of one call. An op reads what the runner sends, and writes to the runner.
type Stream interface{ io.ReadWriter }

// Op is one remote call. Serve runs in the worker, and Call or Stream in the runner.
type Op[Req, Resp any] struct {
	Name  string
	Serve func(ctx context.Context, s *Server, req Req, stream Stream) (Resp, error)
}

// Handler is an Op, whatever its request and response types.
type Handler interface {
	name() string
	handle(ctx context.Context, s *Server, request []byte, stream Stream) ([]byte, error)
}

func (op Op[Req, Resp]) name() string { return op.Name }

func (op Op[Req, Resp]) handle(ctx context.Context, s *Server, request []byte, stream Stream) ([]byte, error) {
	var req Req
	if err := Unmarshal(request, &req); err != nil {
		return nil, err
	}
	resp, err := op.Serve(ctx, s, req, stream)
	if err != nil {
		return nil, err
	}
	return Marshal(resp)
}

// Call runs the op in the client's worker. When ctx ends, so does the context
// of Serve, and Call still waits for its answer.
func (op Op[Req, Resp]) Call(ctx context.Context, c *Client, req Req) (Resp, error) {
	return op.Stream(ctx, c, req, nil, nil)
}

// Stream is Call with bytes sent from in and received into out. Either may be nil.
func (op Op[Req, Resp]) Stream(ctx context.Context, c *Client, req Req, in io.Reader, out io.Writer) (resp Resp, err error) {
	request, err := Marshal(req)
	if err != nil {
		return resp, err
	}
	err = c.call(ctx, op.Name, request, in, out, &resp)
	return resp, err
}
