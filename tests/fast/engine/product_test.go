package engine_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestTheProductIsBuiltStagedAndPinned(t *testing.T) {
	t.Parallel()
	const script = "#!/bin/sh\necho built\n"
	p := testkit.New(t, testkit.Files{
		"journey.toml": `[cli]
			argv = ["{stage}/tool"]
			build = ["sh", "-c", 'cp tool.sh "$0/tool"; ln -s "$0/tool" "$0/alias"', "{stage}"]`,
		"tool.sh":  script,
		"other.sh": "#!/bin/sh\necho given\n",
		"e2e/journeys/a.toml": `steps = [{argv = []}, {type = "shell", argv = ["alias"], expect = 'stdout == "built\n"', if = 'steps["cli-0"].stdout == "built\n"'},
			{type = "shell", run = "! touch {stage}/x && ! echo >>{stage}/tool"}]`,
	}).NotRoot()
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(script)))
	if got := p.Run("a", "--json", "--product-sha256", sum).Want(0).Report().Product.SHA256; got != sum {
		t.Errorf("the report names %s", got)
	}
	p.Run("a", "--product", "other.sh", "-v").Want(0, "PASS")
	if got := p.Run("a", "--product", "other.sh", "--json").Row("a").Steps[0].Result.Stdout; got != "given\n" {
		t.Errorf("--product ran %q", got)
	}
	p.Run("a", "--product", "other.sh", "--product-sha256", sum).Want(2, sum)
	p.Run("a", "--product", "absent").Want(2, "absent")
	if stages, _ := filepath.Glob(p.Dir + "/.journey/stage/*/tool"); len(stages) != 1 {
		t.Errorf("old stages are left: %v", stages)
	}
	p.Write(testkit.Files{"journey.toml": "[cli]\nargv = ['{stage}/tool']\nbuild = ['sh', '-c', 'echo no compiler >&2; exit 9']"})
	p.Run("a").Want(2, "the build failed", "no compiler")
	p.Write(testkit.Files{"journey.toml": "[cli]\nargv = ['{stage}/tool']\nbuild = ['true']"})
	p.Run("a").Want(2, "the build did not make")
}

func TestAProductThatChangesDuringTheRunIsAnError(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"journey.toml":        "[cli]\nargv = ['./tool']",
		"tool":                "#!/bin/sh\n",
		"e2e/journeys/a.toml": `steps = [{argv = []}, {type = "shell", run = "echo : >>{repo_root}/tool"}]`,
	})
	if doc := p.Run("a", "--json").Want(1).Report(); doc.Verdict != "ERROR" || !strings.Contains(doc.Reason, "product changed") {
		t.Errorf("got %s: %s", doc.Verdict, doc.Reason)
	}
}

func TestARefusedRunRunsNothing(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"e2e/journeys/touch.toml": `tags = ["quick"]` + "\n" + `steps = [{type = "shell", run = "touch {repo_root}/ran"}]`})
	for command, says := range map[string]string{
		"tuch":                             `did you mean "touch"`,
		"matirx":                           `did you mean "matrix"`,
		"matrix --jbos 2":                  `did you mean "--jobs"`,
		"matrix -j 0":                      "at least 1",
		"matrix touch tuch":                `did you mean "touch"`,
		"matrix --journey t* --journey x*": "x* matches nothing",
		"matrix --tag quik":                `did you mean "quick"`,
		"touch --keep=sometimes":           "always, failed or never",
		"touch --driver dokcer":            `did you mean "docker"`,
		"touch --var home=x":               "built in",
		"touch --product-sha256=":          "empty value",
		"matrix --lane=":                   "empty value",
		"touch --box nope":                 "no box",
	} {
		p.Run(strings.Fields(command)...).Want(2, says)
	}
	p.Write(testkit.Files{"e2e/journeys/typo.toml": "[[steps]]\ntype = 'shell'\nrun = 'true'\nexpcet = 'false'\n"})
	p.Run("run").Want(2, "e2e/journeys/typo.toml:4", `"expect"`)
	if exists(filepath.Join(p.Dir, "ran")) {
		t.Error("a refused run ran a step")
	}
}

func TestAJourneyByPathNeedsNoProject(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"draft.toml": `steps = [{type = "shell", run = "echo clue >f; false"}]`})
	if err := os.Remove(filepath.Join(p.Dir, "journey.toml")); err != nil {
		t.Fatal(err)
	}
	row := p.Run("journey", "draft.toml", "--json", "--out", "out.json").Want(1).Row("draft")
	if !strings.Contains(p.Read("out.json"), row.BoxID) || row.Rerun != "journey draft.toml" {
		t.Errorf("got %s", asText(t, row))
	}
	p.Run(append(strings.Fields(row.Inspect)[1:], "cat", "f")...).Want(0, "clue")
}

func TestTheProductIsTheOneOnTheProjectsPath(t *testing.T) {
	t.Parallel()
	const script = "#!/bin/sh\necho ours\n"
	p := testkit.New(t, testkit.Files{
		"journey.toml":        "[cli]\nargv = ['env']\n[env]\nPATH = '{home}/bin:{repo_root}/bin:{env.PATH}'",
		"bin/env":             script,
		"e2e/journeys/a.toml": `steps = [{argv = [], env = {PATH = "/usr/bin"}, expect = 'stdout == "ours\n"'}]`,
	})
	p.Run("a", "--product-sha256", fmt.Sprintf("%x", sha256.Sum256([]byte(script)))).Want(0)
}

// The second step reads about 25 MB, and 60 or more if it is charged for the output of the first.
func TestPeakMemoryIsNotThatOfEarlierSteps(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"journey.toml": shellProduct, "e2e/journeys/a.toml": `
		steps = [{argv = ["head -c 4000000 /dev/zero; head -c 4000000 /dev/zero >&2"]}, {argv = ["true"]}]
		assertions = [{kind = "max_rss_mb", max = 45}]`})
	p.Binary = testkit.StaticBinary(t)
	p.Run("a", "--repeat", "3", "-j", "1").Want(0)
}
