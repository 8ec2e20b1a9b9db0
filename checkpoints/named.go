package checkpoints

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/host/worker"
)

// Named snapshots cannot be rebuilt, so they have a shelf of their own and share no pack with a checkpoint.

func checkName(name string) error {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}
	if name == "" || len(name) > 100 || name[0] == '.' || name[0] == '-' || strings.ContainsFunc(name, odd) {
		return fmt.Errorf("%q cannot be the name of a snapshot: use up to 100 letters, digits, dots, dashes and underscores", name)
	}
	return nil
}

// SaveNamed keeps w's box under a new name, until Remove. from is what the box was forked from, or nil.
func (c *Cache) SaveNamed(ctx context.Context, w *worker.Client, name string, from *Built, vars map[string]any) (*Built, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	if c.config.Catalogue.Checkpoints[name] != nil {
		return nil, fmt.Errorf("%s is the name of a checkpoint: choose another for the snapshot", name)
	}
	release, err := c.named.lock(ctx, "names")
	if err != nil {
		return nil, err
	}
	defer release()
	if taken, err := c.named.read(name); taken != nil || err != nil {
		return nil, fmt.Errorf("there is a snapshot %s already: choose another name, or run `journey snapshot-rm %s` first", name, name)
	}
	r := &record{id: name, Name: name, Source: fromSteps, Platform: w.Hello.OS + "/" + w.Hello.Arch, Vars: maps.Clone(vars)}
	if from != nil {
		r.Source = cmp.Or(from.Source, r.Source)
	}
	built, err := c.save(ctx, w, c.named, r, saveRequest{Uncached: true})
	if err != nil {
		return nil, fmt.Errorf("saving snapshot %s: %w", name, err)
	}
	return built, nil
}

// Named gives a named snapshot, verified.
func (c *Cache) Named(name string) (*Built, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	built, err := c.take(context.Background(), c.named, name)
	if err != nil {
		return nil, fmt.Errorf("snapshot %s cannot be used: %w", name, err)
	}
	if built == nil {
		return nil, c.unknown(name)
	}
	return built, nil
}

func (c *Cache) unknown(name string) error {
	var names []string
	all, err := c.Snapshots()
	for _, s := range all {
		if s.Name != name {
			names = append(names, s.Name)
		}
	}
	return errors.Join(fmt.Errorf("there is no snapshot %q%s: `journey list` shows them", name, suggest.Hint(name, names)), err)
}

// Snapshot is one that the store has.
type Snapshot struct {
	Name     string    `json:"name"`
	Kind     string    `json:"kind"` // checkpoint or named
	Key      string    `json:"key,omitempty"`
	Digest   string    `json:"digest"`
	Platform string    `json:"platform"`
	Source   string    `json:"source"`
	Files    int       `json:"files"`
	Bytes    int64     `json:"bytes"` // of its files, not compressed
	Created  time.Time `json:"created"`
	Used     time.Time `json:"used"`
	Problem  string    `json:"problem,omitempty"` // why it cannot be read
}

func (c *Cache) describe(s shelf, r *record) Snapshot {
	info, err := s.Stat(r.Digest)
	snapshot := Snapshot{
		Name: cmp.Or(r.Name, r.id), Kind: "checkpoint", Key: r.Key, Digest: r.Digest, Platform: r.Platform, Source: r.Source,
		Files: info.Files, Bytes: info.Bytes, Created: r.Created, Used: r.used,
	}
	if s == c.named {
		snapshot.Kind = "named"
	}
	if err := cmp.Or(r.err, err); err != nil {
		snapshot.Problem = err.Error()
	}
	return snapshot
}

// Snapshots lists the named snapshots and then the checkpoints', by name.
func (c *Cache) Snapshots() ([]Snapshot, error) {
	all := []Snapshot{}
	for _, s := range []shelf{c.named, c.local} {
		records, err := s.list()
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(records, func(a, b *record) int { return cmp.Compare(a.Name, b.Name) })
		for _, r := range records {
			all = append(all, c.describe(s, r))
		}
	}
	return all, nil
}

// Remove removes a named snapshot, or else every snapshot of a checkpoint and of its
// descendants, so that they are built again. A live run keeps what it is using.
func (c *Cache) Remove(name string) error {
	if checkName(name) == nil {
		if r, err := c.named.read(name); r != nil || err != nil {
			c.grew.Store(true)
			return c.named.remove(name)
		}
	} else if c.config.Catalogue.Checkpoints[name] == nil {
		return checkName(name)
	}
	records, err := c.local.list()
	if err != nil {
		return err
	}
	records = slices.DeleteFunc(records, func(r *record) bool { return !slices.Contains(r.Chain, name) })
	if len(records) == 0 {
		return c.unknown(name)
	}
	c.grew.Store(true)
	for _, r := range records {
		err = errors.Join(err, c.local.remove(r.id))
	}
	return err
}
