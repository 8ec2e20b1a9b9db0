package worker

import (
	"context"
	"errors"
	"io"

	"github.com/journey/journey/internal/host/box"
)

var statOp = InBox("stat", func(_ context.Context, b *box.Box, path string) (*box.Info, error) {
	info, found, err := b.Files().Stat(path)
	if !found {
		return nil, err
	}
	return &info, nil
})

var readOp = Op[string, None]{"read", func(_ context.Context, s *Server, path string, stream Stream) (None, error) {
	if s.Box == nil {
		return None{}, errNoBox
	}
	return None{}, s.Box.Files().Read(path, stream)
}}

type globRequest struct {
	Dir, Pattern string
	FilesOnly    bool
}

var globOp = InBox("glob", func(_ context.Context, b *box.Box, g globRequest) ([]string, error) {
	return b.Files().Glob(g.Dir, g.Pattern, g.FilesOnly)
})

// Files returns a reader of the open box's files. For a local worker it reads the
// disk directly, unless the worker must see the reads for a trace.
func (c *Client) Files(ctx context.Context) box.Files {
	if !c.Remote && !c.Hello.Sandboxed && !c.Traced {
		return c.Box.Files()
	}
	return remoteFiles{ctx, c}
}

// remoteFiles reads a box's files through its worker.
type remoteFiles struct {
	ctx context.Context
	c   *Client
}

func (f remoteFiles) Stat(path string) (box.Info, bool, error) {
	info, err := statOp.Call(f.ctx, f.c, path)
	if err != nil || info == nil {
		return box.Info{}, false, err
	}
	return *info, true, nil
}

func (f remoteFiles) Read(path string, w io.Writer) error {
	_, err := readOp.Stream(f.ctx, f.c, path, nil, w)
	return err
}

func (f remoteFiles) Glob(dir, pattern string, filesOnly bool) ([]string, error) {
	return globOp.Call(f.ctx, f.c, globRequest{Dir: dir, Pattern: pattern, FilesOnly: filesOnly})
}

// Fetch returns the function with which a result.Output reads output that went to a file in the open box.
func (c *Client) Fetch(ctx context.Context) func(path string, size int64, w io.Writer) error {
	return func(path string, size int64, w io.Writer) error {
		limited := &limitedWriter{w: w, left: size}
		err := c.Files(ctx).Read(path, limited)
		switch {
		case errors.Is(err, errLimitReached):
			return nil
		case err == nil && limited.left > 0:
			return errors.New("the output that went to disk was cut short there")
		}
		return err
	}
}

var errLimitReached = errors.New("enough was read")

// limitedWriter stops a service's output at the size that it had when its step ended.
type limitedWriter struct {
	w    io.Writer
	left int64
}

func (l *limitedWriter) Write(p []byte) (int, error) {
	n, err := l.w.Write(p[:min(int64(len(p)), max(l.left, 0))])
	l.left -= int64(n)
	if err == nil && n < len(p) {
		err = errLimitReached
	}
	return n, err
}
