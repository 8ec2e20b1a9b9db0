package worker

import (
	"context"
	"errors"
	"os"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
)

// None is the request or the response of an op that has none.
type None struct{}

// boxOps returns the ops that every worker serves.
func boxOps() []Handler {
	return []Handler{
		openOp, configureOp, lookPathOp, closeOp, releaseOp, portOp, checkOp, warningsOp, failedOp, recordsOp, markOp, markRepoOp, changesOp, sweepOp, removeOp, pingOp,
		statOp, readOp, globOp, startTraceOp, noteOp, traceOp,
	}
}

// InBox returns an op that works on the open box, and fails if there is none.
func InBox[Req, Resp any](name string, serve func(context.Context, *box.Box, Req) (Resp, error)) Op[Req, Resp] {
	return Op[Req, Resp]{name, func(ctx context.Context, s *Server, req Req, _ Stream) (resp Resp, err error) {
		if s.Box == nil {
			return resp, errNoBox
		}
		return serve(ctx, s.Box, req)
	}}
}

var errNoBox = errors.New("no box is open")

var openOp = Op[box.Spec, None]{"open", func(_ context.Context, s *Server, spec box.Spec, _ Stream) (None, error) {
	if s.Box != nil {
		return None{}, errors.New("a box is open already")
	}
	b, err := s.host.Open(spec)
	if err == nil {
		s.Box = b
	}
	return None{}, err
}}

// Open makes the box that later calls work on.
func (c *Client) Open(ctx context.Context, spec box.Spec) (box.Paths, error) {
	spec.Sandboxed = c.Hello.Sandboxed
	if _, err := openOp.Call(ctx, c, spec); err != nil {
		return box.Paths{}, err
	}
	c.Box = spec.Paths(c.Hello.Boxes)
	c.Traced = false
	return c.Box, nil
}

var configureOp = InBox("configure", func(_ context.Context, b *box.Box, env map[string]string) (None, error) {
	b.Configure(env)
	return None{}, nil
})

// Configure calls [box.Box.Configure] on the open box.
func (c *Client) Configure(ctx context.Context, env map[string]string) error {
	_, err := configureOp.Call(ctx, c, env)
	return err
}

var pingOp = InBox("ping", func(context.Context, *box.Box, None) (None, error) { return None{}, nil })

// Ping makes a call that does nothing, after which Lost is up to date.
func (c *Client) Ping(ctx context.Context) error {
	_, err := pingOp.Call(ctx, c, None{})
	return err
}

var lookPathOp = InBox("look-path", func(_ context.Context, b *box.Box, name string) (string, error) {
	path, _ := process.LookPath(name, b.Environ(nil), b.Project) // Stat fails on the empty path
	if _, err := os.Stat(path); err != nil {
		return "", nil
	}
	return path, nil
})

// LookPath finds a program on the open box's PATH, and returns "" if it is not there.
func (c *Client) LookPath(ctx context.Context, name string) (string, error) {
	return lookPathOp.Call(ctx, c, name)
}

type closeResponse struct {
	box.FinishResult
	Released bool `cbor:",omitempty"`
}

// closeOp also releases the box if the runner has nothing to fetch from it, which saves most rows a call.
var closeOp = Op[*box.ReleaseOptions, closeResponse]{"close", func(ctx context.Context, s *Server, options *box.ReleaseOptions, _ Stream) (closeResponse, error) {
	if s.Box == nil {
		return closeResponse{}, errNoBox
	}
	found := s.Box.Finish(ctx)
	clean := len(found.Leaks) == 0 && len(found.Evidence) == 0 && len(found.Stuck) == 0 && len(found.Faults) == 0
	if options == nil || !clean {
		return closeResponse{FinishResult: found}, nil
	}
	return closeResponse{FinishResult: found, Released: true}, s.release(*options)
}}

// Finish ends the box's processes. If it finds no leak and no evidence, and options
// is not nil, it also releases the box. Otherwise the caller must call Release.
func (c *Client) Finish(ctx context.Context, options *box.ReleaseOptions) (found box.FinishResult, released bool, err error) {
	resp, err := closeOp.Call(ctx, c, options)
	return resp.FinishResult, resp.Released, err
}

func (s *Server) release(options box.ReleaseOptions) error {
	b := s.Box
	s.Box = nil
	if b == nil {
		s.host.Ports.Release()
		return nil
	}
	return s.host.Release(b, options)
}

