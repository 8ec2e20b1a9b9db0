// Package checkpoints chooses a journey's checkpoint, builds it once, keeps it
// under a key that covers all that it can see, and forks it into boxes.
//
// It runs no step itself: the engine gives it a Builder.
package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/snapshots"
)

// ErrDamaged marks a snapshot that cannot be read. After Fork gives it, the next Get rebuilds the checkpoint.
var ErrDamaged = snapshots.ErrDamaged

// Config is what a run's checkpoints depend on, and where they are kept.
type Config struct {
	Catalogue       *catalogue.Catalogue
	Dir             string            // .journey/snapshots
	Shared          string            // --cache: a folder that other checkouts use too
	Product         string            // its digest
	PassEnv         map[string]string // the host's variables that are let in, less the secrets
	RequireCaptures bool
	Secrets         *secrets.Set
	Notice          func(string)
}

// Cache is one run's use of the store. Its methods may be called at once.
type Cache struct {
	config       Config
	local, named shelf
	shared       *shelf      // nil without a usable one
	grew         atomic.Bool // so there may be something to collect
	noticed      sync.Map

	mu      sync.Mutex
	recipes map[target]func() (*recipe, error)
	got     map[target]*attempt

	runMu sync.Mutex
	run   *run
}

// Built is a snapshot that is ready to fork.
type Built struct {
	Name, Key, Digest string
	Source            string // artifact or synthetic
	Hit               bool   // not built by this run

	record   *record
	shelf    shelf
	info     snapshots.Info
	uncached bool        // it must not outlast the run
	spoiled  atomic.Bool // a fork found it damaged
}

// attempt is one Get's work, which others wait for.
type attempt struct {
	done      chan struct{}
	built     *Built
	err       error
	abandoned bool // its caller gave up, which says nothing of the checkpoint
}

// Open readies the store, and clears what killed runs left in it.
func Open(config Config) (*Cache, error) {
	c := &Cache{
		config: config, local: shelfAt(config.Dir), named: shelfAt(config.Dir, "named"),
		recipes: map[target]func() (*recipe, error){}, got: map[target]*attempt{},
	}
	c.openShared()
	_, dead, err := c.liveRuns(context.Background(), false)
	if err != nil {
		c.notice("could not clear what earlier runs left in %s: %v", config.Dir, err)
	}
	c.grew.Store(dead > 0)
	return c, nil
}

// Close drops the snapshots that have cache = false, and collects old ones.
func (c *Cache) Close() (err error) {
	c.runMu.Lock()
	if r := c.run; r != nil {
		c.run, err = nil, errors.Join(os.RemoveAll(r.dir), r.lock.Close())
	}
	c.runMu.Unlock()
	if c.grew.Swap(false) {
		c.tidy()
	}
	return err
}

// notice says each thing once.
func (c *Cache) notice(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if _, said := c.noticed.LoadOrStore(text, true); !said && c.config.Notice != nil {
		c.config.Notice(text)
	}
}

// Get gives a checkpoint, from the store or else built, after the ancestors that it then needs.
// It is built once in a run, also when that fails, and once among runs that want it together.
func (c *Cache) Get(ctx context.Context, name, platform string, build Builder) (*Built, error) {
	t := target{name, platform}
	for {
		c.mu.Lock()
		a, started := c.got[t]
		if !started {
			a = &attempt{done: make(chan struct{})}
			c.got[t] = a
		}
		c.mu.Unlock()
		if !started {
			a.built, a.err = c.obtain(ctx, t, build)
			a.abandoned = a.err != nil && ctx.Err() != nil
			close(a.done)
			return a.built, a.err
		}
		select {
		case <-a.done:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if !a.abandoned && (a.err != nil || !a.built.spoiled.Load()) {
			return a.built, a.err
		}
		c.mu.Lock()
		if c.got[t] == a {
			delete(c.got, t)
		}
		c.mu.Unlock()
	}
}

func (c *Cache) obtain(ctx context.Context, t target, build Builder) (*Built, error) {
	r, err := c.recipe(t)
	if err != nil {
		return nil, err
	}
	if !r.uncached {
		// Whoever holds this lock takes only those of ancestors, so no two runs wait for each other.
		release, err := c.local.lock(ctx, r.lockName())
		if err != nil {
			return nil, fmt.Errorf("locking checkpoint %s: %w", r.name, err)
		}
		defer release()
		if built, err := c.find(ctx, r); built != nil || err != nil {
			return built, err
		}
		defer c.lockShared(ctx, r)()
		if c.fetch(ctx, r) {
			if built, err := c.find(ctx, r); built != nil || err != nil {
				return built, err
			}
		}
	}
	return c.build(ctx, r, build)
}

func (r *recipe) lockName() string { return "build-" + digestOf(r.name + "\x00" + r.platform)[:16] }

// find gives nil where the store has no whole snapshot under the recipe's key.
func (c *Cache) find(ctx context.Context, r *recipe) (*Built, error) {
	built, err := c.take(ctx, c.local, r.key)
	if errors.Is(err, ErrDamaged) {
		c.rebuilding(r.name, err)
		return nil, c.local.remove(r.key)
	}
	if err != nil {
		return nil, fmt.Errorf("reading checkpoint %s: %w", r.name, err)
	}
	if built != nil {
		c.publish(ctx, built, false)
	}
	return built, nil
}

func (c *Cache) rebuilding(name string, damage error) {
	c.notice("rebuilding checkpoint %s, whose snapshot is %v", name, damage)
}

// take verifies a snapshot and keeps it for this run. It gives nil where the shelf has none.
func (c *Cache) take(ctx context.Context, s shelf, id string) (built *Built, err error) {
	err = s.holding(ctx, func() error {
		r, err := s.read(id)
		if r == nil {
			return err
		}
		info, err := s.Verify(r.Digest)
		if err != nil {
			return err
		}
		s.touch(id)
		built = r.built(s, info)
		built.Hit = true
		return c.pin(ctx, r.Digest)
	})
	if err != nil {
		return nil, err
	}
	return built, nil
}

func (r *record) built(s shelf, info snapshots.Info) *Built {
	return &Built{Name: r.Name, Key: r.Key, Digest: r.Digest, Source: r.Source, record: r, shelf: s, info: info}
}
