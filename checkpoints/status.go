package checkpoints

import (
	"maps"
	"slices"
	"time"
)

// Status is how one checkpoint of a chain stands in the store.
type Status struct {
	Name    string `json:"name"`
	Key     string `json:"key"`
	Source  string `json:"source"`
	Capture string `json:"capture,omitempty"` // its own, there or not
	// State is cached, shared (in the --cache folder alone), damaged, missing, or uncached (cache = false).
	State string `json:"state"`
	// Changes are the inputs that differ from those of its snapshot before, which was built at Since.
	Changes []Change  `json:"changes"`
	Since   time.Time `json:"since,omitzero"`
}

// Change is one input of a key that differs.
type Change struct {
	Input  string `json:"input"`
	Change string `json:"change"` // added, removed or changed
}

// Status tells of a checkpoint and its ancestors, the root first. It builds nothing.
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
		if before := r.before(records); before != nil {
			s.Changes, s.Since = before.Inputs.changesTo(r.inputs), before.Created
		}
		chain = append(chain, s)
	}
	return chain, nil
}

func (c *Cache) state(r *recipe) string {
	if r.uncached {
		return "uncached"
	}
	found, err := c.local.read(r.key)
	if found != nil {
		if _, err = c.local.Verify(found.Digest); err == nil {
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

// before gives the last used snapshot of r's checkpoint under another key. One of another
// platform counts only to say why r has none.
func (r *recipe) before(records []*record) (other *record) {
	built := false
	for _, old := range records {
		switch {
		case old.Name != r.name:
		case old.Key == r.key:
			built = true
		case old.Platform == r.platform:
			return old
		case other == nil:
			other = old
		}
	}
	if built {
		return nil
	}
	return other
}

func (in inputs) changesTo(now inputs) (changes []Change) {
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
