package transfer

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
)

// Stage sends the staged product in hostDir to w's guest, unless the guest has it, and
// returns its path there. On both machines the folder is named by the product's digest.
func Stage(ctx context.Context, w *worker.Client, hostDir string) (string, error) {
	digest := filepath.Base(hostDir)
	guestDir := filepath.Join(stagesDir(w.Hello.Dir), digest)
	present, err := hasStageOp.Call(ctx, w, digest)
	if present || err != nil {
		return guestDir, err
	}
	var rewriter rewrite.Rewriter
	rewriter.Text(hostDir, guestDir)
	_, err = piped(
		func(out io.Writer) error { return pack(ctx, out, hostDir, packOptions{rewriter: &rewriter}) },
		func(in io.Reader) (worker.None, error) { return putStageOp.Stream(ctx, w, digest, in, nil) },
	)
	return guestDir, err
}

func stagesDir(dataDir string) string { return filepath.Join(dataDir, "stage") }

var (
	hasStageOp = worker.Op[string, bool]{Name: "stage.has", Serve: serveHasStage}
	putStageOp = worker.Op[string, worker.None]{Name: "stage.put", Serve: servePutStage}
)

// serveHasStage reports whether the guest has a product, and marks it as used.
func serveHasStage(_ context.Context, s *worker.Server, digest string, _ worker.Stream) (bool, error) {
	err := touch(filepath.Join(stagesDir(s.Dir), digest))
	return err == nil, nil
}

func servePutStage(ctx context.Context, s *worker.Server, digest string, stream worker.Stream) (worker.None, error) {
	return worker.None{}, putStage(ctx, stagesDir(s.Dir), digest, stream)
}

// putStage unpacks a product into a read-only folder below stages, which appears whole or not at all.
func putStage(ctx context.Context, stages, digest string, stream io.Reader) (err error) {
	if err := os.MkdirAll(stages, 0o755); err != nil {
		return err
	}
	removeUnused(stages)
	temporary, err := os.MkdirTemp(stages, "draft-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.RemoveAll(temporary)) }()
	if err := (&unpacker{to: temporary}).unpack(ctx, stream); err != nil {
		return err
	}
	final := filepath.Join(stages, digest)
	// If it exists, another worker has received the same product first.
	if err := os.Rename(temporary, final); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Chmod(final, 0o555)
}
