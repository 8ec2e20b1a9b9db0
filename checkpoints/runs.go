package checkpoints

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// run is a live run's folder in the store. It lists the snapshots that the run uses,
// and holds those that must not outlast it. The run has its lock for as long as it lives.
type run struct {
	dir  string
	lock *flock.Flock
}

const (
	runsLock = "runs" // held while a run's folder is made, or dead ones are looked for
	pinsName = "uses"
)

func (c *Cache) runsDir() string { return filepath.Join(c.config.Dir, "runs") }

// ownRun gives this run's folder, which it makes when first needed.
func (c *Cache) ownRun(ctx context.Context) (*run, error) {
	c.runMu.Lock()
	defer c.runMu.Unlock()
	if c.run != nil {
		return c.run, nil
	}
	release, err := c.local.lock(ctx, runsLock)
	if err != nil {
		return nil, err
	}
	defer release()
	dir := filepath.Join(c.runsDir(), rand.Text())
	if err := errors.Join(os.MkdirAll(c.runsDir(), 0o777), os.Mkdir(dir, 0o700)); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	c.run = &run{dir, lock}
	return c.run, nil
}

// pin keeps a snapshot from being collected until this run ends. The caller is holding its shelf.
func (c *Cache) pin(ctx context.Context, digest string) error {
	r, err := c.ownRun(ctx)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(r.dir, pinsName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n" + digest + "\n")
	return errors.Join(err, file.Close())
}

// liveRuns gives the snapshots that live runs use, and counts the dead runs, whose folders it removes.
func (c *Cache) liveRuns(ctx context.Context, dryRun bool) (pinned map[string]bool, dead int, err error) {
	pinned = map[string]bool{}
	runs, err := os.ReadDir(c.runsDir())
	if len(runs) == 0 {
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return pinned, 0, err
	}
	release, err := c.local.lock(ctx, runsLock)
	if err != nil {
		return nil, 0, err
	}
	defer release()
	for _, entry := range runs {
		dir := filepath.Join(c.runsDir(), entry.Name())
		lock := flock.New(filepath.Join(dir, "lock"), flock.SetFlag(os.O_RDONLY))
		free, err := lock.TryLock()
		lock.Close()
		if _, statErr := os.Lstat(dir); statErr != nil || !entry.IsDir() {
			continue // it has just ended
		}
		var uses []byte
		switch {
		case free || errors.Is(err, fs.ErrNotExist):
			if dead, err = dead+1, nil; !dryRun {
				err = os.RemoveAll(dir)
			}
		case err == nil:
			uses, err = os.ReadFile(filepath.Join(dir, pinsName))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, dead, err
		}
		for digest := range strings.FieldsSeq(string(uses)) {
			pinned[digest] = true
		}
	}
	return pinned, dead, nil
}
