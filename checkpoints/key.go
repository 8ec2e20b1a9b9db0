package checkpoints

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/journey/journey/captures"
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/lang/values"
	"github.com/journey/journey/snapshots"
	"github.com/journey/journey/steps"
)

// inputs maps each thing that a checkpoint's build can see to a digest of it. The names are
// those that `journey explain` shows. No name or digest depends on where the repository is.
type inputs map[string]string

func (in inputs) add(name, content string) { in[name] = digestOf(content) }

// key returns the cache key, which is a digest of all the inputs.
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

// recipe is all that is known of a target's build before it runs, with a key that covers that.
type recipe struct {
	target
	checkpoint *catalogue.Checkpoint
	parent     *recipe           // nil for a checkpoint that starts from an empty box
	capture    *captures.Capture // nil if the checkpoint has no capture, or it is absent
	files      inputs            // the part of inputs that is files on the host
	inputs     inputs
	key        string
	source     string // fromArtifact or fromSteps
	uncached   bool   // it, an ancestor or the checkpoint of a lab has cache = false
}

// lockName returns the name of the lock that is held while the target is built.
func (r *recipe) lockName() string { return "build-" + digestOf(r.name + "\x00" + r.platform)[:16] }

// Where a checkpoint's state comes from: a capture, or its own steps.
const (
	fromArtifact = "artifact"
	fromSteps    = "synthetic"
)

// recipe returns a target's recipe. It reads the inputs only once in a run.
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

func (c *Cache) readRecipe(t target) (*recipe, error) {
	cat := c.config.Catalogue
	cp := cat.Checkpoints[t.name]
	if cp == nil {
		hint := suggest.Hint(t.name, slices.Sorted(maps.Keys(cat.Checkpoints)))
		return nil, fmt.Errorf("the catalogue has no checkpoint %q%s", t.name, hint)
	}
	if needsItself(cat, t.name) {
		return nil, fmt.Errorf("%s: checkpoint %s is needed for its own build, by way of a lab's from: fork that lab from another", cp.Path, t.name)
	}
	may := c.analyse(cp)
	files, err := c.hashFiles(cp, may)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cp.Path, err)
	}
	r := &recipe{
		target:     t,
		checkpoint: cp,
		files:      files,
		inputs:     maps.Clone(files),
		source:     fromSteps,
		uncached:   cp.Cache != nil && !*cp.Cache,
	}
	for _, path := range may.Unknowable {
		c.notice("%s: the key cannot cover %s, which holds a saved value, so this checkpoint is built by every run", cp.Path, path)
		r.uncached = true
	}
	c.addSettings(r)
	if err := c.addParent(r); err != nil {
		return nil, err
	}
	if err := c.addLabs(r); err != nil {
		return nil, err
	}
	if err := c.addCapture(r); err != nil {
		return nil, err
	}
	r.key = r.inputs.key()
	return r, nil
}

// addParent adds the key of the checkpoint that r is composed from, if there is one.
func (c *Cache) addParent(r *recipe) error {
	name := r.checkpoint.ComposedFrom
	if name == "" {
		return nil
	}
	parent, err := c.recipe(target{name, r.platform})
	if err != nil {
		return err
	}
	r.parent = parent
	r.inputs["parent "+name] = parent.key
	r.source = parent.source
	r.uncached = r.uncached || parent.uncached
	return nil
}

// addSettings adds the inputs that come from the catalogue's files and from the run's settings.
func (c *Cache) addSettings(r *recipe) {
	cat, cp, in := c.config.Catalogue, r.checkpoint, r.inputs
	in.add("format version", strconv.Itoa(snapshots.Version)+" "+strconv.Itoa(recordVersion))
	in.add("platform", r.platform)
	in.add("dialect", cat.Project.Dialect)
	in.add("definition", r.name+"\x00"+string(cp.Definition))
	if staged := c.config.Staged; staged != nil && usesCLI(cp) {
		portable := strings.NewReplacer(staged.Stage, "{stage}", cat.Root, "{repo_root}")
		in.add("product argv", portable.Replace(strings.Join(staged.Argv, "\x00")))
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
		caller, ok := step.Kind.(steps.FlowCaller)
		if !ok {
			continue
		}
		name, _ := caller.Calls()
		if flow := cat.Flows[name]; flow != nil {
			in.add("flow "+name, string(flow.Definition))
		}
	}
}

// addCapture adds the digest of the checkpoint's capture, if it names one and that is present.
func (c *Cache) addCapture(r *recipe) error {
	name := r.checkpoint.Capture
	if name == "" {
		return nil
	}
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
	if capture == nil {
		r.source = fromSteps
		return nil
	}
	r.capture = capture
	r.source = fromArtifact
	r.inputs["capture "+name] = capture.Digest
	return nil
}

// chain returns the recipes of r's ancestors, the root first, and then r.
func (r *recipe) chain() []*recipe {
	if r == nil {
		return nil
	}
	return append(r.parent.chain(), r)
}
