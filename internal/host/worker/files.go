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

type globbing struct {
	Dir, Pattern string
	FilesOnly    bool
}

var globOp = InBox("glob", func(_ context.Context, b *box.Box, g globbing) ([]string, error) {
	return b.Files().Glob(g.Dir, g.Pattern, g.FilesOnly)
})

// Files gives the files of the open box.
func (c *Client) Files(ctx context.Context) box.Files {
	if !c.Remote {
		return c.Box.Files()
	}
	return remoteFiles{ctx, c}
}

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
	return globOp.Call(f.ctx, f.c, globbing{dir, pattern, filesOnly})
}

// Fetch gives a result.Output's Fetch for the open box.
func (c *Client) Fetch(ctx context.Context) func(path string, size int64, w io.Writer) error {
	return func(path string, size int64, w io.Writer) error {
		limited := &limitedWriter{w, size}
		err := c.Files(ctx).Read(path, limited)
		switch {
		case errors.Is(err, errEnough):
			return nil
		case err == nil && limited.left > 0:
			return errors.New("the output that went to disk was cut short there")
		}
		return err
	}
}

var errEnough = errors.New("enough was read")

// limitedWriter stops a service's output at the size that it had when its step ended.
type limitedWriter struct {
	w    io.Writer
	left int64
}

func (l *limitedWriter) Write(p []byte) (int, error) {
	n, err := l.w.Write(p[:min(int64(len(p)), max(l.left, 0))])
	if l.left -= int64(n); err == nil && n < len(p) {
		err = errEnough
	}
	return n, err
}
