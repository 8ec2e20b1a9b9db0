package checkpoints

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/product"
	"github.com/journey/journey/internal/reads"
	"github.com/journey/journey/snapshots"
)

// ErrDamaged marks a snapshot that cannot be read. After Fork returns it, the next Get rebuilds the checkpoint.
var ErrDamaged = snapshots.ErrDamaged

// Config says where checkpoints are stored, and holds the settings of a run that they depend on.
type Config struct {
	Catalogue       *catalogue.Catalogue
	Dir             string            // the project's .journey/snapshots
	Shared          string            // the --cache folder, which other checkouts use too; may be empty
	Product         string            // the digest of the product
	PassEnv         map[string]string // the host's environment variables that boxes get, without the secrets
	RequireCaptures bool              // a checkpoint whose capture is absent is an error
	Secrets         *secrets.Set      // values that no cached snapshot may hold
	Notice          func(string)      // is called with each message for the user; may be nil

	Staged *product.Product // the product's files and argv; may be nil
	// Variables returns a fresh set of the variables that a build starts with. If it is nil, only [vars] are known.
	Variables func() reads.Variables
}

// Cache is one run's access to the stored checkpoints. It is safe for concurrent use.
type Cache struct {
	config  Config
	local   store
	named   store
	host    host
	shared  *store      // nil if there is no usable --cache folder
	needsGC atomic.Bool // a store has changed, so Close should collect
	notices sync.Map    // the set of messages already given

	mu       sync.Mutex // guards the three maps
	recipes  map[target]func() (*recipe, error)
	attempts map[target]*attempt
	got      map[target]*Built // what Get last returned

	runMu sync.Mutex // guards run
	run   *runDir    // nil until ownRunDir makes it
}

// Built is a snapshot that is ready to fork.
type Built struct {
	Name   string
	Key    string // the cache key; a named snapshot has none
	Digest string // the snapshot's name in its store
	Source string // "artifact" if it comes from a capture, and else "synthetic"
	Hit    bool   // it was found in a store, not built by this run

	record   *record
	store    store
	info     snapshots.Info
	uncached bool        // it must not outlast the run
	damaged  atomic.Bool // a fork found that it cannot be read
}

// Warnings returns those that were raised when it and its ancestors were built. The caller must not change them.
func (b *Built) Warnings() []warning.Warning { return b.record.Warnings }

func newBuilt(r *record, s store, info snapshots.Info) *Built {
	return &Built{Name: r.Name, Key: r.Key, Digest: r.Digest, Source: r.Source, record: r, store: s, info: info}
}

// attempt is the work of the first Get for a checkpoint. Later calls wait for it and share its result.
type attempt struct {
	done      chan struct{} // closed once the other fields are set
	built     *Built
	err       error
	cancelled bool // err comes from the caller's context, not from the checkpoint
}

// isReusable reports whether the result of a finished attempt is good for other callers too.
func (a *attempt) isReusable() bool {
	if a.err != nil {
		return !a.cancelled
	}
	return !a.built.damaged.Load()
}

// Open returns the cache for one run, after removing what killed runs left in it. The caller must call Close.
func Open(config Config) (*Cache, error) {
	c := &Cache{
		config:   config,
		local:    storeAt(config.Dir),
		named:    storeAt(config.Dir, "named"),
		recipes:  map[target]func() (*recipe, error){},
		attempts: map[target]*attempt{},
		got:      map[target]*Built{},
	}
	c.host = newHost(config, &sumCache{store: c.local})
	c.openShared()
	_, deadRuns, err := c.scanRuns(context.Background(), false)
	if err != nil {
		c.notice("could not clear what earlier runs left in %s: %v", config.Dir, err)
	}
	c.needsGC.Store(deadRuns > 0)
	return c, nil
}

// Close removes the snapshots of checkpoints with cache = false, and collects old snapshots.
func (c *Cache) Close() error {
	err := c.removeRunDir()
	_ = c.host.sums.save() // Without them, the next run reads the files again.
	if c.needsGC.Swap(false) {
		c.collectAfterRun()
	}
	return err
}

// Notice gives the user a message about a checkpoint once, however many rows need that checkpoint.
func (c *Cache) Notice(text string) { c.notice("%s", text) }

