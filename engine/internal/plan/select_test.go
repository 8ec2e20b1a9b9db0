package plan

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/scope"
)

func newPlanner(t *testing.T) Planner {
	t.Helper()
	journey := func(keys string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(keys + "\nsteps = [{argv = ['x']}]\n")}
	}
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"journey.toml":           {Data: []byte("[cli]\nargv = ['product']\n")},
		"e2e/journeys/add.toml":  journey("tags = ['fast']"),
		"e2e/journeys/pull.toml": journey("tags = ['net', 'fast']"),
		"e2e/journeys/push.toml": journey("tags = ['net']\nmatrix = {n = [1, 2]}"),
	})
	if err != nil {
		t.Fatal(err)
	}
	cat, err := catalogue.Load(catalogue.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	return Planner{Project: scope.NewProject(cat, nil, nil), Driver: "local"}
}

func labelsOf(t *testing.T, p Planner, sel Selection) string {
	t.Helper()
	made, err := p.New(sel)
	if err != nil {
		t.Fatalf("%+v: %v", sel, err)
	}
	var labels []string
	for _, row := range made.Rows {
		labels = append(labels, row.Label())
	}
	return strings.Join(labels, ", ")
}

func TestRowMustPassEveryFilter(t *testing.T) {
	p := newPlanner(t)
	for want, sel := range map[string]Selection{
		"add, pull, push [n=1], push [n=2]": {},
		"add, pull":                         {Names: []string{"pull", "add"}},
		"pull":                              {Journeys: []string{"p*"}, Tags: []string{"fast"}},
		"add, push [n=1], push [n=2]":       {Journeys: []string{"push", "add"}},
		"push [n=2]":                        {Where: "n > 1"},
		"add":                               {Where: `"net" not in tags`},
		"add #1, add #2":                    {Names: []string{"add"}, Repeat: 2},
	} {
		if got := labelsOf(t, p, sel); got != want {
			t.Errorf("%+v: got %q, want %q", sel, got, want)
		}
	}
}

func TestFilterThatPicksNothingIsAnError(t *testing.T) {
	p := newPlanner(t)
	for want, sel := range map[string]Selection{
		"--tag fsat matches nothing":     {Tags: []string{"net", "fsat"}},
		"--checkpoint x matches nothing": {Checkpoints: []string{"x"}},
		`no row has "m"`:                 {Where: "m == nil"},
		"no row matches all":             {Journeys: []string{"add"}, Tags: []string{"net"}},
	} {
		if _, err := p.New(sel); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSelectingArgsPickJustTheirRow(t *testing.T) {
	p := newPlanner(t)
	made, err := p.New(Selection{Names: []string{"push"}})
	if err != nil {
		t.Fatal(err)
	}
	name, flags := made.Rows[1].SelectingArgs()
	if len(flags) != 2 || flags[0] != "--where" {
		t.Fatalf("got the flags %q", flags)
	}
	if got := labelsOf(t, p, Selection{Names: []string{name}, Where: flags[1]}); got != "push [n=2]" {
		t.Errorf("got %q", got)
	}
}
