package boxes

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/host/box"
)

// Collection is what GC removed.
type Collection struct {
	Schema int  `json:"schema"`
	DryRun bool `json:"dry_run"`
	checkpoints.Collected
	Boxes int `json:"boxes_removed"`
	Runs  int `json:"runs_removed"`
}

// GC removes the snapshots, boxes, runs and staged products that nothing needs. It spares
// what a person made and what a live run uses. A dry run looks only at the snapshots.
// A part that fails does not stop the others.
func GC(ctx context.Context, s *run.Session, o checkpoints.GCOptions) (*Collection, error) {
	cache, err := s.OpenCache("")
	if err != nil {
		return nil, err
	}
	c := &Collection{Schema: 1, DryRun: o.DryRun}
	c.Collected, err = cache.GC(ctx, o)
	err = errors.Join(err, cache.Close())
	if o.DryRun || ctx.Err() != nil {
		return c, err
	}

	s.Pool.SweepAllDrivers(ctx)
	swept, sweepErr := s.Pool.Sweep(ctx)
	runs, pruneErr := s.PruneRuns(ctx)
	orphans, orphanErr := removeOrphans(ctx, s)
	strays, strayErr := removeStrays()
	c.Boxes = swept + orphans + strays
	c.Runs = runs
	return c, errors.Join(err, sweepErr, pruneErr, orphanErr, strayErr, s.RemoveUnusedStages())
}

// removeOrphans removes the boxes that were kept by runs whose folders are gone, and returns how many there were.
func removeOrphans(ctx context.Context, s *run.Session) (count int, err error) {
	records, _ := s.Pool.Records.All() // a box whose record is unreadable is found by its marker
	for _, b := range records {
		if b.Run == "" {
			continue
		}
		if _, statErr := os.Stat(s.StateDir("runs", b.Run)); errors.Is(statErr, fs.ErrNotExist) {
			count++
			err = errors.Join(err, s.RemoveBox(ctx, b))
		}
	}
	return count, err
}

// removeStrays removes the stray boxes in this user's folder of boxes, and returns how many.
func removeStrays() (int, error) {
	dir, err := box.Dir()
	if err != nil {
		return 0, err
	}
	return box.RemoveStrays(dir)
}
