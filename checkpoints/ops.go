package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/snapshots"
)

type saveRequest struct {
	Store          string   // none on a guest, which sends the snapshot
	Parent         string   // a digest
	Has            []string // the packs that need not be sent
	Uncached       bool
	MayHoldSecrets bool
	Secrets        map[string]string
}

type saveReply struct {
	Digest   string
	Warnings []string
	Secret   string // what was found, for which nothing was saved
}

type forkRequest struct{ Store, Digest string }

type receiveRequest struct {
	Digest   string
	Has      []string
	Uncached bool
}

var (
	saveOp   = worker.Op[saveRequest, saveReply]{Name: "snapshot.save", Serve: serveSave}
	intactOp = worker.Op[[]string, []string]{Name: "snapshot.intact", Serve: serveIntact}
	// These two keep snapshots open between calls, so Ops gives them their Serve. A fork answers with the damage that it found.
	forkOp    = worker.Op[forkRequest, string]{Name: "snapshot.fork"}
	receiveOp = worker.Op[receiveRequest, worker.None]{Name: "snapshot.receive"}
)

// Ops lists what a worker must serve for this package.
func Ops() []worker.Handler {
	open := &openSnapshots{}
	fork, receive := forkOp, receiveOp
	fork.Serve, receive.Serve = open.serveFork, open.serveReceive
	return []worker.Handler{saveOp, intactOp, fork, receive}
}

// guestAge is how long a guest keeps a snapshot for later runs.
const guestAge = 24 * time.Hour

func guestShelf(s *worker.Server) shelf { return shelfAt(s.Dir, "snapshots") }

// withGuestStore gives do the guest's store to itself, or for what must not outlast the run, one that goes at once.
func withGuestStore(ctx context.Context, s *worker.Server, uncached bool, do func(snapshots.Store) error) error {
	if uncached {
		dir, err := s.Box.Private("snapshot")
		if err != nil {
			return err
		}
		return errors.Join(do(snapshots.Store{Dir: dir}), os.RemoveAll(dir))
	}
	guest := guestShelf(s)
	release, err := guest.lock(ctx, storeLock)
	if err != nil {
		return err
	}
	defer release()
	if err := do(guest.Store); err != nil {
		return err
	}
	_, err = guest.Sweep(func(_ string, written time.Time) bool { return time.Since(written) < guestAge }, false)
	return err
}

func rootsOf(b *box.Box) snapshots.Roots {
	return snapshots.Roots{Box: b.Root, Stage: b.Stage, Repo: b.RepoRoot}
}

func serveSave(ctx context.Context, s *worker.Server, req saveRequest, stream worker.Stream) (reply saveReply, err error) {
	options := snapshots.SaveOptions{Parent: req.Parent}
	if !req.MayHoldSecrets {
		for _, rel := range s.Box.Sensitive() {
			if _, err := os.Lstat(s.Box.Root + "/" + rel); err == nil && rel != box.SensitiveList {
				return saveReply{Secret: rel + " was copied as sensitive"}, nil
			}
		}
	}
	if set := secrets.FromValues(req.Secrets); !set.Empty() {
		options.Inspect = func(rel string, r io.Reader) error {
			name, found, err := set.Find(r)
			if found {
				return &secretError{fmt.Sprintf("%s holds the secret %s", set.Mask(rel), name)}
			}
			return err
		}
	}
	save := func(store snapshots.Store) (err error) {
		if reply.Digest, reply.Warnings, err = store.Save(ctx, rootsOf(s.Box), options); err != nil || req.Store != "" {
			return err
		}
		return store.Export(stream, reply.Digest, req.Has)
	}
	if req.Store != "" {
		err = save(snapshots.Store{Dir: req.Store})
	} else {
		err = withGuestStore(ctx, s, req.Uncached, save)
	}
	if leak := (*secretError)(nil); errors.As(err, &leak) {
		return saveReply{Secret: leak.found}, nil
	}
	return reply, err
}

func serveIntact(_ context.Context, s *worker.Server, packs []string, _ worker.Stream) ([]string, error) {
	return guestShelf(s).Intact(packs), nil
}

// maxOpen bounds the snapshots that one worker keeps open.
const maxOpen = 16

// openSnapshots are those that a worker has forked, the last used last. A worker serves one call at a time.
type openSnapshots struct{ list []openSnapshot }

type openSnapshot struct {
	*snapshots.Snapshot
	digest string
}

// last makes that snapshot the last of the list, opened from store if it is not there.
func (o *openSnapshots) last(store snapshots.Store, digest string) (*snapshots.Snapshot, error) {
	var entry openSnapshot
	if at := slices.IndexFunc(o.list, func(e openSnapshot) bool { return e.digest == digest }); at >= 0 {
		entry = o.list[at]
		o.list = slices.Delete(o.list, at, at+1)
	} else {
		snapshot, err := store.Open(digest)
		if err != nil {
			return nil, err
		}
		entry = openSnapshot{snapshot, digest}
	}
	if o.list = append(o.list, entry); len(o.list) > maxOpen {
		o.drop(0)
	}
	return entry.Snapshot, nil
}

func (o *openSnapshots) drop(at int) {
	o.list[at].Close()
	o.list = slices.Delete(o.list, at, at+1)
}

func (o *openSnapshots) serveFork(ctx context.Context, s *worker.Server, req forkRequest, _ worker.Stream) (damage string, err error) {
	store := snapshots.Store{Dir: req.Store}
	if req.Store == "" {
		store = guestShelf(s).Store
	}
	used, _ := s.Box.Baseline.(*snapshots.Baseline)
	s.Box.Baseline = nil
	snapshot, err := o.last(store, req.Digest)
	if err == nil {
		if used, err = snapshot.Fork(ctx, rootsOf(s.Box), used); err == nil {
			s.Box.Baseline = used
		} else if errors.Is(err, ErrDamaged) {
			o.drop(len(o.list) - 1)
		}
	}
	if errors.Is(err, ErrDamaged) {
		return err.Error(), nil
	}
	return "", err
}

func (o *openSnapshots) serveReceive(ctx context.Context, s *worker.Server, req receiveRequest, stream worker.Stream) (worker.None, error) {
	return worker.None{}, withGuestStore(ctx, s, req.Uncached, func(store snapshots.Store) error {
		// Another worker on this guest may have received it while this one waited.
		if _, err := store.Verify(req.Digest); err != nil {
			if _, err := store.Import(stream, req.Has); err != nil {
				return err
			}
		}
		_, err := o.last(store, req.Digest)
		return err
	})
}