var releaseOp = Op[box.ReleaseOptions, None]{"release", func(_ context.Context, s *Server, options box.ReleaseOptions, _ Stream) (None, error) {
	return None{}, s.release(options)
}}

// Release removes, keeps or recycles the open box, after Finish, and frees the row's ports.
func (c *Client) Release(ctx context.Context, options box.ReleaseOptions) error {
	_, err := releaseOp.Call(ctx, c, options)
	return err
}

var portOp = Op[string, int]{"port", func(_ context.Context, s *Server, name string, _ Stream) (int, error) {
	return s.host.Ports.Get(name)
}}

// Port returns the row's port of that name.
func (c *Client) Port(ctx context.Context, name string) (int, error) {
	return portOp.Call(ctx, c, name)
}

type checkResponse struct{ Faults, Notices []string }

var checkOp = InBox("check", func(_ context.Context, b *box.Box, _ None) (checkResponse, error) {
	faults, notices := b.Check()
	return checkResponse{Faults: faults, Notices: notices}, nil
})

// Check runs the box's OnCheck hooks, which report what went wrong in the background, as in a mock or a service.
func (c *Client) Check(ctx context.Context) (faults, notices []string, err error) {
	if !c.hasHooks.Load() {
		return nil, nil, nil
	}
	resp, err := checkOp.Call(ctx, c, None{})
	return resp.Faults, resp.Notices, err
}

var warningsOp = InBox("warnings", func(_ context.Context, b *box.Box, _ None) ([]box.LateWarning, error) {
	return b.Warnings(), nil
})

// Warnings runs the box's OnWarn hooks.
func (c *Client) Warnings(ctx context.Context) ([]box.LateWarning, error) {
	if !c.hasHooks.Load() {
		return nil, nil
	}
	return warningsOp.Call(ctx, c, None{})
}

var failedOp = InBox("failed", func(ctx context.Context, b *box.Box, _ None) ([]string, error) {
	return b.RunFailureHooks(ctx), nil
})

// Failed runs the box's OnFailure hooks, and returns the names of the evidence files that they wrote.
func (c *Client) Failed(ctx context.Context) ([]string, error) {
	if !c.hasHooks.Load() {
		return nil, nil
	}
	return failedOp.Call(ctx, c, None{})
}

var recordsOp = InBox("records", func(_ context.Context, b *box.Box, key [2]string) ([]map[string]any, error) {
	return b.Records(key[0], key[1])
})

// Records returns what a stub or a mock has recorded.
func (c *Client) Records(ctx context.Context, kind, name string) ([]map[string]any, error) {
	return recordsOp.Call(ctx, c, [2]string{kind, name})
}

var markOp = InBox("mark", func(_ context.Context, b *box.Box, _ None) (int, error) { return b.Mark(), nil })

// Mark records the state of the box's files, and returns a number to pass to Changes.
func (c *Client) Mark(ctx context.Context) (int, error) { return markOp.Call(ctx, c, None{}) }

var markRepoOp = InBox("mark repo", func(_ context.Context, b *box.Box, _ None) (int, error) { return b.MarkRepo(), nil })

// MarkRepo is Mark for a remote box's copy of the working tree.
func (c *Client) MarkRepo(ctx context.Context) (int, error) { return markRepoOp.Call(ctx, c, None{}) }

var changesOp = InBox("changes", func(_ context.Context, b *box.Box, mark int) ([]box.Change, error) {
	return b.Changes(mark)
})

// Changes lists the files that differ since Mark.
func (c *Client) Changes(ctx context.Context, mark int) ([]box.Change, error) {
	return changesOp.Call(ctx, c, mark)
}

var sweepOp = Op[None, int]{"sweep", func(_ context.Context, s *Server, _ None, _ Stream) (int, error) {
	return box.Sweep(s.host.Dir)
}}

// Sweep clears what dead workers left on the worker's machine, and returns the number of boxes.
func (c *Client) Sweep(ctx context.Context) (int, error) { return sweepOp.Call(ctx, c, None{}) }

var removeOp = Op[string, None]{"remove", func(_ context.Context, _ *Server, root string, _ Stream) (None, error) {
	return None{}, box.Remove(root)
}}

// Remove removes a box that was kept, and refuses a folder that lacks our marker.
func (c *Client) Remove(ctx context.Context, root string) error {
	_, err := removeOp.Call(ctx, c, root)
	return err
}
