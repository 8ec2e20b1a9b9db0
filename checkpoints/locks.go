package checkpoints

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	// storeLock is shared by all who add to a store or read from it, and held alone by one who collects it.
	storeLock = "store"
	// lockPoll is how often a lock that is taken is tried again.
	lockPoll = 20 * time.Millisecond
)

// lockFile returns the store's lock of that name, not yet taken. The kernel frees it when its holder dies.
// Its file is never removed, because two processes could then lock two different files of one name.
func (s store) lockFile(name string) (*flock.Flock, error) {
	dir := filepath.Join(s.Dir, "locks")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	return flock.New(filepath.Join(dir, name), flock.SetPermissions(0o666)), nil
}

// lock waits until it has the lock of that name to itself.
func (s store) lock(ctx context.Context, name string) (release func(), err error) {
	return s.waitForLock(ctx, name, (*flock.Flock).TryLockContext)
}

// withoutGC calls do, and keeps anyone from collecting the store until it returns.
func (s store) withoutGC(ctx context.Context, do func() error) error {
	release, err := s.waitForLock(ctx, storeLock, (*flock.Flock).TryRLockContext)
	if err != nil {
		return err
	}
	defer release()
	return do()
}

// lockMethod is the method of Flock that takes either an exclusive or a shared lock.
type lockMethod func(*flock.Flock, context.Context, time.Duration) (bool, error)

func (s store) waitForLock(ctx context.Context, name string, take lockMethod) (release func(), err error) {
	lock, err := s.lockFile(name)
	if err != nil {
		return nil, err
	}
	_, err = take(lock, ctx, lockPoll)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		lock.Close()
		return nil, err
	}
	return func() { lock.Close() }, nil
}
