package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/lang/values"
)

// Builder makes a checkpoint's state in a box: it forks parent, which may be nil,
// calls Restore or else runs the steps, runs the audit, and calls Save.
type Builder func(ctx context.Context, cp *catalogue.Checkpoint, parent *Built, b *Build) error

// Build is one checkpoint being built.
type Build struct {
	cache  *Cache
	recipe *recipe
	parent *Built
	built  *Built
}

func (c *Cache) build(ctx context.Context, r *recipe, builder Builder) (_ *Built, err error) {
	for retried := false; ; retried = true {
		b := &Build{cache: c, recipe: r}
		if r.parent != nil {
			if b.parent, err = c.Get(ctx, r.parent.name, r.platform, builder); err != nil {
				return nil, err
			}
		}
		err := builder(ctx, r.checkpoint, b.parent, b)
		switch {
		case err != nil && !retried && b.parent != nil && b.parent.spoiled.Load():
			continue
		case err != nil:
			return nil, err
		case b.built == nil:
			return nil, fmt.Errorf("checkpoint %s was built and not saved", r.name)
		}
		c.publish(ctx, b.built, true)
		return b.built, nil
	}
}

// Restore lays the checkpoint's capture over w's box, if it has one and that is there.
// A capture holds files alone, and no variables: the audit reads what it needs.
func (b *Build) Restore(ctx context.Context, w *worker.Client) (restored bool, err error) {
	if b.recipe.capture == nil {
		return false, nil
	}
	return true, b.recipe.capture.Restore(ctx, w)
}

// Save checks the checkpoint's provides against vars, which include the parent's, and takes the snapshot of w's box.
func (b *Build) Save(ctx context.Context, w *worker.Client, vars map[string]any) error {
	c, r := b.cache, b.recipe
	if err := b.verify(vars); err != nil {
		return err
	}
	rec := &record{id: r.key, Name: r.name, Platform: r.platform, Key: r.key, Source: r.source, Vars: maps.Clone(vars), Inputs: r.inputs}
	for _, link := range r.chain() {
		rec.Chain = append(rec.Chain, link.name)
	}
	uncached := r.uncached || b.parent != nil && b.parent.uncached
	if files, err := c.hashFiles(r.checkpoint); !uncached && (err != nil || !maps.Equal(files, r.files)) {
		c.notice("the files of checkpoint %s changed while it was built, so it is not kept for later runs", r.name)
		uncached = true
	}
	to := c.local
	if uncached {
		own, err := c.ownRun(ctx)
		if err != nil {
			return err
		}
		to = shelfAt(own.dir, "uncached")
	}
	request := saveRequest{Uncached: uncached, MayHoldSecrets: r.uncached}
	if b.parent != nil && b.parent.shelf == to {
		request.Parent, request.Has = b.parent.Digest, b.parent.info.Packs
	}
	built, err := c.save(ctx, w, to, rec, request)
	var leak *secretError
	if errors.As(err, &leak) {
		return fmt.Errorf("%s: %w: set cache = false in this checkpoint, or remove it before the last step ends", r.checkpoint.Path, err)
	} else if err != nil {
		return fmt.Errorf("saving checkpoint %s: %w", r.name, err)
	}
	built.uncached, b.built = uncached, built
	return nil
}

// verify holds each variable to the claim of its name. One that is only
// inherited describes the parent, and was held to the parent's claim.
func (b *Build) verify(vars map[string]any) error {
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
		if value, found := vars[name]; found && saved[name] && !satisfies(value, claims[name]) {
			broken = append(broken, fmt.Sprintf("it provides %s = %s, but saved %s", name, values.JSON(claims[name]), values.JSON(value)))
		}
	}
	if len(broken) > 0 {
		return fmt.Errorf("%s: %s", cp.Path, strings.Join(broken, "; "))
	}
	return nil
}

// satisfies says whether a value meets every precondition that the claim would: at least that number, those members, or that value.
func satisfies(value, claim any) bool {
	ask := catalogue.Ask{Key: "value", Value: claim}
	if _, isList := claim.([]any); isList {
		ask.Key = "requires_value"
	}
	return ask.Unmet(map[string]any{"value": value}) == ""
}

// secretError says what a snapshot that outlasts the run would have held.
type secretError struct{ found string }

func (e *secretError) Error() string {
	return e.found + ", and a snapshot that is kept may hold no secret"
}

// save puts a snapshot of w's box on a shelf, and keeps it for this run.
func (c *Cache) save(ctx context.Context, w *worker.Client, to shelf, r *record, request saveRequest) (built *Built, err error) {
	if !request.MayHoldSecrets {
		request.Secrets = c.config.Secrets.Values()
		for _, name := range slices.Sorted(maps.Keys(r.Vars)) {
			if secret, found, _ := c.config.Secrets.Find(strings.NewReader(values.JSON(r.Vars[name]))); found {
				return nil, &secretError{fmt.Sprintf("the variable %s holds the secret %s", name, secret)}
			}
		}
	}
	c.grew.Store(true)
	err = to.holding(ctx, func() error {
		saved, err := saveBox(ctx, w, to, request)
		if err != nil {
			return err
		}
		info, err := to.Stat(saved.Digest)
		if err != nil {
			return err
		}
		for _, warning := range saved.Warnings {
			c.notice("%s: %s", r.Name, warning)
		}
		r.Digest, r.Created = saved.Digest, time.Now()
		built = r.built(to, info)
		if err := c.pin(ctx, r.Digest); err != nil || request.MayHoldSecrets {
			return err // with secrets, its variables stay in memory
		}
		return to.write(r)
	})
	return built, err
}

func saveBox(ctx context.Context, w *worker.Client, to shelf, request saveRequest) (saved saveReply, err error) {
	if w.Remote {
		var digest string
		err = piped(
			func(out io.Writer) (err error) { saved, err = saveOp.Stream(ctx, w, request, nil, out); return err },
			func(in io.Reader) (err error) { digest, err = to.Import(in, request.Has); return err },
		)
		saved.Digest = digest
	} else {
		request.Store = to.Dir
		saved, err = saveOp.Call(ctx, w, request)
	}
	if saved.Secret != "" {
		return saved, &secretError{saved.Secret}
	}
	return saved, err
}
