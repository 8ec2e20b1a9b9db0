package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/engine/internal/row"
)

// This file opens boxes for the commands that work outside a plan, such as up, exec and new.

// ErrFailed marks an error that came after something had begun to run, as opposed to a refusal.
var ErrFailed = errors.New("failed")

type failedError struct{ error }

func (f failedError) Unwrap() []error { return []error{f.error, ErrFailed} }

// MarkFailed returns an error with err's message that is also ErrFailed. It returns nil for nil.
func MarkFailed(err error) error {
	if err == nil {
		return nil
	}
	return failedError{err}
}

// Origin is what a box is forked from: a checkpoint, a named snapshot, or with neither, nothing.
type Origin struct{ Seed, Snapshot string }

// Fork prepares the session, and opens a new box that sees the secrets. The caller must close it.
func (s *Session) Fork(ctx context.Context, origin Origin) (*row.Execution, error) {
	if err := s.prepareFor(ctx, origin.Seed); err != nil {
		return nil, err
	}
	o := s.commandOptions(true)
	if origin.Seed != "" {
		o.Checkpoint = origin.Seed
	} else if origin.Snapshot != "" {
		var err error
		if o.Snapshot, err = s.Cache.Named(origin.Snapshot); err != nil {
			return nil, err
		}
	}
	e, err := row.Open(ctx, s.Deps(), o)
	return e, MarkFailed(withBuildOutput(err))
}

// Checkpoint prepares the session, and returns a checkpoint for a driver's boxes, from the cache or built now.
func (s *Session) Checkpoint(ctx context.Context, driver, name string) (*checkpoints.Built, error) {
	if err := s.prepareFor(ctx, name); err != nil {
		return nil, err
	}
	built, err := row.Checkpoint(ctx, s.Deps(), pool.Site{Driver: driver}, name)
	return built, MarkFailed(withBuildOutput(err))
}

// prepareFor refuses an unknown checkpoint before it builds the product. The name may be empty.
func (s *Session) prepareFor(ctx context.Context, checkpoint string) error {
	if checkpoint != "" {
		if err := row.CheckCheckpoint(s.Catalogue, checkpoint); err != nil {
			return fmt.Errorf("%w: `journey list` shows them", err)
		}
	}
	return s.Prepare(ctx)
}

// withBuildOutput adds the position and output of a checkpoint's failed step to an error, since no report shows them.
func withBuildOutput(err error) error {
	failure, ok := errors.AsType[*row.BuildError](err)
	if !ok || len(failure.Steps) == 0 {
		return err
	}
	last := failure.Steps[len(failure.Steps)-1]
	if last.Result == nil {
		return err
	}
	return fmt.Errorf("%s: %w\n%s", last.Pos, err, cmp.Or(last.Result.Stderr, last.Result.Stdout))
}

// Reopen opens a box that is up or kept. The caller must close it, which leaves the box there.
func (s *Session) Reopen(ctx context.Context, box *pool.Record, withSecrets bool) (*row.Execution, error) {
	o := s.commandOptions(withSecrets)
	o.Existing = box
	return row.Open(ctx, s.Deps(), o)
}

func (s *Session) commandOptions(withSecrets bool) row.OpenOptions {
	vars := s.Project.ForCommand()
	vars.SeesSecrets = withSecrets
	return row.OpenOptions{Label: "by hand", Scope: vars}
}

// RemoveBox removes a box that is up or kept, and its record. It waits for a row that is running there.
func (s *Session) RemoveBox(ctx context.Context, box *pool.Record) error {
	unlock, err := s.Lock(ctx, pool.LockName(box))
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.Pool.Destroy(ctx, box); err != nil {
		return fmt.Errorf("box %s: %w", box.ID, err)
	}
	return s.Pool.Records.Forget(box)
}
