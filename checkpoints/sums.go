package checkpoints

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/journey/journey/internal/base/durable"
	"github.com/journey/journey/internal/host/trace"
	"github.com/journey/journey/internal/host/worker"
)

const (
	sumsVersion = 1
	// settleTime is how old a file's last change must be for its stamp to be trusted.
	// Within one tick of the file system's clock, it could change again and keep its stamp.
	settleTime = 2 * time.Second
	// maxSums bounds the sums that are stored. Above it, only those that the run used are kept.
	maxSums = 50_000
)

// sumCache remembers the SHA-256 of files between runs, so that an unchanged file costs one stat.
// It is safe to lose, and safe for concurrent use.
type sumCache struct {
	store store

	mu      sync.Mutex
	stored  map[string]stampedSum // nil until it is first needed
	used    map[string]stampedSum
	changed bool
}

type stampedSum struct {
	Stamp trace.Stamp
	Sum   string
}

// sumsFile is the stored form of a sumCache.
type sumsFile struct {
	Version int
	Sums    map[string]stampedSum
}

func (c *sumCache) path() string { return filepath.Join(c.store.Dir, "sums") }

// of returns the sum of a regular file's content.
func (c *sumCache) of(path string) (string, error) {
	stamp := trace.StampOf(path)
	if sum, found := c.lookUp(path, stamp); found {
		return sum, nil
	}
	settled := time.Since(time.Unix(0, stamp.Changed)) > settleTime
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	sum := fmt.Sprintf("%x", hash.Sum(nil))
	if settled && stamp.IsRegular() { // The stamp of a symlink says nothing of its target.
		c.mu.Lock()
		defer c.mu.Unlock()
		c.stored[path] = stampedSum{stamp, sum}
		c.used[path] = c.stored[path]
		c.changed = true
	}
	return sum, nil
}

func (c *sumCache) lookUp(path string, stamp trace.Stamp) (sum string, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stored == nil {
		c.stored, c.used = map[string]stampedSum{}, map[string]stampedSum{}
		var file sumsFile
		data, _ := os.ReadFile(c.path()) // Without it, every file is read.
		if worker.Unmarshal(data, &file) == nil && file.Version == sumsVersion {
			maps.Copy(c.stored, file.Sums)
		}
	}
	known, found := c.stored[path]
	if !found || known.Stamp != stamp {
		return "", false
	}
	c.used[path] = known
	return known.Sum, true
}

// save stores the sums if there are new ones.
func (c *sumCache) save() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.changed {
		return nil
	}
	c.changed = false
	file := sumsFile{Version: sumsVersion, Sums: c.stored}
	if len(c.stored) > maxSums {
		file.Sums = c.used
	}
	data, err := worker.Marshal(file)
	if err != nil {
		return err
	}
	return durable.WriteFile(c.store.Scratch(), c.path(), data)
}
