package checkpoints

import (
	"maps"
	"slices"
	"time"
)

// Status is the state of a checkpoint in the cache, with what changed since it was last built.
type Status struct {
	Name    string `json:"name"`
	Key     string `json:"key"`
	Source  string `json:"source"`
	Capture string `json:"capture,omitempty"` // the capture that it names, even if that is absent
	// State is cached, shared (in the --cache folder alone), damaged, missing, or uncached (cache = false).
	State string `json:"state"`
	// Changes are the inputs that differ from those of its previous snapshot, which was built at Since.
	Changes []Change  `json:"changes"`
	Since   time.Time `json:"since,omitzero"`
}

// Change is an input of a cache key that differs between two builds.
type Change struct {
	Input  string `json:"input"`
	Change string `json:"change"` // added, removed or changed
}

// Status returns the status of a checkpoint and of its ancestors, the root first. It builds nothing.
func (c *Cache) Status(name, platform string) ([]Status, error) {
	last, err := c.recipe(target{name, platform})
	if err != nil {
		return nil, err
	}
	records, err := c.local.list()
	if err != nil {
		return nil, err
	}
	var chain []Status
	for _, r := range last.chain() {
		s := Status{Name: r.name, Key: r.key, Source: r.source, Capture: r.checkpoint.Capture, State: c.state(r), Changes: []Change{}}
		if previous := r.previousRecord(records); previous != nil {
			s.Changes = previous.Inputs.diff(r.inputs)
			s.Since = previous.Created
		}
		chain = append(chain, s)
	}
	return chain, nil
}

// state returns the value for Status.State.
func (c *Cache) state(r *recipe) string {
	if r.uncached {
		return "uncached"
	}
	found, err := c.local.read(r.key)
	if found != nil {
		_, err = c.local.Verify(found.Digest)
		if err == nil {
			return "cached"
		}
	}
	if c.shared != nil {
		if found, _ := c.shared.read(r.key); found != nil {
			return "shared"
		}
	}
	if err != nil {
		return "damaged"
	}
	return "missing"
}

// previousRecord returns the most recently used record of r's checkpoint under another key, or nil.
// It falls back on a record for another platform only if r is not built, to explain why.
func (r *recipe) previousRecord(records []*record) *record {
	var otherPlatform *record
	isBuilt := false
	for _, old := range records {
		if old.Name != r.name {
			continue
		}
		switch {
		case old.Key == r.key:
			isBuilt = true
		case old.Platform == r.platform:
			return old
		case otherPlatform == nil:
			otherPlatform = old
		}
	}
	if isBuilt {
		return nil
	}
	return otherPlatform
}

// diff returns what changed from in to now, sorted by name.
func (in inputs) diff(now inputs) (changes []Change) {
	both := maps.Clone(now)
	maps.Copy(both, in)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		switch {
		case in[name] == "":
			changes = append(changes, Change{name, "added"})
		case now[name] == "":
			changes = append(changes, Change{name, "removed"})
		case in[name] != now[name]:
			changes = append(changes, Change{name, "changed"})
		}
	}
	return changes
}
