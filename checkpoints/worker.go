package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/transfer"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/snapshots"
)

// This file is the half of the package that runs in a worker, next to the box.

// saveRequest asks a worker for a snapshot of its box.
type saveRequest struct {
	Store          string   // the folder to save into; empty on a guest, which sends the snapshot instead
	Parent         string   // the digest of a snapshot whose content need not be stored again
	Has            []string // the packs that the host has, which need not be sent
	Uncached       bool     // the guest must not keep a copy
	MayHoldSecrets bool
	Secrets        map[string]string // the values that must not be in the snapshot, by name
}

type saveReply struct {
	Digest   string
	Warnings []string
	LeftOut  []string // the logins that stay in the box
	Secret   string   // if not empty, where a secret was found; nothing was saved
}

// forkRequest asks a worker to make its box a copy of a snapshot.
type forkRequest struct {
	Store  string // the folder that has the snapshot; empty on a guest, which uses its own
	Digest string
}

// receiveRequest goes with the stream of a snapshot that the host sends to a guest.
type receiveRequest struct {
	Digest   string
	Has      []string // the packs that are left out, because the guest has them
	Uncached bool     // the guest must not keep a copy
}

var (
	saveOp   = worker.Op[saveRequest, saveReply]{Name: "snapshot.save", Serve: serveSave}
	intactOp = worker.Op[[]string, []string]{Name: "snapshot.intact", Serve: serveIntact}

	// These two keep snapshots open between calls, so Ops sets their Serve for each worker.
	// The reply to a fork is the text of an ErrDamaged, or "" on success.
	forkOp    = worker.Op[forkRequest, string]{Name: "snapshot.fork"}
	receiveOp = worker.Op[receiveRequest, worker.None]{Name: "snapshot.receive"}
)

// Ops returns the operations that a worker must serve for this package.
func Ops() []worker.Handler {
	open := &openSnapshots{}
	fork, receive := forkOp, receiveOp
	fork.Serve = open.serveFork
	receive.Serve = open.serveReceive
	return []worker.Handler{saveOp, intactOp, holdsOp, fork, receive}
}

// maxGuestAge is how long a guest keeps a snapshot for later runs.
const maxGuestAge = 24 * time.Hour

// guestStore returns the store in which a guest keeps snapshots between runs.
func guestStore(s *worker.Server) store { return storeAt(s.Dir, "snapshots") }

// withGuestStore calls do with exclusive use of the guest's store, and then removes old snapshots
// from it. With uncached, do gets a temporary store instead, which is removed when it returns.
func withGuestStore(ctx context.Context, s *worker.Server, uncached bool, do func(snapshots.Store) error) error {
	if uncached {
		dir, err := s.Box.PrivateDir("snapshot")
		if err != nil {
			return err
		}
		return errors.Join(do(snapshots.Store{Dir: dir}), os.RemoveAll(dir))
	}
	guest := guestStore(s)
	release, err := guest.lock(ctx, storeLock)
	if err != nil {
		return err
	}
	defer release()
	if err := do(guest.Store); err != nil {
		return err
	}
	_, err = guest.Sweep(func(_ string, written time.Time) bool { return time.Since(written) < maxGuestAge }, false)
	return err
}

func boxRoots(b box.Paths) snapshots.Roots {
	return snapshots.Roots{Box: b.Root, Stage: b.Stage, Repo: b.RepoRoot}
}

func serveSave(ctx context.Context, s *worker.Server, req saveRequest, stream worker.Stream) (saveReply, error) {
	if !req.MayHoldSecrets {
		if rel, found := findSensitiveFile(s.Box); found {
			return saveReply{Secret: rel + " was copied as sensitive"}, nil
		}
	}
	set := secrets.FromValues(req.Secrets)
	logins, err := transfer.LoginFiles(s.Box, set)
	if err != nil {
		return saveReply{}, err
	}
	reply := saveReply{LeftOut: logins}
	options := snapshots.SaveOptions{Parent: req.Parent}
	options.Skip = func(rel string, _ fs.DirEntry) bool { return rel == box.LoginList || slices.Contains(logins, rel) }
	if !set.Empty() {
		options.Inspect = func(rel string, content io.Reader) error {
			name, found, err := set.Find(content)
			if found {
				return &secretError{fmt.Sprintf("%s holds the secret %s", set.Mask(rel), name)}
			}
			return err
		}
	}

	save := func(into snapshots.Store) (err error) {
		reply.Digest, reply.Warnings, err = into.Save(ctx, boxRoots(s.Box.Paths), options)
		return err
	}
	if req.Store != "" {
		err = save(snapshots.Store{Dir: s.ForWriting(req.Store)})
	} else {
		err = withGuestStore(ctx, s, req.Uncached, func(guest snapshots.Store) error {
			if err := save(guest); err != nil {
				return err
			}
			return guest.Export(stream, reply.Digest, req.Has)
		})
	}
	if leak, ok := errors.AsType[*secretError](err); ok {
		return saveReply{Secret: leak.found}, nil
	}
	return reply, err
}

