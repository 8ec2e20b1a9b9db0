package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/worker"
)

// Builder makes a checkpoint's state in a box. It forks parent, which may be nil. It calls b.StartTrace and
// b.Restore, and runs the steps if that restored nothing. Then it runs the audit and calls b.Save.
type Builder func(ctx context.Context, cp *catalogue.Checkpoint, parent *Built, b *Build) error

// Build is one checkpoint being built.
type Build struct {
	cache  *Cache
	recipe *recipe
	parent *Built // nil for a checkpoint that starts from an empty box
	built  *Built // set by Save

	warnings       []warning.Warning
	whyUntraced    string
	declaredBefore inputs // the declared inputs at the start of an untraced build
}

// build calls builder for the recipe. If the parent's snapshot turns out to be damaged, it
// tries once more, which rebuilds the parent.
func (c *Cache) build(ctx context.Context, r *recipe, builder Builder) (*Built, error) {
	for retried := false; ; retried = true {
		b := &Build{cache: c, recipe: r}
		if r.parent != nil {
			parent, err := c.Get(ctx, r.parent.name, r.platform, builder)
			if err != nil {
				return nil, err
			}
			b.parent = parent
		}
		if err := builder(ctx, r.checkpoint, b.parent, b); err != nil {
			parentDamaged := b.parent != nil && b.parent.damaged.Load()
			if parentDamaged && !retried {
				continue
			}
			return nil, err
		}
		if b.built == nil {
			return nil, fmt.Errorf("checkpoint %s was built and not saved", r.name)
		}
		c.publishShared(ctx, b.built, true)
		return b.built, nil
	}
}

// Restore unpacks the checkpoint's capture over w's box, and reports whether there is a capture.
// A capture holds only files, so any variables must be saved by the audit.
func (b *Build) Restore(ctx context.Context, w *worker.Client) (restored bool, err error) {
	if b.recipe.capture == nil {
		return false, nil
	}
	return true, b.recipe.capture.Restore(ctx, w)
}

// Warn gives the warnings that the build has raised, which Save stores with the snapshot.
func (b *Build) Warn(raised []warning.Warning) { b.warnings = raised }

// Save checks the checkpoint's provides against vars, which include the parent's, and takes the snapshot of w's box.
func (b *Build) Save(ctx context.Context, w *worker.Client, vars map[string]any) error {
	c, r := b.cache, b.recipe
	if err := b.checkProvides(vars); err != nil {
		return err
	}
	found := newEvidence()
	uncached := r.uncached || b.parent != nil && b.parent.uncached
	if !uncached {
		var whyNotKept string
		var err error
		if found, whyNotKept, err = b.gatherEvidence(ctx, w, vars); err != nil {
			return fmt.Errorf("saving checkpoint %s: %w", r.name, err)
		}
		if whyNotKept != "" {
			c.notice("%s, so it is not kept for later runs", whyNotKept)
			uncached = true
		}
	}
	to := c.local
	if uncached {
		run, err := c.ownRunDir(ctx)
		if err != nil {
			return err
		}
		to = storeAt(run.dir, "uncached")
	}
	request := saveRequest{Uncached: uncached, MayHoldSecrets: r.uncached}
	if b.parent != nil && b.parent.store == to {
		request.Parent = b.parent.Digest
		request.Has = b.parent.info.Packs
	}
	saved := r.newRecord(vars, found)
	saved.Warnings = b.warnings
	if b.parent != nil {
		saved.Warnings = warning.Sorted(b.parent.Warnings(), b.warnings)
	}
	built, err := c.save(ctx, w, to, saved, request)
	if _, holdsSecret := errors.AsType[*secretError](err); holdsSecret {
		return fmt.Errorf("%s: %w: set cache = false in this checkpoint, or remove it before the last step ends", r.checkpoint.Path, err)
	}
	if err != nil {
		return fmt.Errorf("saving checkpoint %s: %w", r.name, err)
	}
	built.uncached = uncached
	b.built = built
	return nil
}

// newRecord returns the record for a build of r that saved vars. It has no digest yet.
func (r *recipe) newRecord(vars map[string]any, e *evidence) *record {
	var chain []string
	for _, link := range r.chain() {
		chain = append(chain, link.name)
	}
	key := e.snapshotKey(r)
	return &record{
		id:       key,
		Name:     r.name,
		Chain:    chain,
		Platform: r.platform,
		Key:      key,
		Source:   r.source,
		Vars:     maps.Clone(vars),
		Inputs:   r.inputs,
		Evidence: e,
	}
}
