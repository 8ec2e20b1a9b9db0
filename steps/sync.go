package steps

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/transfer"
)

// syncStep brings the working tree to a remote box.
type syncStep struct {
	FullResync bool `toml:"full_resync" help:"Empty the box's copy first, and send every file."`
}

func (s *syncStep) Drive(ctx context.Context, r Runner) (*result.Result, error) {
	w, err := r.Box(ctx, "")
	if err == nil {
		err = r.Labs().Spare(w)
	}
	if err != nil {
		return nil, err
	}
	var done transfer.Synced
	if repoRoot, _ := r.Dirs(); w.Remote {
		if done, err = transfer.Sync(ctx, w, repoRoot, s.FullResync); err != nil {
			return nil, fmt.Errorf("syncing %s: %w", repoRoot, err)
		}
	}
	return jsonResult("sync", done)
}

// jsonResult is the result of a step whose output is one value.
func jsonResult(command string, value any) (*result.Result, error) {
	text, err := json.Marshal(value)
	return &result.Result{Command: command, Stdout: result.Bytes(append(text, '\n'))}, err
}
