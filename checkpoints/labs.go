package checkpoints

import (
	"slices"

	"github.com/journey/journey/catalogue"
)

// labSources names the checkpoints that cp's labs are forked from, as its steps write them.
func labSources(cat *catalogue.Catalogue, cp *catalogue.Checkpoint) (names []string) {
	for step := range cat.Walk(cp.Steps, cp.Audit) {
		if lab, ok := step.Kind.(interface{ ForksFrom() string }); ok && lab.ForksFrom() != "" {
			names = append(names, lab.ForksFrom())
		}
	}
	return names
}

// needsItself says whether building a checkpoint would wait for that same build, by way of parents and labs.
func needsItself(cat *catalogue.Catalogue, name string) bool {
	reached := []string{name}
	for i := 0; i < len(reached); i++ {
		cp := cat.Checkpoints[reached[i]]
		for _, next := range append(labSources(cat, cp), cp.ComposedFrom) {
			if next == name {
				return true
			}
			if cat.Checkpoints[next] != nil && !slices.Contains(reached, next) {
				reached = append(reached, next)
			}
		}
	}
	return false
}

// addLabs puts the checkpoints of r's labs into its key. Where only the build knows which one that is, r is not cached.
func (c *Cache) addLabs(r *recipe) error {
	cat := c.config.Catalogue
	for _, name := range labSources(cat, r.checkpoint) {
		if cat.Checkpoints[name] == nil {
			c.notice("%s: the key cannot cover a lab from %q, so this checkpoint is built by every run", r.checkpoint.Path, name)
			r.uncached = true
			continue
		}
		source, err := c.recipe(target{name, r.platform})
		if err != nil {
			return err
		}
		r.inputs["lab from "+name], r.uncached = source.key, r.uncached || source.uncached
	}
	return nil
}
