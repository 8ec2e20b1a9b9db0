package checkpoints

import (
	"context"
	"errors"
	"os"
	"time"
)

const (
	// maxIdle is how long a checkpoint's snapshot stays after its last use.
	maxIdle = 14 * 24 * time.Hour
	// keptByRuns is how many snapshots of one checkpoint a run leaves, so that going back to a branch finds its own.
	keptByRuns = 3
)

// GCOptions are the choices of GC.
type GCOptions struct {
	All    bool // also the current snapshot of each checkpoint
	DryRun bool
}

// Collected is what GC removed.
type Collected struct {
	Removed []Snapshot `json:"removed"`
	Kept    int        `json:"kept"`
	Freed   int64      `json:"freed_bytes"`
}

// doomed says whether a checkpoint's snapshot goes. newer counts those of it that were used later.
type doomed func(r *record, newer int) bool

// GC removes all but the last used snapshot of each checkpoint, those of checkpoints that are
// gone, and those not used for 14 days. In the shared folder, which other checkouts need, only age counts.
// It spares named snapshots, and what a live run uses.
func (c *Cache) GC(ctx context.Context, o GCOptions) (Collected, error) {
	rules := map[shelf]doomed{c.named: nil}
	rules[c.local] = func(r *record, newer int) bool {
		return o.All || newer > 0 || c.config.Catalogue.Checkpoints[r.Name] == nil
	}
	shelves := []shelf{c.named, c.local}
	if c.shared != nil {
		shelves, rules[*c.shared] = append(shelves, *c.shared), func(*record, int) bool { return o.All }
	}
	total := Collected{Removed: []Snapshot{}}
	c.grew.Store(false)
	for _, s := range shelves {
		if _, err := os.Stat(s.Dir); err != nil {
			continue
		}
		release, err := s.lock(ctx, storeLock)
		if err != nil {
			return total, err
		}
		err = c.collect(ctx, s, rules[s], o.DryRun, &total)
		if release(); err != nil {
			return total, err
		}
	}
	return total, nil
}

// tidy is the collection that follows a run. It leaves a shelf that another run is adding to: that run tidies it.
func (c *Cache) tidy() {
	for s, rule := range map[shelf]doomed{c.named: nil, c.local: func(_ *record, newer int) bool { return newer >= keptByRuns }} {
		if _, err := os.Stat(s.Dir); err != nil {
			continue
		}
		lock, err := s.lockFile(storeLock)
		if free, _ := lock.TryLock(); free {
			err = errors.Join(c.collect(context.Background(), s, rule, false, &Collected{}), lock.Close())
		}
		if err != nil {
			c.notice("could not collect old snapshots: %v", err)
		}
	}
}

// collect needs the shelf to itself. With no rule every record stays, and only what none refers to goes.
func (c *Cache) collect(ctx context.Context, s shelf, rule doomed, dryRun bool, total *Collected) error {
	needed, _, err := c.liveRuns(ctx, dryRun)
	if err != nil {
		return err
	}
	records, err := s.list()
	if err != nil {
		return err
	}
	newer, unsure := map[target]int{}, false
	for _, r := range records {
		t := target{r.Name, r.Platform}
		goes := rule != nil && !needed[r.Digest] && (rule(r, newer[t]) || time.Since(r.used) > maxIdle)
		if r.err != nil {
			// What a record that stays refers to is unknown, so all the content stays with it.
			goes = rule != nil && errors.Is(r.err, ErrDamaged)
			unsure = unsure || !goes
		}
		if newer[t]++; !goes {
			needed[r.Digest] = true
			total.Kept++
			continue
		}
		total.Removed = append(total.Removed, c.describe(s, r))
		if !dryRun {
			if err := s.remove(r.id); err != nil {
				return err
			}
		}
	}
	freed, err := s.Sweep(func(digest string, _ time.Time) bool { return unsure || needed[digest] }, dryRun)
	total.Freed += freed
	return err
}
