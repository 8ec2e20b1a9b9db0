package transfer

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
)

// unusedLimit is how long a guest keeps a product or a synced file that no run asks for.
const unusedLimit = 14 * 24 * time.Hour

// Stage gives the guest's path of a staged product, and sends it where the guest lacks it.
// The host's folder is named by its digest, and so is the guest's.
func Stage(ctx context.Context, w *worker.Client, stage string) (string, error) {
	digest := filepath.Base(stage)
	path := filepath.Join(stagesDir(w.Hello.Dir), digest)
	if has, err := hasStageOp.Call(ctx, w, digest); has || err != nil {
		return path, err
	}
	_, err := piped(func(out io.Writer) error { return pack(ctx, out, stage, strings.NewReplacer(stage, path)) },
		func(in io.Reader) (worker.None, error) { return putStageOp.Stream(ctx, w, digest, in, nil) })
	return path, err
}

func stagesDir(data string) string { return filepath.Join(data, "stage") }

// piped gives read what write writes. A fault of the writer's is the cause, so it comes first.
func piped[T any](write func(io.Writer) error, read func(io.Reader) (T, error)) (T, error) {
	in, out := io.Pipe()
	wrote := make(chan error, 1)
	go func() {
		buffered := bufio.NewWriterSize(out, streamBuffer)
		err := errors.Join(write(buffered), buffered.Flush())
		out.CloseWithError(err)
		wrote <- err
	}()
	value, err := read(in)
	in.Close()
	if cause := <-wrote; cause != nil && !errors.Is(cause, io.ErrClosedPipe) {
		err = cause
	}
	return value, err
}

var hasStageOp = worker.Op[string, bool]{Name: "stage.has", Serve: func(_ context.Context, s *worker.Server, digest string, _ worker.Stream) (bool, error) {
	return touch(filepath.Join(stagesDir(s.Dir), digest)) == nil, nil
}}

var putStageOp = worker.Op[string, worker.None]{Name: "stage.put", Serve: func(ctx context.Context, s *worker.Server, digest string, stream worker.Stream) (worker.None, error) {
	return worker.None{}, putStage(ctx, stagesDir(s.Dir), digest, stream)
}}

func putStage(ctx context.Context, stages, digest string, stream io.Reader) error {
	if err := os.MkdirAll(stages, 0o755); err != nil {
		return err
	}
	collect(stages)
	draft, err := os.MkdirTemp(stages, "draft-")
	if err != nil {
		return err
	}
	path := filepath.Join(stages, digest)
	if err = (&unpacker{to: draft}).unpack(ctx, stream); err == nil {
		if err = os.Rename(draft, path); err == nil || errors.Is(err, fs.ErrExist) { // another worker may have been first
			err = os.Chmod(path, 0o555)
		}
	}
	return errors.Join(err, box.RemoveAll(draft))
}

func touch(path string) error {
	now := time.Now()
	return os.Chtimes(path, now, now)
}

// collect removes what has long gone unused from one of the guest's data folders.
func collect(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > unusedLimit {
			_ = box.RemoveAll(filepath.Join(dir, entry.Name())) // the next upload tries again
		}
	}
}
