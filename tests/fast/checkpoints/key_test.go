package checkpoints_test

import (
	"os"
	"strings"
	"testing"

	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/testkit"
)

func TestAKeyCoversAllThatACheckpointSeesAndNothingElse(t *testing.T) {
	t.Parallel()
	const project, a, b = "journey.toml", "e2e/checkpoints/a.toml", "e2e/checkpoints/b.toml"
	p := testkit.New(t, testkit.Files{
		project: "pass_env = [\"LET_*\"]\n[cli]\nargv = [\"{repo_root}/tool\"]\n[env]\nE = \"e1\"\n[vars]\nv = \"v1\"\n",
		"tool":  "#!/bin/sh\necho t1\n",
		a:       "description = \"d1\"\nuses_cli = false\n" + counted("a") + shell("echo a1"),
		b: "composed_from = \"a\"\ninputs = [\"data/*.csv\"]\n" + counted("b") + shell("{repo_root}/tool") +
			"[[steps]]\ntype = \"flow\"\nname = \"f\"\nwith = { template = \"used\" }\n",
		"e2e/flows/f.toml":         "params = [\"template\"]\n[[steps]]\ntype = \"copy\"\nfrom = \"templates/{template}\"\n" + shell("echo f1"),
		"e2e/templates/used/x":     "x1",
		"e2e/templates/not-used/x": "x1",
		"data/in.csv":              "c1",
		"data/not.txt":             "n1",
		"e2e/journeys/j.toml":      "seed = \"b\"\n" + shell("cmp x {catalogue}/templates/used/x # j1"),
	})
	p.Env = []string{"LET_IN=1"}
	if p.Run("j", "--json").Want(0).Row("j").CheckpointCacheHit {
		t.Error("the first run was a hit")
	}
	wantBuilds(t, p, "a b")

	edit(t, p, a, "description = \"d1\"\nuses_cli = false", "# a comment\r\n\r\nuses_cli=false\r\ndescription = 'd2'")
	edit(t, p, "e2e/flows/f.toml", "params", "# a comment\nparams")
	edit(t, p, "e2e/journeys/j.toml", "j1", "j2")
	p.Write(testkit.Files{"e2e/templates/not-used/x": "x2", "data/not.txt": "n2", "data/in.csv": "c1"})
	p.Env = append(p.Env, "KEPT_OUT=1")
	if !p.Run("j", "--json", "--var", "v=other").Want(0).Row("j").CheckpointCacheHit {
		t.Error("the second run was not a hit")
	}
	wantBuilds(t, p, "")

	for _, c := range []struct {
		change       func()
		builds, told string
	}{
		{func() { edit(t, p, a, "a1", "a2") }, "a b", "a: changed definition, b: changed parent a"},
		{func() { edit(t, p, "tool", "t1", "t2") }, "b", "b: changed file tool, b: changed product"},
		{func() { edit(t, p, "e2e/flows/f.toml", "f1", "f2") }, "b", "b: changed flow f"},
		{func() { edit(t, p, "e2e/templates/used/x", "x1", "x2") }, "b", "b: changed file e2e/templates/used/x"},
		{func() { must(t, os.Chmod(p.Dir+"/e2e/templates/used/x", 0o755)) }, "b", "b: changed file e2e/templates/used/x"},
		{func() { must(t, os.Rename(p.Dir+"/data/in.csv", p.Dir+"/data/new.csv")) }, "b", "b: removed file data/in.csv, b: added file data/new.csv"},
		{func() { edit(t, p, project, "e1", "e2") }, "a b", "a: changed env E, b: changed env E, b: changed parent a"},
		{func() { edit(t, p, project, "v1", "v2") }, "a b", "a: changed vars v, b: changed parent a, b: changed vars v"},
		{func() { p.Env = []string{"LET_IN=2"} }, "a b", "a: changed pass_env LET_IN, b: changed parent a, b: changed pass_env LET_IN"},
	} {
		c.change()
		var e engine.Explanation
		p.Run("explain", "j", "--json").Want(0).JSON(&e)
		var told []string
		for _, s := range e.Checkpoints {
			for _, change := range s.Changes {
				if s.State == "missing" {
					told = append(told, s.Name+": "+change.Change+" "+change.Input)
				}
			}
		}
		if got := strings.Join(told, ", "); got != c.told {
			t.Errorf("explain told %q, want %q", got, c.told)
		}
		p.Run("j").Want(0)
		wantBuilds(t, p, c.builds, c.told)
	}
	if records := stored(t, p, "records/*"); len(records) != 6 {
		t.Errorf("runs left %d snapshots, want three of each checkpoint", len(records))
	}
	p.WantNothingLeft()
}

func TestACheckpointWhoseFilesChangeDuringItsBuildIsNotKept(t *testing.T) {
	t.Parallel()
	files := twoLinks()
	files["in"], files["e2e/checkpoints/a.toml"] = "1", `inputs = ["in"]`+shell("echo 2 >{repo_root}/in")+files["e2e/checkpoints/a.toml"]
	p := testkit.New(t, files)
	p.Run("j").Want(0, "changed while it was built")
	if records := stored(t, p, "records/*"); len(records) > 0 {
		t.Errorf("kept %q", records)
	}
}

func TestAKeyCoversTheCheckpointsOfItsLabs(t *testing.T) {
	t.Parallel()
	lab := func(from string) string {
		return "[[steps]]\ntype = 'lab'\nlab = 'l'\naction = 'up'\nfrom = '" + from + "'\n"
	}
	p := testkit.New(t, testkit.Files{
		"e2e/checkpoints/a.toml":    counted("a") + shell("echo a1"),
		"e2e/checkpoints/b.toml":    counted("b") + lab("a"),
		"e2e/checkpoints/loop.toml": lab("loop"),
		"e2e/journeys/j.toml":       "seed = 'b'" + shell("true"),
		"e2e/journeys/k.toml":       "seed = 'loop'" + shell("true"),
	})
	p.Run("j", "k").Want(1, "checkpoint loop is needed for its own build")
	wantBuilds(t, p, "a b")
	edit(t, p, "e2e/checkpoints/a.toml", "a1", "a2")
	p.Run("j").Want(0)
	wantBuilds(t, p, "a b")
}