// findSensitiveFile returns a file that was copied as sensitive and is still in the box.
func findSensitiveFile(b *box.Box) (rel string, found bool) {
	for _, rel := range b.Sensitive() {
		_, err := os.Lstat(filepath.Join(b.Root, rel))
		if err == nil && rel != box.SensitiveList {
			return rel, true
		}
	}
	return "", false
}

// serveIntact returns those of the packs that the guest has undamaged.
func serveIntact(_ context.Context, s *worker.Server, packs []string, _ worker.Stream) ([]string, error) {
	return guestStore(s).Intact(packs), nil
}

// maxOpenSnapshots is how many snapshots one worker keeps open.
const maxOpenSnapshots = 16

// openSnapshots keeps the snapshots that a worker has forked open for the next fork.
// It needs no lock, because a worker serves one call at a time.
type openSnapshots struct {
	list []openSnapshot // the most recently used is last
}

type openSnapshot struct {
	*snapshots.Snapshot
	digest string
}

// get returns the snapshot with that digest, opening it from the store if it is not open yet.
func (o *openSnapshots) get(from snapshots.Store, digest string) (*snapshots.Snapshot, error) {
	if at := slices.IndexFunc(o.list, func(e openSnapshot) bool { return e.digest == digest }); at >= 0 {
		entry := o.list[at]
		o.list = append(slices.Delete(o.list, at, at+1), entry)
		return entry.Snapshot, nil
	}
	snapshot, err := from.Open(digest)
	if err != nil {
		return nil, err
	}
	o.list = append(o.list, openSnapshot{snapshot, digest})
	if len(o.list) > maxOpenSnapshots {
		o.closeAt(0)
	}
	return snapshot, nil
}

func (o *openSnapshots) closeAt(at int) {
	o.list[at].Close()
	o.list = slices.Delete(o.list, at, at+1)
}

func (o *openSnapshots) serveFork(ctx context.Context, s *worker.Server, req forkRequest, _ worker.Stream) (damage string, err error) {
	from := snapshots.Store{Dir: req.Store}
	if req.Store == "" {
		from = guestStore(s).Store
	}
	err = o.fork(ctx, from, req.Digest, s.Box)
	if errors.Is(err, ErrDamaged) {
		return err.Error(), nil
	}
	return "", err
}

// fork makes b a copy of a snapshot. b is left with a baseline only if that succeeds.
func (o *openSnapshots) fork(ctx context.Context, from snapshots.Store, digest string, b *box.Box) error {
	previous, _ := b.Baseline.(*snapshots.Baseline)
	snapshot, err := o.get(from, digest)
	b.Baseline = nil
	if err != nil {
		if previous != nil {
			previous.Close()
		}
		return err
	}
	baseline, err := snapshot.Fork(ctx, boxRoots(b.Paths), previous)
	if errors.Is(err, ErrDamaged) {
		o.closeAt(len(o.list) - 1) // Its replacement may have the same digest, and must be opened afresh.
	}
	if err != nil {
		return err
	}
	b.Baseline = baseline
	return nil
}

// serveReceive stores a snapshot that the host sends. It opens it at once, so that it can be forked
// even after a temporary store is gone.
func (o *openSnapshots) serveReceive(ctx context.Context, s *worker.Server, req receiveRequest, stream worker.Stream) (worker.None, error) {
	return worker.None{}, withGuestStore(ctx, s, req.Uncached, func(guest snapshots.Store) error {
		// Another worker on this guest may have received it while this one waited for the lock.
		if _, err := guest.Verify(req.Digest); err != nil {
			if _, err := guest.Import(stream, req.Has); err != nil {
				return err
			}
		}
		_, err := o.get(guest, req.Digest)
		return err
	})
}
