package reads

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/catalogue"
)

func copyStep(from string) string {
	return "[[steps]]\ntype = 'copy'\nto = '.'\nfrom = '" + from + "'\n"
}

// load loads a project whose only journey and only checkpoint both have the given steps.
func load(t *testing.T, steps string) *catalogue.Catalogue {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"journey.toml":           "[vars]\nflavour = 'plain'\n",
		"e2e/journeys/j.toml":    steps,
		"e2e/checkpoints/c.toml": steps,
		"e2e/flows/install.toml": "params = ['file']\n" + copyStep("templates/{file}"),
		"e2e/templates/plain":    "",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	cat, err := catalogue.Load(catalogue.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	return cat
}

// inCatalogue returns the dependencies' paths under the catalogue, without the journey's own file.
func inCatalogue(cat *catalogue.Catalogue, found []Dependency) string {
	var names []string
	for _, d := range found {
		name, inside := strings.CutPrefix(d.Path, cat.Dir+"/")
		if inside && name != "journeys/j.toml" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

func TestStepsDependOnTheFilesThatTheyMayRead(t *testing.T) {
	const (
		saves = "[[steps]]\ntype = 'shell'\nrun = 'true'\nsave = { late = 'stdout' }\n"
		calls = "[[steps]]\ntype = 'flow'\nname = 'install'\n"
	)
	for name, c := range map[string]struct{ steps, row, checkpoint string }{
		"a variable":        {copyStep("templates/{flavour}"), "templates/plain", "templates/plain"},
		"a saved value":     {saves + copyStep("templates/x-{late}"), "templates", "templates"},
		"a file in the box": {copyStep("{home}/a"), "", ""},
		"a false condition": {copyStep("templates/plain") + "if = 'flavour != \"plain\"'\n", "", "templates/plain"},
		"an open condition": {saves + copyStep("templates/plain") + "if = 'late == \"a\"'\n", "templates/plain", "templates/plain"},
		"a script's path":   {"[[steps]]\ntype = 'shell'\nrun = 'cat {catalogue}/data/a; cat {catalogue}/more/*.txt'\n", "data/a more", "data/a more"},
		"a script's output": {"[[steps]]\ntype = 'shell'\nrun = 'date >> {catalogue}/log'\n", "", ""},
		"two calls of a flow": {
			calls + "with = { file = 'a' }\n" + calls + "with = { file = '{flavour}' }\n",
			"flows/install.toml templates/a templates/plain", "templates/a templates/plain",
		},
	} {
		t.Run(name, func(t *testing.T) {
			cat := load(t, c.steps)
			row := Row{Journey: cat.Journeys[0], Variables: ProjectVariables(cat)}
			if got := inCatalogue(cat, OfRow(cat, row)); got != c.row {
				t.Errorf("the row depends on %q, want %q", got, c.row)
			}
			own := OfCheckpoint(cat, cat.Checkpoints["c"], ProjectVariables(cat))
			if got := inCatalogue(cat, slices.Concat(own.Named, own.Mentioned)); got != c.checkpoint {
				t.Errorf("the checkpoint depends on %q, want %q", got, c.checkpoint)
			}
		})
	}
}

func TestAChangeAffectsADependencyAboveOrBelowIt(t *testing.T) {
	for _, c := range []struct {
		glob, changed string
		want          bool
	}{
		{"", "/repo/src", true},
		{"", "/repo/src/a/b.go", true},
		{"", "/repo/src2", false},
		{"*.go", "/repo", true},
		{"*.go", "/repo/src/a.go", true},
		{"*.go", "/repo/src/a.md", false},
		{"cmd*", "/repo/src/cmd1/a.md", true},
	} {
		if got := (Dependency{Path: "/repo/src", Glob: c.glob}).AffectedBy(c.changed); got != c.want {
			t.Errorf("glob %q, change to %s: got %v", c.glob, c.changed, got)
		}
	}
}
