package steps

import (
	"context"
	"fmt"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/transfer"
)

// syncStep copies the working tree to a remote box. A local box needs no copy.
type syncStep struct {
	FullResync bool `toml:"full_resync" help:"Empty the box's copy first, and send every file."`
}

func (s *syncStep) Drive(ctx context.Context, r Runner) (*result.Result, error) {
	w, err := r.Box(ctx, "")
	if err != nil {
		return nil, err
	}
	if err := r.Labs().Spare(w); err != nil {
		return nil, err
	}
	var synced transfer.SyncResult
	if w.Remote {
		repoRoot, _ := r.Dirs()
		synced, err = transfer.Sync(ctx, w, repoRoot, s.FullResync)
		if err != nil {
			return nil, fmt.Errorf("syncing %s: %w", repoRoot, err)
		}
	}
	return jsonResult("sync", synced)
}

func (*syncStep) Collects() (stdout, stderr bool) { return true, false }
