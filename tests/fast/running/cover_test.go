package running_test

import (
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestCoverReplacesOnlyItsOwnFilesAndSaysWhenNothingCounted(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "node")
	p := testkit.New(t, testkit.Files{
		"journey.toml":        "strict = true\n[cli]\nargv = ['node', '{repo_root}/p.js']\nbuild = ['sh', '-c', 'echo {cover} >>builds']\n",
		"p.js":                "const one = 1;\nif (process.argv[2] == 'a')\n  console.log(one);\n",
		"e2e/journeys/a.toml": `steps = [{cmd = 'a', expect_stdout = "1\n"}]`,
		"e2e/journeys/b.toml": `steps = [{cmd = 'b', expect_stdout = ""}]`,
		"e2e/journeys/c.toml": `steps = [{type = 'shell', run = 'echo 1', expect_stdout = "1\n"}]`,
		"mine/go/main.go":     "package main",
	})
	p.Run("a", "--cover", "out").Want(0, "coverage  node  100.0% of 3 lines")
	if builds := p.Read("builds"); builds != "false\ntrue\n" {
		t.Errorf("the builds were told %q", builds)
	}
	p.Run("b", "--cover", "out").Want(0, "node  66.7% of 3 lines")
	p.Run("c", "--cover", "out").Want(0, "--cover found no counts")
	p.Run("a", "--cover", "mine").Want(2, "holds other files")
	if p.Read("mine/go/main.go") != "package main" {
		t.Error("a file that is not ours was changed")
	}
	p.WantNothingLeft()
}

func TestAVarNamedCoverReachesTheStepsAndLeavesTheBuildAlone(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"journey.toml":        "[cli]\nargv = ['echo']\nbuild = ['sh', '-c', 'echo {cover} >built']\n",
		"e2e/journeys/a.toml": "vars.cover = 'soft'\nsteps = [{cmd = 'x{cover}x', expect = 'stdout in [\"xx\\n\", \"xhardx\\n\"]'}]",
	})
	for _, value := range []string{"", "hard"} {
		p.Run("a", "--var", "cover="+value).Want(0)
		if built := p.Read("built"); built != "false\n" {
			t.Errorf("with cover=%s the build was told %q", value, built)
		}
	}
}
