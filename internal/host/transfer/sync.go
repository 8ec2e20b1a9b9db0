package transfer

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/journey/journey/internal/host/untar"
	"github.com/journey/journey/internal/host/worker"
)

// SyncResult counts what a sync did.
type SyncResult struct {
	Files   int   `json:"files"`   // in the working tree
	Sent    int   `json:"sent"`    // sent to the guest
	Bytes   int64 `json:"bytes"`   // of those sent
	Updated int   `json:"updated"` // written in the box
	Deleted int   `json:"deleted"`
}

type syncRequest struct {
	Files []treeFile
	Full  bool
}

// Sync makes a remote box's {repo_root} equal to the host's working tree. The guest keeps
// the contents of files by their digest, so each is sent once however many boxes need it.
// With full, the box's copy is emptied and everything is sent.
func Sync(ctx context.Context, w *worker.Client, repoRoot string, full bool) (SyncResult, error) {
	files, err := workingTree(ctx, repoRoot, "")
	if err != nil {
		return SyncResult{}, err
	}
	request := syncRequest{Files: files, Full: full}
	missing, err := planOp.Call(ctx, w, request)
	if err != nil {
		return SyncResult{}, err
	}
	return piped(
		func(out io.Writer) error { return packContents(out, repoRoot, files, missing) },
		func(in io.Reader) (SyncResult, error) { return applyOp.Stream(ctx, w, request, in, nil) },
	)
}

// packContents writes a stream with one file for each of the digests, named by that digest.
// The guest asks by digest and never by path, so it can get nothing but the working tree.
func packContents(out io.Writer, repoRoot string, files []treeFile, digests []string) error {
	wanted := map[string]bool{}
	for _, digest := range digests {
		wanted[digest] = true
	}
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
}

// contentsDir returns the folder in which a guest keeps the contents of synced files.
func contentsDir(s *worker.Server) string { return filepath.Join(s.Dir, "contents") }

var (
	planOp  = worker.Op[syncRequest, []string]{Name: "sync.plan", Serve: servePlan}
	applyOp = worker.Op[syncRequest, SyncResult]{Name: "sync.apply", Serve: serveApply}
)

// servePlan returns the digests of the files that the host must send, and marks the others as used.
func servePlan(_ context.Context, s *worker.Server, request syncRequest, _ worker.Stream) ([]string, error) {
	var missing []string
	for _, file := range request.Files {
		if file.Digest == "" {
			continue // A symlink has no content.
		}
		if request.Full || touch(filepath.Join(contentsDir(s), file.Digest)) != nil {
			missing = append(missing, file.Digest)
		}
	}
	if len(missing) > 0 {
		removeUnused(contentsDir(s))
	}
	return missing, os.MkdirAll(contentsDir(s), 0o700)
}

// serveApply stores the contents that the host sends, and then updates the box's working tree.
func serveApply(ctx context.Context, s *worker.Server, request syncRequest, stream worker.Stream) (SyncResult, error) {
	synced := SyncResult{Files: len(request.Files)}
	if !isBelow(filepath.Clean(s.Box.Root), filepath.Clean(s.Box.RepoRoot)) {
		return synced, fmt.Errorf("refusing to sync to %s, which is not inside the box", s.Box.RepoRoot)
	}
	err := eachEntry(stream, maxBytes, func(entry untar.Entry) error {
		if entry.Path == "." {
			return nil
		}
		synced.Sent++
		synced.Bytes += entry.Header.Size
		return storeContent(contentsDir(s), entry.Path, entry.Content)
	})
	if err != nil {
		return synced, err
	}
	synced.Updated, synced.Deleted, err = checkOut(ctx, s.Box.RepoRoot, contentsDir(s), request)
	return synced, err
}

// storeContent saves content in dir under its digest, after checking that the digest is right.
func storeContent(dir, digest string, content io.Reader) error {
	temporary, err := os.CreateTemp(dir, "draft-")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	received, err := digestOf(io.TeeReader(content, temporary))
	if err := errors.Join(err, temporary.Close()); err != nil {
		return err
	}
	if received != digest {
		return errors.New("a file of the working tree changed while it was sent: sync again")
	}
	return os.Rename(temporary.Name(), filepath.Join(dir, digest))
}
