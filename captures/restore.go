package captures

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/klauspost/compress/gzip"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/snapshots"
)

// Ops returns the operations that a worker must serve for this package.
func Ops() []worker.Handler {
	return []worker.Handler{restoreOp, listOp, fingerprintOp, packOp, findOp}
}

type restoreRequest struct {
	Metadata
	FromOtbox bool
}

var restoreOp = worker.Op[restoreRequest, worker.None]{Name: "capture.restore", Serve: serveRestore}

// Restore unpacks the capture over w's open box, and rewrites the paths of the captured box to those of w's.
func (c *Capture) Restore(ctx context.Context, w *worker.Client) error {
	if err := c.restore(ctx, w); err != nil {
		return fmt.Errorf("restoring capture %s: %w", c.dir, err)
	}
	return nil
}

func (c *Capture) restore(ctx context.Context, w *worker.Client) error {
	archive, err := os.Open(filepath.Join(c.dir, archiveName))
	if err != nil {
		return err
	}
	defer archive.Close()
	request := restoreRequest{Metadata: c.Metadata, FromOtbox: c.fromOtbox}
	if c.fromOtbox {
		request.OriginRoot, request.OriginRepoRoot, err = otboxOrigin(ctx, io.NewSectionReader(archive, 0, math.MaxInt64))
		if err != nil {
			return fmt.Errorf("%s is damaged: %w", archiveName, err)
		}
	}
	_, err = restoreOp.Stream(ctx, w, request, archive, io.Discard)
	return err
}

// serveRestore is the worker's half of Restore. The stream is the compressed archive.
func serveRestore(ctx context.Context, s *worker.Server, m restoreRequest, stream worker.Stream) (none worker.None, err error) {
	b := s.Box
	from := snapshots.Roots{Box: m.OriginRoot, Stage: m.OriginStage, Repo: m.OriginRepoRoot}
	to := snapshots.Roots{Box: b.Root, Stage: b.Stage, Repo: b.RepoRoot}
	for i, name := range m.Clears {
		m.Clears[i] = from.Rewrite(name, to).(string) // A file's name can hold the box's root, with dashes for slashes.
	}
	if err := clearPaths(b.Root, m.Clears); err != nil {
		return none, err
	}
	if m.FromOtbox { // otbox replaces the whole box.
		if err := b.Clear(); err != nil {
			return none, err
		}
	}
	hash := sha256.New()
	tree, err := gzip.NewReader(io.TeeReader(stream, hash))
	if err != nil {
		return none, fmt.Errorf("%s is damaged: %w", archiveName, err)
	}
	if err := snapshots.ExtractTar(ctx, tree, b.Root, from, to); err != nil {
		return none, err
	}
	// The archive was verified before the run, and could have been replaced since.
	if _, err := io.Copy(hash, stream); err != nil {
		return none, err
	}
	if hex.EncodeToString(hash.Sum(nil)) != m.ArchiveSHA256 {
		return none, errors.New("it changed during the run: run again")
	}
	if m.FromOtbox {
		return none, box.RemoveAll(filepath.Join(b.Root, otboxIdentity))
	}
	return none, nil
}

// clearPaths removes the named paths from the box whose root is dir.
func clearPaths(dir string, names []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		top, _, _ := strings.Cut(name, "/")
		if box.IsReservedName(top) {
			return fmt.Errorf("%s: clears names %q, which is not a file of the box", metadataName, name)
		}
		if err := root.RemoveAll(name); err != nil && !errors.Is(err, syscall.ENOTDIR) {
			return err
		}
	}
	return nil
}
