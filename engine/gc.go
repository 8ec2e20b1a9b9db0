package engine

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/journey/journey/checkpoints"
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
// what a person made and what a live run uses. A dry run looks at the snapshots alone.
// One part that fails does not stop the others.
func (s *Session) GC(ctx context.Context, o checkpoints.GCOptions) (*Collection, error) {
	cache, err := s.openCache("")
	if err != nil {
		return nil, err
	}
	c := &Collection{Schema: 1, DryRun: o.DryRun}
	c.Collected, err = cache.GC(ctx, o)
	if err = errors.Join(err, cache.Close()); o.DryRun || ctx.Err() != nil {
		return c, err
	}
	s.sweepGuests(ctx)
	for _, part := range []struct {
		count  *int
		remove func(context.Context) (int, error)
	}{{&c.Boxes, s.sweep}, {&c.Runs, s.pruneRuns}, {&c.Boxes, s.removeOrphans}} {
		n, failure := part.remove(ctx)
		*part.count, err = *part.count+n, errors.Join(err, failure)
	}
	return c, errors.Join(err, s.collectStages())
}

// removeOrphans removes the boxes that were kept by runs whose folders are gone.
func (s *Session) removeOrphans(ctx context.Context) (removed int, err error) {
	boxes, _ := s.boxRecords() // a box whose record is unreadable is found by its marker
	for _, b := range boxes {
		if _, gone := os.Stat(s.stateDir("runs", b.Run)); b.Run != "" && errors.Is(gone, fs.ErrNotExist) {
			removed, err = removed+1, errors.Join(err, s.Down(ctx, b))
		}
	}
	dir, failure := box.Dir()
	if failure != nil {
		return removed, errors.Join(err, failure)
	}
	strays, failure := box.RemoveStrays(dir)
	return removed + strays, errors.Join(err, failure)
}
