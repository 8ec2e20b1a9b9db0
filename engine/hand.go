package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
)

// byHand starts a trial for a person's command, in a new box or one that is up.
func (s *Session) byHand(ctx context.Context, o opening, withSecrets bool) (*trial, error) {
	vars := s.newScope()
	vars.nonce, vars.secrets = box.NewID(), withSecrets
	t := s.newTrial("by hand", vars, s.cat.Names)
	return t, t.start(ctx, o)
}

// inBox opens a box that is up or kept, for as long as use takes.
func (s *Session) inBox(ctx context.Context, b *Box, use func(*trial) error) error {
	t, err := s.byHand(ctx, opening{up: b}, false)
	if err != nil {
		return fmt.Errorf("box %s: %w", b.ID, err)
	}
	err = use(t)
	_, closeErr := t.finish(ctx, closing{})
	return errors.Join(err, closeErr)
}

// Origin is what a box is forked from: a checkpoint, a named snapshot, or with neither nothing.
type Origin struct{ Seed, Snapshot string }

func (s *Session) origin(ctx context.Context, driver string, o Origin) (*checkpoints.Built, error) {
	if o.Seed != "" && s.cat.Checkpoints[o.Seed] == nil {
		names := slices.Sorted(maps.Keys(s.cat.Checkpoints))
		return nil, fmt.Errorf("there is no checkpoint %q%s: `journey list` shows the seeds", o.Seed, suggest.Hint(o.Seed, names))
	}
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	switch {
	case o.Seed != "":
		built, err := s.checkpoint(ctx, driver, o.Seed)
		if failure, ok := errors.AsType[*buildError](err); ok && len(failure.steps) > 0 {
			if last := failure.steps[len(failure.steps)-1]; last.Result != nil {
				err = fmt.Errorf("%s: %w\n%s", last.Pos, err, cmp.Or(last.Result.Stderr, last.Result.Stdout))
			}
		}
		return built, failedAt(err)
	case o.Snapshot != "":
		return s.cache.Named(o.Snapshot)
	}
	return nil, nil
}

// ErrFailed marks an error that came after something had begun to run, as against a refusal.
var ErrFailed = errors.New("failed")

type lateError struct{ error }

func (l lateError) Unwrap() []error { return []error{l.error, ErrFailed} }

func failedAt(err error) error {
	if err == nil {
		return nil
	}
	return lateError{err}
}

// fork starts a trial in a new box on the session's driver.
func (s *Session) fork(ctx context.Context, o Origin) (t *trial, err error) {
	for range 2 { // a snapshot that is found damaged is built again
		var from *checkpoints.Built
		if from, err = s.origin(ctx, s.opts.Driver, o); err != nil {
			return nil, err
		}
		if t, err = s.byHand(ctx, opening{from: from}, true); !errors.Is(err, checkpoints.ErrDamaged) {
			break
		}
	}
	return t, failedAt(err)
}

// Up makes a box that stays until Down. Without a name it becomes the current box.
func (s *Session) Up(ctx context.Context, o Origin, name string) (*Box, error) {
	if name != "" {
		if err := checkName("box", name); err != nil {
			return nil, err
		}
		release, err := s.hold(ctx, []string{"name " + s.cat.Root + " " + name})
		if err != nil {
			return nil, err
		}
		defer release()
		if _, err := s.FindBox(name); err == nil {
			return nil, fmt.Errorf("a box named %q is up already: take it down with `journey down --box %s`", name, name)
		}
	}
	t, err := s.fork(ctx, o)
	if err != nil {
		return nil, err
	}
	b := &Box{Name: name}
	_, err = t.finish(ctx, closing{record: b})
	return b, failedAt(err)
}

// Down removes a box that is up or kept, and refuses anything that lacks our marker.
func (s *Session) Down(ctx context.Context, b *Box) error {
	release, err := s.hold(ctx, []string{b.lock()}) // a row may be running there
	if err != nil {
		return err
	}
	defer release()
	if err := s.destroy(ctx, b); err != nil {
		return fmt.Errorf("box %s: %w", b.ID, err)
	}
	return s.forget(b)
}

// Present says whether a box is still where its record says.
func (s *Session) Present(ctx context.Context, b *Box) (bool, error) { return s.present(ctx, b) }

