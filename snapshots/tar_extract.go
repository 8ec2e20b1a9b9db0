package snapshots

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/untar"
)

// ExtractTar unpacks a tar archive, not compressed, over the box at root. In what it
// unpacked, it rewrites the paths under from to those under to, as a fork does.
//
// It refuses an archive that reaches outside the box, holds a device, or unpacks to more
// than 4 GiB or a million entries. Files lose their setuid and setgid bits.
func ExtractTar(ctx context.Context, r io.Reader, root string, from, to Roots) error {
	dir, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer dir.Close()
	var limits tarLimits
	entries := untar.NewReader(r, untar.Rules{Admit: limits.count, Rename: pathInBox(from.nameRewriter(to))})
	x := &extraction{
		root:    root,
		writer:  untar.NewWriter(dir, untar.Options{Overlay: true}),
		headers: map[string]*tar.Header{},
	}
	for ctx.Err() == nil {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return x.finish(ctx, from, to)
		}
		if _, refused := errors.AsType[*untar.RefusedError](err); refused {
			return err
		}
		if err != nil {
			return fmt.Errorf("reading the archive: %w", err)
		}
		if err := x.write(entry); err != nil {
			return &untar.RefusedError{Name: entry.Header.Name, Reason: err}
		}
	}
	return context.Cause(ctx)
}

// pathInBox returns the function that maps a name in an archive to its path under the box's root.
func pathInBox(names *rewrite.Rewriter) func(string) (string, error) {
	return func(name string) (string, error) {
		rel := names.String(name)
		top, _, _ := strings.Cut(rel, "/")
		if box.IsReservedName(strings.ToLower(top)) {
			return "", errors.New("it names one of journey's own files in the box")
		}
		return rel, nil
	}
}

// extraction is the state of one call of ExtractTar.
type extraction struct {
	root    string
	writer  *untar.Writer
	headers map[string]*tar.Header // of what was unpacked, by path under the root
}

// write unpacks one entry, and keeps its header for finish.
func (x *extraction) write(entry untar.Entry) error {
	switch {
	case entry.LinkSource != "":
		// All names of one file share the mode and time of the first.
		x.headers[entry.Path] = x.headers[entry.LinkSource]
	case entry.Path != ".": // The box's root keeps its own mode.
		x.headers[entry.Path] = entry.Header
	}
	return x.writer.Write(entry)
}
