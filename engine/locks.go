package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

const lockPoll = 20 * time.Millisecond

// locksOf gives the names that a row holds, sorted so that two runs cannot wait on each other.
func (s *Session) locksOf(row *Row) []string {
	locks, _ := s.listOf(row, "locks", row.journey.Locks) // ready has refused one that cannot be read
	if row.up != nil {
		locks = append(locks, row.up.lock())
	}
	slices.Sort(locks)
	return slices.Compact(locks)
}

// hold takes locks against all of this user's runs on this machine, in any checkout.
func (s *Session) hold(ctx context.Context, names []string) (release func(), err error) {
	var held []*flock.Flock
	release = func() {
		for _, lock := range held {
			_ = os.Remove(lock.Path()) // one that stays is only an empty file
			lock.Close()
		}
	}
	for _, name := range names {
		lock, err := s.take(ctx, name)
		if err != nil {
			release()
			return nil, fmt.Errorf("waiting for the lock %q: %w", name, err)
		}
		held = append(held, lock)
	}
	return release, nil
}

func (s *Session) take(ctx context.Context, name string) (*flock.Flock, error) {
	sum := sha256.Sum256([]byte(name))
	path := filepath.Join(os.TempDir(), fmt.Sprintf("journey-%d-%x.lock", os.Getuid(), sum[:8]))
	for {
		lock := flock.New(path)
		locked, err := lock.TryLock()
		if err == nil && !locked {
			s.observer.Notice(fmt.Sprintf("waiting for the lock %q, which another run holds", name))
			_, err = lock.TryLockContext(ctx, lockPoll)
		}
		if err != nil {
			return nil, err
		}
		// Its last holder removed the file, and another run may have made a new one.
		mine, mineErr := lock.Stat()
		if there, err := os.Stat(path); err == nil && mineErr == nil && os.SameFile(mine, there) {
			return lock, nil
		}
		lock.Close()
	}
}
