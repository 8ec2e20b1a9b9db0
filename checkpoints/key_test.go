package checkpoints

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/catalogue"
)

// files are the texts of a project's files, by path.
type files map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// loadProject writes a project into a new folder and loads it. A later set of files overrides an earlier one.
func loadProject(t *testing.T, sets ...files) *catalogue.Catalogue {
	t.Helper()
	all := files{"journey.toml": ""}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	dir := filepath.Join(t.TempDir(), "my project")
	for name, text := range all {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
		must(t, os.Chmod(path, 0o644))
	}
	cat, err := catalogue.Load(catalogue.Options{Dir: dir})
	must(t, err)
	return cat
}

func recipeOf(t *testing.T, config Config, name, platform string) *recipe {
	t.Helper()
	config.Dir = t.TempDir()
	cache, err := Open(config)
	must(t, err)
	r, err := cache.recipe(target{name, platform})
	must(t, err)
	must(t, cache.Close())
	return r
}

const (
	keySettings = "[env]\nMODE = 'a'\n[vars]\nflavour = 'plain'\n"
	runStep     = "[[steps]]\ntype = 'shell'\nrun = 'true'\n"
	copyFlow    = "params = ['file']\n[[steps]]\ntype = 'copy'\nfrom = 'templates/{file}'\nto = '.'\n"
	childText   = `composed_from = 'parent'
inputs = ['schema/*.sql']
[[steps]]
type = 'copy'
from = 'templates/{flavour}'
to = '.'
[[steps]]
type = 'flow'
name = 'install'
with = { file = 'tool.txt' }
`
)

// keyProject has a checkpoint "child" with an input of each kind.
func keyProject() files {
	return files{
		"journey.toml":                keySettings,
		"e2e/checkpoints/parent.toml": "uses_cli = false\n" + runStep,
		"e2e/checkpoints/child.toml":  childText,
		"e2e/flows/install.toml":      copyFlow,
		"e2e/templates/plain/a.txt":   "a",
		"e2e/templates/tool.txt":      "tool",
		"schema/1.sql":                "one",
	}
}

func TestAKeyChangesWithWhatTheBuildCanSeeAndWithNothingElse(t *testing.T) {
	chmod := func(mode os.FileMode) func(*testing.T, *Config) {
		return func(t *testing.T, c *Config) {
			must(t, os.Chmod(filepath.Join(c.Catalogue.Root, "schema/1.sql"), mode))
		}
	}
	before := recipeOf(t, Config{Catalogue: loadProject(t, keyProject())}, "child", "linux/amd64")
	for name, c := range map[string]struct {
		edits  files
		adjust func(*testing.T, *Config)
		want   []string // the inputs that differ
	}{
		"another folder":             {},
		"a file that is not read":    {edits: files{"e2e/templates/other/a.txt": "b", "schema/notes.md": "b"}},
		"another checkpoint":         {edits: files{"e2e/checkpoints/other.toml": runStep}},
		"a flow that is not called":  {edits: files{"e2e/flows/other.toml": runStep}},
		"a write bit":                {adjust: chmod(0o666), want: []string{"file schema/1.sql"}},
		"an executable bit":          {adjust: chmod(0o755), want: []string{"file schema/1.sql"}},
		"an input":                   {edits: files{"schema/1.sql": "uno"}, want: []string{"file schema/1.sql"}},
		"a new match of an input":    {edits: files{"schema/2.sql": "two"}, want: []string{"file schema/2.sql"}},
		"a file named by a variable": {edits: files{"e2e/templates/plain/a.txt": "b"}, want: []string{"file e2e/templates/plain/a.txt"}},
		"a file that a flow copies":  {edits: files{"e2e/templates/tool.txt": "b"}, want: []string{"file e2e/templates/tool.txt"}},
		"its steps":                  {edits: files{"e2e/checkpoints/child.toml": childText + runStep}, want: []string{"definition"}},
		"its flow":                   {edits: files{"e2e/flows/install.toml": copyFlow + runStep}, want: []string{"flow install"}},
		"its parent":                 {edits: files{"e2e/checkpoints/parent.toml": runStep + runStep}, want: []string{"parent parent"}},
		"a variable":                 {edits: files{"journey.toml": keySettings + "n = 1\n"}, want: []string{"parent parent", "vars n"}},
		"the environment": {
			edits: files{"journey.toml": strings.Replace(keySettings, "'a'", "'b'", 1)},
			want:  []string{"env MODE", "parent parent"},
		},
		"a variable of the host": {
			adjust: func(_ *testing.T, c *Config) { c.PassEnv = map[string]string{"LANG": "C"} },
			want:   []string{"parent parent", "pass_env LANG"},
		},
		"the product, which counts only once a build has used it": {
			adjust: func(_ *testing.T, c *Config) { c.Product = "rebuilt" },
		},
	} {
		t.Run(name, func(t *testing.T) {
			config := Config{Catalogue: loadProject(t, keyProject(), c.edits)}
			if c.adjust != nil {
				c.adjust(t, &config)
			}
			after := recipeOf(t, config, "child", "linux/amd64")
			var got []string
			for _, change := range before.inputs.diff(after.inputs) {
				got = append(got, change.Input)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("the inputs that differ are %q, want %q", got, c.want)
			}
			if changed := after.key != before.key; changed != (len(c.want) > 0) {
				t.Errorf("the key changed: %v", changed)
			}
		})
	}
}

func TestEachPlatformHasItsOwnKey(t *testing.T) {
	config := Config{Catalogue: loadProject(t, keyProject())}
	if recipeOf(t, config, "child", "linux/amd64").key == recipeOf(t, config, "child", "linux/arm64").key {
		t.Error("the keys are equal")
	}
}

// A different key for the same project would make every user's cache miss after an upgrade.
func TestTheKeyIsThatOfEarlierReleases(t *testing.T) {
	const want = "dbfb22d91044fcb86be22b5e39227980e35e4903fa5214893fd23883dc75dd83"
	if got := recipeOf(t, Config{Catalogue: loadProject(t, keyProject())}, "child", "linux/amd64").key; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAChildOfAnUncachedCheckpointIsUncached(t *testing.T) {
	for parent, want := range map[string]bool{runStep: false, "cache = false\n" + runStep: true} {
		cat := loadProject(t, keyProject(), files{"e2e/checkpoints/parent.toml": parent})
		if got := recipeOf(t, Config{Catalogue: cat}, "child", "linux/amd64").uncached; got != want {
			t.Errorf("with the parent %q: uncached is %v", parent, got)
		}
	}
}
