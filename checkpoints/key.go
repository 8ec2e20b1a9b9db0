package checkpoints

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/journey/journey/captures"
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/lang/values"
	"github.com/journey/journey/snapshots"
	"github.com/journey/journey/steps"
)

// inputs are all that a checkpoint can see: a digest by the name that explain shows.
// No name or digest depends on where the repository is.
type inputs map[string]string

func (in inputs) add(name, content string) { in[name] = digestOf(content) }

func (in inputs) key() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(in)) {
		fmt.Fprintf(hash, "%q %s\n", name, in[name])
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func digestOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// target is a checkpoint on one platform.
type target struct{ name, platform string }

// recipe is how a target would be built now.
type recipe struct {
	target
	checkpoint *catalogue.Checkpoint
	parent     *recipe
	capture    *captures.Capture // nil where it has none, or it is absent
	files      inputs
	inputs     inputs
	key        string
	source     string
	uncached   bool // it, an ancestor or the checkpoint of a lab has cache = false
}

// The sources of a checkpoint's state.
const (
	fromArtifact = "artifact"
	fromSteps    = "synthetic"
)

// recipe reads a target's inputs, once a run.
func (c *Cache) recipe(t target) (*recipe, error) {
	c.mu.Lock()
	read := c.recipes[t]
	if read == nil {
		read = sync.OnceValues(func() (*recipe, error) { return c.readRecipe(t) })
		c.recipes[t] = read
	}
	c.mu.Unlock()
	return read()
}

func (c *Cache) readRecipe(t target) (r *recipe, err error) {
	cat := c.config.Catalogue
	cp := cat.Checkpoints[t.name]
	if cp == nil {
		return nil, fmt.Errorf("the catalogue has no checkpoint %q%s", t.name, suggest.Hint(t.name, slices.Sorted(maps.Keys(cat.Checkpoints))))
	}
	if needsItself(cat, t.name) {
		return nil, fmt.Errorf("%s: checkpoint %s is needed for its own build, by way of a lab's from: fork that lab from another", cp.Path, t.name)
	}
	r = &recipe{target: t, checkpoint: cp, source: fromSteps, uncached: cp.Cache != nil && !*cp.Cache}
	if r.files, err = c.hashFiles(cp); err != nil {
		return nil, fmt.Errorf("%s: %w", cp.Path, err)
	}
	r.inputs = maps.Clone(r.files)
	c.addSettings(r)
	if cp.ComposedFrom != "" {
		if r.parent, err = c.recipe(target{cp.ComposedFrom, t.platform}); err != nil {
			return nil, err
		}
		r.inputs["parent "+cp.ComposedFrom] = r.parent.key
		r.source, r.uncached = r.parent.source, r.uncached || r.parent.uncached
	}
	if err := c.addLabs(r); err != nil {
		return nil, err
	}
	if cp.Capture != "" {
		if err := c.addCapture(r); err != nil {
			return nil, err
		}
	}
	r.key = r.inputs.key()
	return r, nil
}

func (c *Cache) addSettings(r *recipe) {
	cat, cp, in := c.config.Catalogue, r.checkpoint, r.inputs
	in.add("format version", strconv.Itoa(snapshots.Version)+" "+strconv.Itoa(recordVersion))
	in.add("platform", r.platform)
	in.add("dialect", cat.Project.Dialect)
	in.add("definition", r.name+"\x00"+string(cp.Definition))
	if cp.UsesCLI == nil || *cp.UsesCLI {
		in.add("product", c.config.Product)
	}
	for name, value := range cat.Project.Env {
		in.add("env "+name, value)
	}
	for name, value := range cat.Project.Vars {
		in.add("vars "+name, fmt.Sprintf("%T %s", value, values.JSON(value)))
	}
	for name, value := range c.config.PassEnv {
		in.add("pass_env "+name, value)
	}
	for step := range cat.Walk(cp.Steps, cp.Audit) {
		if caller, ok := step.Kind.(steps.FlowCaller); ok {
			if name, _ := caller.Calls(); cat.Flows[name] != nil {
				in.add("flow "+name, string(cat.Flows[name].Definition))
			}
		}
	}
}

func (c *Cache) addCapture(r *recipe) error {
	name := r.checkpoint.Capture
	capture, notice, err := captures.Inspect(filepath.Join(c.config.Catalogue.Dir, "captures", name))
	if err != nil {
		return err
	}
	if notice != "" {
		c.notice("%s", notice)
	}
	if capture == nil && c.config.RequireCaptures {
		return fmt.Errorf("checkpoint %s needs the capture %q, which is absent, and --require-captures refuses its synthetic steps: record it with `journey capture-refresh`", r.name, name)
	}
	if r.capture, r.source = capture, fromSteps; capture != nil {
		r.source, r.inputs["capture "+name] = fromArtifact, capture.Digest
	}
	return nil
}

// chain gives the recipes from the root to r.
func (r *recipe) chain() []*recipe {
	if r == nil {
		return nil
	}
	return append(r.parent.chain(), r)
}
