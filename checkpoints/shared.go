package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/journey/journey/snapshots"
)

// The shared folder is only ever copied to and from, so that no row depends on it. Whatever goes wrong there is a notice.

func (c *Cache) openShared() {
	dir := c.config.Shared
	if dir == "" {
		return
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		c.notice("the cache folder %s is missing, so checkpoints are built locally: make it to share them", dir)
		return
	}
	shared := shelfAt(dir, fmt.Sprintf("journey-checkpoints-v%d", snapshots.Version))
	c.shared = &shared
}

// lockShared makes checkouts wait for the one that builds. Without the lock they each build, and the last record stays.
func (c *Cache) lockShared(ctx context.Context, r *recipe) (release func()) {
	if c.shared != nil {
		if release, err := c.shared.lock(ctx, r.lockName()); err == nil {
			return release
		}
	}
	return func() {}
}

// fetch copies a checkpoint from the shared folder, and says whether it did.
func (c *Cache) fetch(ctx context.Context, r *recipe) bool {
	if c.shared == nil {
		return false
	}
	found, err := c.shared.read(r.key)
	if found != nil {
		c.grew.Store(true)
		err = c.local.holding(ctx, func() error { return c.local.copyFrom(*c.shared, found) })
	}
	if err != nil && ctx.Err() == nil {
		c.notice("building checkpoint %s locally, because its copy in the cache folder cannot be used: %v", r.name, err)
	}
	return found != nil && err == nil
}

// publish copies a checkpoint to the shared folder. Unless replace is set, one that is there stays.
func (c *Cache) publish(ctx context.Context, b *Built, replace bool) {
	if c.shared == nil || b.uncached {
		return
	}
	if found, _ := c.shared.read(b.Key); found != nil && !replace {
		c.shared.touch(b.Key)
		return
	}
	err := c.shared.holding(ctx, func() error { return c.shared.copyFrom(b.shelf, b.record) })
	if err == nil || ctx.Err() != nil {
		return
	}
	if failed := (*fs.PathError)(nil); errors.As(err, &failed) {
		err = failed.Err // so that one cause is one notice
	}
	c.notice("the cache folder %s cannot be written to (%v), so what is built here stays local", c.config.Shared, err)
}
