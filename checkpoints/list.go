package checkpoints

import (
	"cmp"
	"slices"
	"time"
)

// Snapshot describes a stored snapshot.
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

// Snapshots returns the named snapshots and then those of checkpoints, each sorted by name.
func (c *Cache) Snapshots() ([]Snapshot, error) {
	all := []Snapshot{}
	for _, s := range []store{c.named, c.local} {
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

// describe returns the description of a record in the store s, which may be unreadable.
func (c *Cache) describe(s store, r *record) Snapshot {
	info, statErr := s.Stat(r.Digest)
	snapshot := Snapshot{
		Name:     cmp.Or(r.Name, r.id),
		Kind:     "checkpoint",
		Key:      r.Key,
		Digest:   r.Digest,
		Platform: r.Platform,
		Source:   r.Source,
		Files:    info.Files,
		Bytes:    info.Bytes,
		Created:  r.Created,
		Used:     r.used,
	}
	if s == c.named {
		snapshot.Kind = "named"
	}
	if err := cmp.Or(r.err, statErr); err != nil {
		snapshot.Problem = err.Error()
	}
	return snapshot
}
