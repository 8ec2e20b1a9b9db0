package run

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/engine/internal/pool"
)

const lockPollInterval = 20 * time.Millisecond

// locksOf returns the names of a row's locks, sorted so that two runs cannot wait for each other.
func (s *Session) locksOf(r *plan.Row) []string {
	locks, _ := s.expandList(r, "locks", r.Journey.Locks) // CheckPlan has reported any error
	if r.Box != nil {
		locks = append(locks, pool.LockName(r.Box))
	}
	slices.Sort(locks)
	return slices.Compact(locks)
}

// Lock takes named locks, which all of this user's runs on this machine share, in any checkout.
func (s *Session) Lock(ctx context.Context, names ...string) (unlock func(), err error) {
	var held []*flock.Flock
	unlock = func() {
		for _, lock := range held {
			_ = os.Remove(lock.Path()) // if it stays, it is only an empty file
			lock.Close()
		}
	}
	for _, name := range names {
		lock, err := s.lockFile(ctx, name)
		if err != nil {
			unlock()
			return nil, fmt.Errorf("waiting for the lock %q: %w", name, err)
		}
		held = append(held, lock)
	}
	return unlock, nil
}

// lockDir returns the folder of the locks. Two runs may differ in TMPDIR, so that counts only in a sandbox without /tmp.
func lockDir() string {
	if unix.Access("/tmp", unix.W_OK) == nil {
		return "/tmp"
	}
	return os.TempDir()
}

func (s *Session) lockFile(ctx context.Context, name string) (*flock.Flock, error) {
	sum := sha256.Sum256([]byte(name))
	path := filepath.Join(lockDir(), fmt.Sprintf("journey-%d-%x.lock", os.Getuid(), sum[:8]))
	for {
		lock := flock.New(path)
		locked, err := lock.TryLock()
		if err == nil && !locked {
			s.Events.Notice(fmt.Sprintf("waiting for the lock %q, which another run holds", name))
			_, err = lock.TryLockContext(ctx, lockPollInterval)
		}
		if err != nil {
			return nil, err
		}
		if isStillLinked(lock) {
			return lock, nil
		}
		lock.Close()
	}
}

// isStillLinked reports whether the locked file is still the one at its path.
// The last holder removes the file, and another run may then have made a new one.
func isStillLinked(lock *flock.Flock) bool {
	locked, lockedErr := lock.Stat()
	current, err := os.Stat(lock.Path())
	return lockedErr == nil && err == nil && os.SameFile(locked, current)
}
