package checkpoints

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// evidence is what a snapshot depends on beyond its recipe, with the digests that it had then.
// It includes the evidence of the snapshot's parent and labs, so it can be checked without theirs.
type evidence struct {
	// Seen is what traced builds read. A file that they looked for in vain has the empty digest.
	Seen inputs
	// Declared has an entry for each checkpoint whose reads were not all seen.
	Declared map[string]declared
}

// declared is what one checkpoint may have read, going by its files.
type declared struct {
	Why    string // why its build was not traced
	Inputs inputs
}

func newEvidence() *evidence { return &evidence{Seen: inputs{}, Declared: map[string]declared{}} }

// include adds other's entries. It returns the name of one on which the two disagree, or "".
func (e *evidence) include(other *evidence) (conflict string) {
	for name, digest := range other.Seen {
		if own, found := e.Seen[name]; found && own != digest {
			conflict = name
		}
		e.Seen[name] = digest
	}
	maps.Copy(e.Declared, other.Declared)
	return conflict
}

// keyHalf is the length of each half of a snapshot's key. The first is a digest of its recipe and
// evidence, and the second comes from its recipe alone, so that a recipe's snapshots can be listed.
const keyHalf = 32

// snapshotKey returns the key of a snapshot of r that has this evidence.
func (e *evidence) snapshotKey(r *recipe) string {
	parts := inputs{"recipe": r.key, "seen": e.Seen.key()}
	for name, d := range e.Declared {
		parts["declared "+name] = d.Inputs.key()
	}
	return parts.key()[:keyHalf] + r.key[:keyHalf]
}

// changesSince returns what differs now from the evidence, sorted by name. A snapshot is fresh if nothing does.
func (c *Cache) changesSince(e *evidence) []Change {
	if e == nil {
		return nil
	}
	now := inputs{}
	for name := range e.Seen {
		now[name] = c.host.digest(name)
	}
	changes := e.Seen.diff(now)
	for name, d := range e.Declared {
		cp := c.config.Catalogue.Checkpoints[name]
		if cp == nil {
			continue // The recipe has changed too.
		}
		now, err := c.declaredInputs(cp)
		if err != nil {
			now = inputs{fmt.Sprintf("files of %s (%v)", name, err): "unreadable"}
		}
		changes = append(changes, d.Inputs.diff(now)...)
	}
	return sortedChanges(changes)
}

func sortedChanges(changes []Change) []Change {
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a.Input, b.Input) })
	return slices.CompactFunc(changes, func(a, b Change) bool { return a.Input == b.Input })
}

// freshRecord returns the record of a snapshot of r in s that is still fresh, or else nil and one that cannot be read, if any.
func (c *Cache) freshRecord(s store, r *recipe) (fresh, unreadable *record, err error) {
	records, err := s.listEndingIn(r.key[:keyHalf])
	for _, rec := range records {
		if rec.err != nil {
			unreadable = rec
		} else if rec.Evidence != nil && len(c.changesSince(rec.Evidence)) == 0 {
			return rec, nil, nil
		}
	}
	return nil, unreadable, err
}
