package transfer

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/journey/journey/internal/host/worker"
)

// Synced says what a sync did.
type Synced struct {
	Files   int   `json:"files"`   // in the working tree
	Sent    int   `json:"sent"`    // crossed to the guest
	Bytes   int64 `json:"bytes"`   // of those sent
	Updated int   `json:"updated"` // written in the box
	Deleted int   `json:"deleted"`
}

type syncRequest struct {
	Files []treeFile
	Full  bool
}

// Sync makes a remote box's {repo_root} equal to the host's working tree. The guest
// keeps contents by their digest, so each crosses once however many boxes want it.
// With full, the box's copy is emptied and everything is sent.
func Sync(ctx context.Context, w *worker.Client, repoRoot string, full bool) (Synced, error) {
	files, err := workingTree(ctx, repoRoot, "")
	if err != nil {
		return Synced{}, err
	}
	request := syncRequest{Files: files, Full: full}
	lacking, err := planOp.Call(ctx, w, request)
	if err != nil {
		return Synced{}, err
	}
	// The guest names digests, never paths, so it can ask for nothing but the working tree.
	wanted := map[string]bool{}
	for _, digest := range lacking {
		wanted[digest] = true
	}
	return piped(func(out io.Writer) error {
		archive := tar.NewWriter(out)
		if err := archive.WriteHeader(&tar.Header{Name: ".", Typeflag: tar.TypeDir}); err != nil {
			return err
		}
		for _, file := range files {
			if file.Digest == "" || !wanted[file.Digest] {
				continue
			}
			delete(wanted, file.Digest)
			if err := packEntry(archive, filepath.Join(repoRoot, file.Path), file.Digest, nil); err != nil {
				return err
			}
		}
		return archive.Close()
	}, func(in io.Reader) (Synced, error) { return applyOp.Stream(ctx, w, request, in, nil) })
}

func contentsDir(s *worker.Server) string { return filepath.Join(s.Dir, "contents") }

var planOp = worker.Op[syncRequest, []string]{Name: "sync.plan", Serve: func(_ context.Context, s *worker.Server, request syncRequest, _ worker.Stream) (lacking []string, err error) {
	for _, file := range request.Files {
		if file.Digest != "" && (request.Full || touch(filepath.Join(contentsDir(s), file.Digest)) != nil) {
			lacking = append(lacking, file.Digest)
		}
	}
	if len(lacking) > 0 {
		collect(contentsDir(s))
	}
	return lacking, os.MkdirAll(contentsDir(s), 0o700)
}}

var applyOp = worker.Op[syncRequest, Synced]{Name: "sync.apply", Serve: func(ctx context.Context, s *worker.Server, request syncRequest, stream worker.Stream) (Synced, error) {
	done := Synced{Files: len(request.Files)}
	if rest, err := filepath.Rel(s.Box.Root, s.Box.RepoRoot); err != nil || rest == "." || !filepath.IsLocal(rest) {
		return done, fmt.Errorf("refusing to sync to %s, which is not inside the box", s.Box.RepoRoot)
	}
	err := eachEntry(stream, maxBytes, func(header *tar.Header, content io.Reader) error {
		if header.Name == "." {
			return nil
		}
		done.Sent++
		done.Bytes += header.Size
		return keepContent(contentsDir(s), header.Name, content)
	})
	if err != nil {
		return done, err
	}
	done.Updated, done.Deleted, err = checkOut(ctx, s.Box.RepoRoot, contentsDir(s), request)
	return done, err
}}

func keepContent(dir, digest string, content io.Reader) error {
	draft, err := os.CreateTemp(dir, "draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	received, err := digestOf(io.TeeReader(content, draft))
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	if received != digest {
		return errors.New("a file of the working tree changed while it was sent: sync again")
	}
	return os.Rename(draft.Name(), filepath.Join(dir, digest))
}
