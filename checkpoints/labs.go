package checkpoints

import (
	"slices"

	"github.com/journey/journey/catalogue"
)

// labCheckpoints returns the checkpoints that cp's steps fork labs from. A name may still hold placeholders.
func labCheckpoints(cat *catalogue.Catalogue, cp *catalogue.Checkpoint) (names []string) {
	for step := range cat.Walk(cp.Steps, cp.Audit) {
		lab, ok := step.Kind.(interface{ ForksFrom() string })
		if ok && lab.ForksFrom() != "" {
			names = append(names, lab.ForksFrom())
		}
	}
	return names
}

func isLab(step *catalogue.Step) bool {
	_, ok := step.Kind.(interface{ ForksFrom() string })
	return ok
}

// needsItself reports whether building a checkpoint would wait for that same build, through parents and labs.
func needsItself(cat *catalogue.Catalogue, name string) bool {
	reached := []string{name}
	for i := 0; i < len(reached); i++ {
		cp := cat.Checkpoints[reached[i]]
		for _, next := range append(labCheckpoints(cat, cp), cp.ComposedFrom) {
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

// addLabs adds the keys of the checkpoints that r's labs are forked from. If a name has a
// placeholder, only the build knows which checkpoint is meant, so r cannot be cached.
func (c *Cache) addLabs(r *recipe) error {
	cat := c.config.Catalogue
	for _, name := range labCheckpoints(cat, r.checkpoint) {
		if cat.Checkpoints[name] == nil {
			c.notice("%s: the key cannot cover a lab from %q, so this checkpoint is built by every run", r.checkpoint.Path, name)
			r.uncached = true
			continue
		}
		source, err := c.recipe(target{name, r.platform})
		if err != nil {
			return err
		}
		r.inputs["lab from "+name] = source.key
		r.uncached = r.uncached || source.uncached
	}
	return nil
}
