package checkpoints

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/host/worker"
)

// A named snapshot is one that a user saves by hand. It cannot be rebuilt, so named
// snapshots have a store of their own and share no pack with a checkpoint.

const namesLock = "names" // held while a new name is checked and taken

// checkName returns an error unless name is fit for a snapshot. It becomes the name of a file.
func checkName(name string) error {
	isForbidden := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}
	badLength := name == "" || len(name) > 100
	badStart := strings.HasPrefix(name, ".") || strings.HasPrefix(name, "-")
	if badLength || badStart || strings.ContainsFunc(name, isForbidden) {
		return fmt.Errorf("%q cannot be the name of a snapshot: use up to 100 letters, digits, dots, dashes and underscores", name)
	}
	return nil
}

// SaveNamed saves w's box under a new name. The snapshot stays until Remove is called.
// from is the snapshot that the box was forked from, or nil.
func (c *Cache) SaveNamed(ctx context.Context, w *worker.Client, name string, from *Built, vars map[string]any) (*Built, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	if c.config.Catalogue.Checkpoints[name] != nil {
		return nil, fmt.Errorf("%s is the name of a checkpoint: choose another for the snapshot", name)
	}
	release, err := c.named.lock(ctx, namesLock)
	if err != nil {
		return nil, err
	}
	defer release()
	// A box is private, and a person may have logged in there by hand.
	if err := os.Chmod(c.named.Dir, 0o700); err != nil {
		return nil, err
	}
	if c.named.has(name) {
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

// Named verifies a named snapshot and returns it.
func (c *Cache) Named(name string) (*Built, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	built, err := c.load(context.Background(), c.named, name)
	if err != nil {
		return nil, fmt.Errorf("snapshot %s cannot be used: %w", name, err)
	}
	if built == nil {
		return nil, c.errUnknownSnapshot(name)
	}
	return built, nil
}

// errUnknownSnapshot returns the error for a name that no snapshot has, with a suggestion if one is close.
func (c *Cache) errUnknownSnapshot(name string) error {
	var names []string
	all, err := c.Snapshots()
	for _, s := range all {
		if s.Name != name {
			names = append(names, s.Name)
		}
	}
	return errors.Join(fmt.Errorf("there is no snapshot %q%s: `journey list` shows them", name, suggest.Hint(name, names)), err)
}

// Remove removes a named snapshot. If name is a checkpoint, it removes every snapshot of that
// checkpoint and of its descendants, so that they are built again. A live run keeps what it is using.
func (c *Cache) Remove(name string) error {
	if err := checkName(name); err != nil {
		if c.config.Catalogue.Checkpoints[name] == nil {
			return err
		}
		return c.removeCheckpoint(name)
	}
	if !c.named.has(name) {
		return c.removeCheckpoint(name)
	}
	c.needsGC.Store(true)
	return c.named.remove(name)
}

func (c *Cache) removeCheckpoint(name string) error {
	records, err := c.local.list()
	if err != nil {
		return err
	}
	records = slices.DeleteFunc(records, func(r *record) bool { return !slices.Contains(r.Chain, name) })
	if len(records) == 0 {
		return c.errUnknownSnapshot(name)
	}
	c.needsGC.Store(true)
	for _, r := range records {
		err = errors.Join(err, c.local.remove(r.id))
	}
	return err
}
