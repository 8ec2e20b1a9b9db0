package checkpoints

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/journey/journey/internal/base/durable"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/snapshots"
)

const (
	recordVersion = 1
	recordSuffix  = ".record"
	lockPoll      = 20 * time.Millisecond
)

// record says what a snapshot is of. On the disk it is CBOR, which keeps the variables' types, after its SHA-256.
type record struct {
	Version  int
	Name     string
	Chain    []string // the checkpoints that it was built from, root first
	Platform string
	Key      string // none for a named snapshot
	Digest   string
	Source   string
	Created  time.Time
	Vars     map[string]any
	Inputs   inputs

	id   string    // its key, or a named snapshot's name
	used time.Time // the file's time, which every run that uses it moves
	err  error     // in a list: why it cannot be read
}

// shelf is a store with a record for each of its snapshots. A snapshot is there once its record is.
type shelf struct{ snapshots.Store }

func shelfAt(dir ...string) shelf { return shelf{snapshots.Store{Dir: filepath.Join(dir...)}} }

func (s shelf) recordPath(id string) string { return filepath.Join(s.Dir, "records", id+recordSuffix) }

// read gives nil where there is no such record.
func (s shelf) read(id string) (*record, error) {
	path := s.recordPath(id)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	r := &record{id: id}
	body := data[min(len(data), sha256.Size):]
	if sum := sha256.Sum256(body); !bytes.HasPrefix(data, sum[:]) || worker.Unmarshal(body, r) != nil || r.Key != id && r.Name != id {
		return nil, fmt.Errorf("%w: %s does not match its digest", ErrDamaged, path)
	}
	if r.Version != recordVersion {
		return nil, fmt.Errorf("%s has format version %d, and this journey reads version %d", path, r.Version, recordVersion)
	}
	if info, err := os.Stat(path); err == nil {
		r.used = info.ModTime()
	}
	return r, nil
}

func (s shelf) write(r *record) error {
	r.Version = recordVersion
	body, err := worker.Marshal(r)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(body)
	return durable.WriteFile(s.Scratch(), s.recordPath(r.id), append(sum[:], body...))
}

// touch marks a record as used. Where it cannot, the record is only collected sooner.
func (s shelf) touch(id string) {
	now := time.Now()
	_ = os.Chtimes(s.recordPath(id), now, now)
}

func (s shelf) remove(id string) error {
	if err := os.Remove(s.recordPath(id)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// list gives every record, the last used first. One that cannot be read has only its id and err.
func (s shelf) list() (records []*record, err error) {
	files, err := os.ReadDir(filepath.Dir(s.recordPath("")))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, file := range files {
		if name := file.Name(); filepath.Ext(name) == recordSuffix {
			id := name[:len(name)-len(recordSuffix)]
			if r, err := s.read(id); err != nil {
				records = append(records, &record{id: id, err: err})
			} else if r != nil {
				records = append(records, r)
			}
		}
	}
	slices.SortStableFunc(records, func(a, b *record) int { return b.used.Compare(a.used) })
	return records, nil
}

// The kernel frees these locks when their holder dies. Their files are never removed:
// two processes could then lock two files of one name.
func (s shelf) lockFile(name string) (*flock.Flock, error) {
	dir := filepath.Join(s.Dir, "locks")
	return flock.New(filepath.Join(dir, name), flock.SetPermissions(0o666)), os.MkdirAll(dir, 0o777)
}

func (s shelf) acquire(ctx context.Context, name string, try func(*flock.Flock, context.Context, time.Duration) (bool, error)) (release func(), err error) {
	lock, err := s.lockFile(name)
	if err == nil {
		_, err = try(lock, ctx, lockPoll)
	}
	if ctx.Err() != nil {
		lock.Close()
		return nil, context.Cause(ctx)
	}
	return func() { lock.Close() }, err
}

// lock waits until nobody else has the lock of that name.
func (s shelf) lock(ctx context.Context, name string) (release func(), err error) {
	return s.acquire(ctx, name, (*flock.Flock).TryLockContext)
}

// storeLock is held by many while they add to the shelf, or by one that collects.
const storeLock = "store"

// holding runs do while nothing is collected.
func (s shelf) holding(ctx context.Context, do func() error) error {
	release, err := s.acquire(ctx, storeLock, (*flock.Flock).TryRLockContext)
	if err != nil {
		return err
	}
	defer release()
	return do()
}

// copyFrom adds another shelf's snapshot, verified on the way, and then its record.
func (s shelf) copyFrom(source shelf, r *record) error {
	info, err := source.Stat(r.Digest)
	if err != nil {
		return err
	}
	has := s.Intact(info.Packs)
	err = piped(
		func(w io.Writer) error { return source.Export(w, r.Digest, has) },
		func(r io.Reader) error { _, err := s.Import(r, has); return err },
	)
	if err != nil {
		return err
	}
	return s.write(r)
}

// piped runs both ends of a stream, and gives the error of the end that failed first.
func piped(write func(io.Writer) error, read func(io.Reader) error) error {
	reader, writer := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := write(writer)
		written <- err
		writer.CloseWithError(err)
	}()
	err := read(reader)
	select {
	case writeErr := <-written:
		if writeErr != nil {
			return writeErr
		}
	default:
		reader.Close()
		if writeErr := <-written; err == nil && !errors.Is(writeErr, io.ErrClosedPipe) {
			return writeErr
		}
	}
	return err
}
