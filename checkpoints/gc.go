package checkpoints

import (
	"context"
	"errors"
	"time"
)

const (
	// maxIdle is how long a checkpoint's snapshot is kept after its last use.
	maxIdle = 14 * 24 * time.Hour
	// keptPerCheckpoint is how many snapshots of one checkpoint survive the collection after a run.
	// With more than one, switching back to a branch does not cost a rebuild.
	keptPerCheckpoint = 3
)

// GCOptions are the options of GC.
type GCOptions struct {
	All    bool // remove the current snapshot of each checkpoint too
	DryRun bool // only report what would be removed
}

// Collected is what GC removed.
type Collected struct {
	Removed []Snapshot `json:"removed"`
	Kept    int        `json:"kept"`
	Freed   int64      `json:"freed_bytes"`
}

// removalRule reports whether a checkpoint's snapshot should be removed. newer is the number of
// snapshots of the same checkpoint and platform that were used more recently.
// A nil rule keeps every snapshot, however old.
type removalRule func(r *record, newer int) bool

// collection is a store with the rule for collecting it.
type collection struct {
	store store
	rule  removalRule
}

// GC removes all but the most recently used snapshot of each checkpoint, those of checkpoints that
// no longer exist, and those not used for 14 days. In the shared folder, which other checkouts
// need, only age counts. It keeps named snapshots, and all that a live run uses.
func (c *Cache) GC(ctx context.Context, o GCOptions) (Collected, error) {
	isOutdated := func(r *record, newer int) bool {
		return o.All || newer > 0 || c.config.Catalogue.Checkpoints[r.Name] == nil
	}
	collections := []collection{{c.named, nil}, {c.local, isOutdated}}
	if c.shared != nil {
		collections = append(collections, collection{*c.shared, func(*record, int) bool { return o.All }})
	}
	total := Collected{Removed: []Snapshot{}}
	c.needsGC.Store(false)
	for _, each := range collections {
		if !each.store.exists() {
			continue
		}
		release, err := each.store.lock(ctx, storeLock)
		if err != nil {
			return total, err
		}
		err = c.collect(ctx, each, o.DryRun, &total)
		release()
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

// collectAfterRun removes old snapshots without being asked. Its errors are only notices.
func (c *Cache) collectAfterRun() {
	isSurplus := func(_ *record, newer int) bool { return newer >= keptPerCheckpoint }
	for _, each := range []collection{{c.named, nil}, {c.local, isSurplus}} {
		if err := c.collectUnlessBusy(each); err != nil {
			c.notice("could not collect old snapshots: %v", err)
		}
	}
}

// collectUnlessBusy skips a store that another run is adding to. That run will collect it.
func (c *Cache) collectUnlessBusy(what collection) error {
	if !what.store.exists() {
		return nil
	}
	lock, err := what.store.lockFile(storeLock)
	if err != nil {
		return err
	}
	if locked, _ := lock.TryLock(); !locked {
		return nil
	}
	err = c.collect(context.Background(), what, false, &Collected{})
	return errors.Join(err, lock.Close())
}

// collect removes the records that the rule selects, and then the content that no record or
// live run refers to. It adds what it did to total. The caller must hold storeLock exclusively.
func (c *Cache) collect(ctx context.Context, what collection, dryRun bool, total *Collected) error {
	needed, _, err := c.scanRuns(ctx, dryRun)
	if err != nil {
		return err
	}
	records, err := what.store.list()
	if err != nil {
		return err
	}
	seen := map[target]int{}
	keepAllContent := false
	for _, r := range records {
		t := target{r.Name, r.Platform}
		// An unreadable record has no digest, so no run can have pinned it.
		inUse := r.err == nil && needed[r.Digest]
		remove := !inUse && what.shouldRemove(r, seen[t])
		seen[t]++
		if !remove {
			needed[r.Digest] = true
			total.Kept++
			// A record that cannot be read could refer to any content.
			keepAllContent = keepAllContent || r.err != nil
			continue
		}
		total.Removed = append(total.Removed, c.describe(what.store, r))
		if dryRun {
			continue
		}
		if err := what.store.remove(r.id); err != nil {
			return err
		}
	}
	freed, err := what.store.Sweep(func(digest string, _ time.Time) bool { return keepAllContent || needed[digest] }, dryRun)
	total.Freed += freed
	return err
}

func (c collection) shouldRemove(r *record, newer int) bool {
	switch {
	case c.rule == nil:
		return false
	case r.err != nil:
		// A record that is unreadable but not damaged may come from a later version of journey.
		return errors.Is(r.err, ErrDamaged)
	default:
		return c.rule(r, newer) || time.Since(r.used) > maxIdle
	}
}
