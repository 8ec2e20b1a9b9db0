package boxes

import (
	"context"
	"time"

	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
)

var contentsOp = worker.InBox("contents", func(_ context.Context, b *box.Box, _ worker.None) ([]string, error) {
	return b.Contents()
})

var clearOp = worker.InBox("clear", func(_ context.Context, b *box.Box, _ worker.None) (worker.None, error) {
	return worker.None{}, b.Clear()
})

// Seed resets a box that is up to a checkpoint. It first saves what the box held as a
// snapshot, and returns that snapshot's name, even if the reset then fails.
func Seed(ctx context.Context, s *run.Session, b *pool.Record, seed string) (backup string, err error) {
	from, err := s.Checkpoint(ctx, b.Driver, seed)
	if err != nil {
		return "", err
	}
	unlock, err := s.Lock(ctx, pool.LockName(b))
	if err != nil {
		return "", err
	}
	defer unlock()
	err = withBox(ctx, s, b, func(e *row.Execution) (err error) {
		backup, err = backUp(ctx, s.Cache, e.Worker(), b)
		if err != nil {
			return err
		}
		return reset(ctx, s, e.Worker(), b, from)
	})
	return backup, run.MarkFailed(err)
}

// backUp saves a box as a named snapshot, and returns the name. It returns "" for an empty box.
func backUp(ctx context.Context, cache *checkpoints.Cache, w *worker.Client, b *pool.Record) (string, error) {
	contents, err := contentsOp.Call(ctx, w, worker.None{})
	if err != nil || len(contents) == 0 {
		return "", err
	}
	name := b.ID + "-" + time.Now().UTC().Format("20060102-150405.000")
	if _, err := cache.SaveNamed(ctx, w, name, forkedFrom(b), b.Vars); err != nil {
		return "", err
	}
	return name, nil
}

// reset replaces a box's files and variables with those of a checkpoint, and updates its record.
func reset(ctx context.Context, s *run.Session, w *worker.Client, b *pool.Record, from *checkpoints.Built) error {
	if _, err := clearOp.Call(ctx, w, worker.None{}); err != nil {
		return err
	}
	vars, err := s.Cache.Fork(ctx, w, from)
	if err != nil {
		return err
	}
	b.Vars = vars
	b.Checkpoint = from.Name
	b.Source = from.Source
	return s.Pool.Records.Store(b)
}
