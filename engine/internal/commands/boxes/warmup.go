package boxes

import (
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/host/drivers"
)

// Warmed is a checkpoint that later runs will find ready.
type Warmed struct {
	Name   string `json:"name"`
	Source string `json:"source,omitempty"`
	Built  bool   `json:"built"` // false if it was in the cache
	Skip   string `json:"skipped,omitempty"`
}

// Warmup does now what a run would do before its first row. It prepares the driver,
// and builds the named checkpoints, or all of them if none is named.
func Warmup(ctx context.Context, s *run.Session, seeds []string) ([]Warmed, error) {
	if err := warmDriver(ctx, s); err != nil {
		return nil, err
	}
	if len(seeds) == 0 {
		seeds = slices.Sorted(maps.Keys(s.Catalogue.Checkpoints))
	}
	prober := s.NewProber(drivers.TraitsOf(s.Options.Driver).Tier1)
	defer prober.Close(ctx)

	warmed := make([]Warmed, len(seeds))
	var builds errgroup.Group
	builds.SetLimit(s.Options.Jobs)
	for i, name := range seeds {
		warmed[i] = Warmed{Name: name, Skip: skipReason(ctx, prober, s.Catalogue.Chain(name))}
		if warmed[i].Skip != "" {
			continue
		}
		builds.Go(func() error {
			built, err := s.Checkpoint(ctx, s.Options.Driver, name)
			if err != nil {
				return err
			}
			warmed[i].Source = built.Source
			warmed[i].Built = !built.Hit
			return nil
		})
	}
	return warmed, builds.Wait()
}

// warmDriver opens an empty box, which brings the worker and the product to the driver, and syncs the working tree.
func warmDriver(ctx context.Context, s *run.Session) error {
	e, err := s.Fork(ctx, run.Origin{})
	if err != nil {
		return err
	}
	_, err = e.SyncRepo(ctx, false)
	_, closeErr := e.Close(ctx, row.CloseOptions{})
	return run.MarkFailed(errors.Join(err, closeErr))
}

// skipReason returns why a chain of checkpoints cannot be built ahead of a run, or "" if it can.
func skipReason(ctx context.Context, prober *run.Prober, chain []*catalogue.Checkpoint) string {
	for _, cp := range chain {
		if row.IsUncached(cp) {
			return cp.Name + " has cache = false"
		}
		for _, requirement := range cp.Requires {
			if why := prober.WhyMissing(ctx, requirement); why != "" {
				return "it requires " + why
			}
		}
	}
	return ""
}
