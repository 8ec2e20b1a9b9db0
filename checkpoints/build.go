package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/lang/values"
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

// checkProvides compares each variable that this build saved with the entry of the same name in
// provides. An inherited variable describes the parent, and was checked when that was built.
func (b *Build) checkProvides(vars map[string]any) error {
	cat, cp := b.cache.config.Catalogue, b.recipe.checkpoint
	ran := cp.Audit
	if b.recipe.capture == nil {
		ran = slices.Concat(cp.Steps, cp.Audit)
	}
	claims := provides(cat.Chain(cp.Name))
	saved := map[string]bool{}
	for step := range cat.Walk(ran) {
		for name := range step.Save {
			saved[name] = true
		}
	}
	var broken []string
	for _, name := range slices.Sorted(maps.Keys(claims)) {
		value, found := vars[name]
		if found && saved[name] && !satisfies(value, claims[name]) {
			broken = append(broken, fmt.Sprintf("it provides %s = %s, but saved %s", name, values.JSON(claims[name]), values.JSON(value)))
		}
	}
	if len(broken) > 0 {
		return fmt.Errorf("%s: %s", cp.Path, strings.Join(broken, "; "))
	}
	return nil
}

// satisfies reports whether a value meets every precondition that the claim in provides would meet:
// it is at least that number, has all the members of that list, or else is equal to it.
func satisfies(value, claim any) bool {
	ask := catalogue.Ask{Key: "value", Value: claim}
	if _, isList := claim.([]any); isList {
		ask.Key = "requires_value" // The prefix asks for the members, not for an equal list.
	}
	return ask.Unmet(map[string]any{"value": value}) == ""
}