// notice gives the user a message, unless this run has already given it.
func (c *Cache) notice(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	_, repeated := c.notices.LoadOrStore(text, true)
	if !repeated && c.config.Notice != nil {
		c.config.Notice(text)
	}
}

// Get returns a checkpoint's snapshot. If none is cached it calls build, first for any
// ancestors that are missing too. A run tries each build once, even if it fails, and
// concurrent runs wait for one build between them.
func (c *Cache) Get(ctx context.Context, name, platform string, build Builder) (*Built, error) {
	t := target{name, platform}
	for {
		a, isNew := c.attemptFor(t)
		if isNew {
			a.built, a.err = c.findOrBuild(ctx, t, build)
			a.cancelled = a.err != nil && ctx.Err() != nil
			if a.built != nil {
				c.mu.Lock()
				c.got[t] = a.built
				c.mu.Unlock()
			}
			close(a.done)
			return a.built, a.err
		}
		select {
		case <-a.done:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if a.isReusable() {
			return a.built, a.err
		}
		c.forgetAttempt(t, a)
	}
}

// attemptFor returns the attempt for t, and reports whether it is new. The caller must finish a new one.
func (c *Cache) attemptFor(t target) (a *attempt, isNew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.attempts[t]; a != nil {
		return a, false
	}
	a = &attempt{done: make(chan struct{})}
	c.attempts[t] = a
	return a, true
}

// forgetAttempt lets the next Get start again, unless another one already has.
func (c *Cache) forgetAttempt(t target, a *attempt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.attempts[t] == a {
		delete(c.attempts, t)
	}
}

// findOrBuild looks in the local store, then in the shared one, and builds the checkpoint if neither has it.
func (c *Cache) findOrBuild(ctx context.Context, t target, build Builder) (*Built, error) {
	r, err := c.recipe(t)
	if err != nil {
		return nil, err
	}
	if r.uncached {
		return c.build(ctx, r, build)
	}
	// The holder of this lock goes on to take only the locks of ancestors, so runs cannot deadlock.
	release, err := c.local.lock(ctx, r.lockName())
	if err != nil {
		return nil, fmt.Errorf("locking checkpoint %s: %w", r.name, err)
	}
	defer release()
	if built, err := c.find(ctx, r); built != nil || err != nil {
		return built, err
	}
	releaseShared := c.lockShared(ctx, r)
	defer releaseShared()
	if c.fetchShared(ctx, r) {
		if built, err := c.find(ctx, r); built != nil || err != nil {
			return built, err
		}
	}
	return c.build(ctx, r, build)
}

// find returns the local snapshot of the recipe that is fresh, or nil if it is missing or damaged.
func (c *Cache) find(ctx context.Context, r *recipe) (*Built, error) {
	fresh, unreadable, err := c.freshRecord(c.local, r)
	if err != nil {
		return nil, fmt.Errorf("reading checkpoint %s: %w", r.name, err)
	}
	found := cmp.Or(fresh, unreadable)
	if found == nil {
		return nil, nil
	}
	built, err := c.load(ctx, c.local, found.id)
	if errors.Is(err, ErrDamaged) {
		c.noticeRebuild(r.name, err)
		return nil, c.local.remove(found.id)
	}
	if err != nil {
		return nil, fmt.Errorf("reading checkpoint %s: %w", r.name, err)
	}
	if built != nil {
		c.publishShared(ctx, built, false)
	}
	return built, nil
}

func (c *Cache) noticeRebuild(name string, damage error) {
	c.notice("rebuilding checkpoint %s, whose snapshot is %v", name, damage)
}

// load verifies the snapshot with the record id and pins it for this run. It returns nil if the store has none.
func (c *Cache) load(ctx context.Context, s store, id string) (*Built, error) {
	var built *Built
	err := s.withoutGC(ctx, func() error {
		r, err := s.read(id)
		if r == nil || err != nil {
			return err
		}
		info, err := s.Verify(r.Digest)
		if err != nil {
			return err
		}
		s.touch(id)
		built = newBuilt(r, s, info)
		built.Hit = true
		return c.pin(ctx, r.Digest)
	})
	if err != nil {
		return nil, err
	}
	return built, nil
}
