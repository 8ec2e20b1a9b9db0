package checkpoints

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// runDir is a live run's folder in the local store. It lists the snapshots that the run uses, and
// holds those that must not outlast it. The run holds the lock, so a free lock means a dead run.
type runDir struct {
	dir  string
	lock *flock.Flock
}

const (
	runsLock = "runs" // held while a run's folder is made, or dead ones are looked for
	pinsFile = "uses" // in a run's folder: the digests of the snapshots that it uses
)

func (c *Cache) runsDir() string { return filepath.Join(c.config.Dir, "runs") }

// ownRunDir returns this run's folder, and makes it on the first call.
func (c *Cache) ownRunDir(ctx context.Context) (*runDir, error) {
	c.runMu.Lock()
	existing := c.run
	c.runMu.Unlock()
	if existing != nil {
		return existing, nil
	}
	// This may wait for another process, so it is done without runMu, which no context can cancel.
	release, err := c.local.lock(ctx, runsLock)
	if err != nil {
		return nil, err
	}
	defer release()
	c.runMu.Lock()
	defer c.runMu.Unlock()
	if c.run != nil {
		return c.run, nil // Another goroutine made it meanwhile.
	}
	dir := filepath.Join(c.runsDir(), rand.Text())
	if err := errors.Join(os.MkdirAll(c.runsDir(), 0o777), os.Mkdir(dir, 0o700)); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	c.run = &runDir{dir: dir, lock: lock}
	return c.run, nil
}

// removeRunDir removes this run's folder, if it has one, which releases all its pins.
func (c *Cache) removeRunDir() error {
	c.runMu.Lock()
	run := c.run
	c.run = nil
	c.runMu.Unlock()
	if run == nil {
		return nil
	}
	return errors.Join(os.RemoveAll(run.dir), run.lock.Close())
}

// pin keeps a snapshot from being collected until this run ends. It must be called inside its store's withoutGC.
func (c *Cache) pin(ctx context.Context, digest string) error {
	r, err := c.ownRunDir(ctx)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(r.dir, pinsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n" + digest + "\n")
	return errors.Join(err, file.Close())
}

// scanRuns returns the digests that live runs have pinned, and the number of dead runs.
// Unless dryRun is set, it removes the folders of the dead runs.
func (c *Cache) scanRuns(ctx context.Context, dryRun bool) (pinned map[string]bool, dead int, err error) {
	pinned = map[string]bool{}
	entries, err := os.ReadDir(c.runsDir())
	if len(entries) == 0 {
		return pinned, 0, ignoreNotExist(err)
	}
	release, err := c.local.lock(ctx, runsLock)
	if err != nil {
		return nil, 0, err
	}
	defer release()
	for _, entry := range entries {
		dir := filepath.Join(c.runsDir(), entry.Name())
		live, err := isLive(dir)
		if _, statErr := os.Lstat(dir); statErr != nil || !entry.IsDir() {
			continue // The run has just ended, or this is no run's folder.
		}
		if err != nil {
			return nil, dead, err
		}
		if live {
			err = readPins(dir, pinned)
		} else {
			dead++
			if !dryRun {
				err = os.RemoveAll(dir)
			}
		}
		if ignoreNotExist(err) != nil {
			return nil, dead, err
		}
	}
	return pinned, dead, nil
}

// isLive reports whether a process holds the lock of a run's folder.
func isLive(dir string) (bool, error) {
	lock := flock.New(filepath.Join(dir, "lock"), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryLock()
	if err != nil {
		return false, ignoreNotExist(err)
	}
	return !free, nil
}

// readPins adds the digests that the run in dir has pinned to a set.
func readPins(dir string, pinned map[string]bool) error {
	list, err := os.ReadFile(filepath.Join(dir, pinsFile))
	for digest := range strings.FieldsSeq(string(list)) {
		pinned[digest] = true
	}
	return err
}
