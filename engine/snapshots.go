package engine

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/journey/journey/checkpoints"
)

// withStore lends the project's snapshots, without building the product.
func (s *Session) withStore(use func(*checkpoints.Cache) error) error {
	if err := s.makeStateDir(); err != nil {
		return err
	}
	store, err := s.openCache("")
	if err != nil {
		return err
	}
	return errors.Join(use(store), store.Close())
}

// Snapshots lists the named snapshots and the checkpoints'.
func (s *Session) Snapshots() (all []checkpoints.Snapshot, err error) {
	if _, err := os.Stat(s.stateDir("snapshots")); err != nil {
		return nil, nil // looking must not make the store
	}
	err = s.withStore(func(store *checkpoints.Cache) (err error) {
		all, err = store.Snapshots()
		return err
	})
	return all, err
}

// HasSnapshot says whether a person has kept a snapshot under that name.
func (s *Session) HasSnapshot(name string) bool {
	all, _ := s.Snapshots() // one that cannot be listed cannot be forked either
	return slices.ContainsFunc(all, func(one checkpoints.Snapshot) bool { return one.Name == name && one.Kind == "named" })
}

// Snapshot keeps the state of a box under a name.
func (s *Session) Snapshot(ctx context.Context, b *Box, name string) (saved *checkpoints.Built, err error) {
	if err := checkName("snapshot", name); err != nil {
		return nil, err
	}
	err = s.withStore(func(store *checkpoints.Cache) error {
		return s.inBox(ctx, b, func(t *trial) (err error) {
			saved, err = store.SaveNamed(ctx, t.box.worker, name, b.forkedFrom(), b.Vars)
			return err
		})
	})
	return saved, err
}

// RemoveSnapshot removes a named snapshot, or else a checkpoint's, which is then built again.
func (s *Session) RemoveSnapshot(name string) error {
	return s.withStore(func(store *checkpoints.Cache) error { return store.Remove(name) })
}
