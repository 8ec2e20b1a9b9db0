package boxes

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/run"
)

// Snapshots returns the named snapshots and those of the checkpoints.
func Snapshots(s *run.Session) (all []checkpoints.Snapshot, err error) {
	if _, err := os.Stat(s.StateDir("snapshots")); err != nil {
		return nil, nil // listing must not create the store
	}
	err = withCache(s, func(cache *checkpoints.Cache) (err error) {
		all, err = cache.Snapshots()
		return err
	})
	return all, err
}

// HasSnapshot reports whether a person has saved a snapshot under that name.
func HasSnapshot(s *run.Session, name string) bool {
	all, _ := Snapshots(s) // one that cannot be listed cannot be forked either
	return slices.ContainsFunc(all, func(snapshot checkpoints.Snapshot) bool {
		return snapshot.Name == name && snapshot.Kind == "named"
	})
}

// Snapshot saves the state of a box under a name.
func Snapshot(ctx context.Context, s *run.Session, b *pool.Record, name string) (saved *checkpoints.Built, err error) {
	if err := pool.CheckName("snapshot", name); err != nil {
		return nil, err
	}
	err = withCache(s, func(cache *checkpoints.Cache) error {
		return withBox(ctx, s, b, func(e *row.Execution) (err error) {
			saved, err = cache.SaveNamed(ctx, e.Worker(), name, forkedFrom(b), b.Vars)
			return err
		})
	})
	return saved, err
}

// RemoveSnapshot removes a named snapshot. If there is none of that name, it removes
// a checkpoint's snapshot, which is built again when it is next needed.
func RemoveSnapshot(s *run.Session, name string) error {
	return withCache(s, func(cache *checkpoints.Cache) error { return cache.Remove(name) })
}

// withCache opens the project's snapshots without building the product, calls use, and closes them.
func withCache(s *run.Session, use func(*checkpoints.Cache) error) error {
	if err := s.MakeStateDir(); err != nil {
		return err
	}
	cache, err := s.OpenCache("")
	if err != nil {
		return err
	}
	return errors.Join(use(cache), cache.Close())
}

// forkedFrom returns what a box was forked from, or nil if it started empty.
func forkedFrom(b *pool.Record) *checkpoints.Built {
	if b.Checkpoint == "" {
		return nil
	}
	return &checkpoints.Built{Name: b.Checkpoint, Source: b.Source}
}
