package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/journey/journey/snapshots"
)

// The shared store is in the --cache folder. Snapshots are copied to and from it, and never
// forked from it, so no row depends on it. Whatever goes wrong there is only a notice.

// openShared sets c.shared, if there is a --cache folder and it exists.
func (c *Cache) openShared() {
	dir := c.config.Shared
	if dir == "" {
		return
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		c.notice("the cache folder %s is missing, so checkpoints are built locally: make it to share them", dir)
		return
	}
	shared := storeAt(dir, fmt.Sprintf("journey-checkpoints-v%d", snapshots.Version))
	c.shared = &shared
}

// lockShared makes other checkouts wait while this one builds. If the lock cannot be taken,
// each of them builds, and the last record to be written stays.
func (c *Cache) lockShared(ctx context.Context, r *recipe) (release func()) {
	if c.shared != nil {
		if release, err := c.shared.lock(ctx, r.lockName()); err == nil {
			return release
		}
	}
	return func() {}
}

// fetchShared copies a checkpoint from the shared store to the local one, and reports whether it did.
func (c *Cache) fetchShared(ctx context.Context, r *recipe) bool {
	if c.shared == nil {
		return false
	}
	found, unreadable, err := c.freshRecord(*c.shared, r)
	if unreadable != nil {
		err = unreadable.err
	}
	if found != nil {
		c.needsGC.Store(true)
		err = c.local.withoutGC(ctx, func() error { return c.local.copyFrom(*c.shared, found) })
	}
	if err != nil && ctx.Err() == nil {
		c.notice("building checkpoint %s locally, because its copy in the cache folder cannot be used: %v", r.name, err)
	}
	return found != nil && err == nil
}

// publishShared copies a checkpoint to the shared store. A copy that is already there stays, unless replace is set.
func (c *Cache) publishShared(ctx context.Context, b *Built, replace bool) {
	if c.shared == nil || b.uncached {
		return
	}
	found, _ := c.shared.read(b.Key) // An unreadable record is replaced.
	if found != nil && !replace {
		c.shared.touch(b.Key)
		return
	}
	err := c.shared.withoutGC(ctx, func() error { return c.shared.copyFrom(b.store, b.record) })
	if err == nil || ctx.Err() != nil {
		return
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // Without the path, one cause gives one notice for all checkpoints.
	}
	c.notice("the cache folder %s cannot be written to (%v), so what is built here stays local", c.config.Shared, err)
}
