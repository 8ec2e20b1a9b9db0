package checkpoints

import (
	"cmp"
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
	// Rule says how its freshness is judged: traced, by what its build read, or declared, by what
	// its files say. It is empty if State is uncached. RuleReason says why it is not traced.
	Rule       string `json:"rule,omitempty"`
	RuleReason string `json:"rule_reason,omitempty"`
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
		s := Status{Name: r.name, Key: r.key, Source: r.source, Capture: r.checkpoint.Capture, Changes: []Change{}}
		var fresh *record
		s.State, fresh = c.state(r)
		if fresh != nil {
			s.Key = fresh.Key
		}
		previous := r.previousRecord(records, fresh)
		s.Rule, s.RuleReason = c.rule(r, cmp.Or(fresh, previous))
		if previous != nil {
			s.Changes = append(s.Changes, previous.Inputs.diff(r.inputs)...)
			s.Changes = sortedChanges(append(s.Changes, c.changesSince(previous.Evidence)...))
			s.Since = previous.Created
		}
		chain = append(chain, s)
	}
	return chain, nil
}

// state returns the value for Status.State, and the record of r's fresh snapshot if there is one.
func (c *Cache) state(r *recipe) (string, *record) {
	if r.uncached {
		return "uncached", nil
	}
	found, unreadable, err := c.freshRecord(c.local, r)
	if found != nil {
		_, err = c.local.Verify(found.Digest)
		if err == nil {
			return "cached", found
		}
	}
	if c.shared != nil {
		if found, _, _ := c.freshRecord(*c.shared, r); found != nil {
			return "shared", found
		}
	}
	if err != nil || unreadable != nil {
		return "damaged", found
	}
	return "missing", nil
}

// rule returns the values for Status.Rule and Status.RuleReason. last is the checkpoint's
// latest record, or nil. If it has the same recipe, the next build will go the same way.
func (c *Cache) rule(r *recipe, last *record) (rule, reason string) {
	switch {
	case r.uncached:
		return "", ""
	case last != nil && last.Evidence != nil && maps.Equal(last.Inputs, r.inputs):
		reason = last.Evidence.Declared[r.name].Why
	default:
		reason = cmp.Or(whyNeverTraced(r.checkpoint), whyPartlyTraced(c.config.Catalogue, r.checkpoint))
	}
	if reason != "" {
		return "declared", reason
	}
	return "traced", ""
}

// previousRecord returns the most recently used record of r's checkpoint other than fresh, or nil.
// It falls back on a record for another platform only if r is not built, to explain why.
func (r *recipe) previousRecord(records []*record, fresh *record) *record {
	var otherPlatform *record
	for _, old := range records {
		switch {
		case old.Name != r.name, fresh != nil && old.Key == fresh.Key:
		case old.Platform == r.platform:
			return old
		case otherPlatform == nil && fresh == nil:
			otherPlatform = old
		}
	}
	return otherPlatform
}

// diff returns what changed from in to now, sorted by name.
func (in inputs) diff(now inputs) (changes []Change) {
	both := maps.Clone(now)
	maps.Copy(both, in)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		switch {
		case in[name] == now[name]:
		case in[name] == "":
			changes = append(changes, Change{name, "added"})
		case now[name] == "":
			changes = append(changes, Change{name, "removed"})
		default:
			changes = append(changes, Change{name, "changed"})
		}
	}
	return changes
}