// Boxes gives the boxes that are up or kept, oldest first, and the current one among them.
func (s *Session) Boxes() (all []*Box, current *Box, err error) {
	all, err = s.boxRecords()
	return all, currentBox(all), err
}

// Warmed is a checkpoint that later runs will find ready.
type Warmed struct {
	Name   string `json:"name"`
	Source string `json:"source,omitempty"`
	Built  bool   `json:"built"` // else it was in the cache
	Skip   string `json:"skipped,omitempty"`
}

// Warmup does now what a run would do before its first row: it stages the product, brings
// the worker, the product and the working tree to the driver, and builds the seeds, or all.
func (s *Session) Warmup(ctx context.Context, seeds []string) ([]Warmed, error) {
	t, err := s.fork(ctx, Origin{})
	if err != nil {
		return nil, err
	}
	_, err = s.syncTree(ctx, t.box, false)
	if _, closeErr := t.finish(ctx, closing{}); err != nil || closeErr != nil {
		return nil, failedAt(errors.Join(err, closeErr))
	}
	if len(seeds) == 0 {
		seeds = slices.Sorted(maps.Keys(s.cat.Checkpoints))
	}
	warmed, p := make([]Warmed, len(seeds)), &prober{s: s, lacks: map[string]string{}}
	defer p.close(ctx)
	var builds errgroup.Group
	builds.SetLimit(s.opts.Jobs)
	for i, name := range seeds {
		if warmed[i] = (Warmed{Name: name, Skip: p.unwarmable(ctx, name)}); warmed[i].Skip != "" {
			continue
		}
		builds.Go(func() error {
			built, err := s.origin(ctx, s.opts.Driver, Origin{Seed: name})
			if err == nil {
				warmed[i].Source, warmed[i].Built = built.Source, !built.Hit
			}
			return err
		})
	}
	return warmed, builds.Wait()
}

func (p *prober) unwarmable(ctx context.Context, name string) string {
	for _, cp := range p.s.cat.Chain(name) {
		if isUncached(cp) {
			return cp.Name + " has cache = false"
		}
		for _, requirement := range cp.Requires {
			if why := p.lacking(ctx, requirement); why != "" {
				return "it requires " + why
			}
		}
	}
	return ""
}

var (
	contentsOp = worker.InBox("contents", func(_ context.Context, b *box.Box, _ worker.None) ([]string, error) { return b.Contents() })
	clearOp    = worker.InBox("clear", func(_ context.Context, b *box.Box, _ worker.None) (worker.None, error) {
		return worker.None{}, b.Clear()
	})
)

// Seed makes a box that is up a fork of a checkpoint. What the box held is first kept as a snapshot, whose name it gives.
func (s *Session) Seed(ctx context.Context, b *Box, seed string) (backup string, err error) {
	from, err := s.origin(ctx, b.Driver, Origin{Seed: seed})
	if err != nil {
		return "", err
	}
	release, err := s.hold(ctx, []string{b.lock()})
	if err != nil {
		return "", err
	}
	defer release()
	err = s.inBox(ctx, b, func(t *trial) error {
		w := t.box.worker
		held, err := contentsOp.Call(ctx, w, worker.None{})
		if err == nil && len(held) > 0 {
			name := b.ID + "-" + time.Now().UTC().Format("20060102-150405.000")
			if _, err = s.cache.SaveNamed(ctx, w, name, b.forkedFrom(), b.Vars); err == nil {
				backup = name
			}
		}
		if err == nil {
			_, err = clearOp.Call(ctx, w, worker.None{})
		}
		if err == nil {
			b.Vars, err = s.cache.Fork(ctx, w, from)
		}
		if err != nil {
			return err
		}
		b.Checkpoint, b.Source = from.Name, from.Source
		return s.store(b)
	})
	return backup, failedAt(err)
}

func (b *Box) forkedFrom() *checkpoints.Built {
	if b.Checkpoint == "" {
		return nil
	}
	return &checkpoints.Built{Name: b.Checkpoint, Source: b.Source}
}

// Sync brings the working tree to a box's {repo_root}, and says what it did.
func (s *Session) Sync(ctx context.Context, b *Box, full bool) (did string, err error) {
	err = s.inBox(ctx, b, func(t *trial) (err error) {
		did, err = s.syncTree(ctx, t.box, full)
		return err
	})
	return did, failedAt(err)
}
