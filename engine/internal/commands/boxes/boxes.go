// Package boxes holds the commands with which a person manages boxes outside a run.
//
// Up makes a box that stays, Seed resets it to a checkpoint, and Sync brings it the
// working tree. Exec and Shell run programs in a box. Logs and BundleBox collect what
// was done there, and Snapshot saves its files under a name. Warmup builds checkpoints
// ahead of a run, and GC removes what nothing needs any more.
//
// An error that came after something had begun to run is marked with run.ErrFailed.
package boxes

import (
	"context"
	"errors"
	"fmt"

	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/host/worker"
)

// Ops returns the calls that a worker must serve for this package.
func Ops() []worker.Handler { return []worker.Handler{contentsOp, clearOp} }

// Up makes a box that stays until it is taken down. Without a name it becomes the current box.
func Up(ctx context.Context, s *run.Session, origin run.Origin, name string, copies []Copy) (*pool.Record, error) {
	if err := checkSources(s, copies); err != nil {
		return nil, err
	}
	if name != "" {
		if err := pool.CheckName("box", name); err != nil {
			return nil, err
		}
		// The lock keeps two commands from both finding the name free.
		unlock, err := s.Lock(ctx, "name "+s.Catalogue.Root+" "+name)
		if err != nil {
			return nil, err
		}
		defer unlock()
		if _, err := s.Pool.Records.Find(name); err == nil {
			return nil, fmt.Errorf("a box named %q is up already: take it down with `journey down --box %s`", name, name)
		}
	}
	e, err := s.Fork(ctx, origin)
	if err != nil {
		return nil, err
	}
	if err := copyAll(ctx, e, copies, true); err != nil {
		_, closeErr := e.Close(ctx, row.CloseOptions{})
		return nil, run.MarkFailed(errors.Join(err, closeErr))
	}
	record := &pool.Record{Name: name}
	_, err = e.Close(ctx, row.CloseOptions{Keep: record})
	return record, run.MarkFailed(err)
}

// Sync brings the working tree to a box's {repo_root}, and returns a summary of what it did.
func Sync(ctx context.Context, s *run.Session, b *pool.Record, full bool) (summary string, err error) {
	err = withBox(ctx, s, b, func(e *row.Execution) (err error) {
		summary, err = e.SyncRepo(ctx, full)
		return err
	})
	return summary, run.MarkFailed(err)
}

// withBox opens a box that is up or kept, without the secrets, calls use, and closes the box.
func withBox(ctx context.Context, s *run.Session, b *pool.Record, use func(*row.Execution) error) error {
	e, err := s.Reopen(ctx, b, false)
	if err != nil {
		return fmt.Errorf("box %s: %w", b.ID, err)
	}
	err = use(e)
	_, closeErr := e.Close(ctx, row.CloseOptions{})
	return errors.Join(err, closeErr)
}
