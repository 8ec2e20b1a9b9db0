package shorthand_test

import (
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

func TestGoldenComparesAWholeFolder(t *testing.T) {
	t.Parallel()
	const file = `assertions = [{ kind = "golden", path = "out", file = "tree" }]
setup = [{ type = "shell", run = "mkdir -p out/sub; pwd >out/sub/where; echo a >out/.hidden" }]
[[cases]]
name = "same"
description = "pass"
run = "mkdir out/empty"
`
	p := testkit.New(t, testkit.Files{"journey.toml": "", "e2e/journeys/tree.toml": file})
	p.Run("tree", "--update").Want(0, "golden/tree/.hidden")
	if got := p.Read("e2e/golden/tree/sub/where"); got != "{project}\n" {
		t.Errorf("the golden file has %q", got)
	}
	changed := func(name, description, script string) string {
		return "[[cases]]\nname = '" + name + "'\ndescription = '" + description + "'\nrun = '" + script + "'\n"
	}
	p.Write(testkit.Files{"e2e/journeys/tree.toml": file +
		changed("added", "fail: has sub/new", "touch out/sub/new") +
		changed("removed", "fail: lacks .hidden", "rm out/.hidden") +
		changed("edited", "fail: out/sub/where differs", "echo x >>out/sub/where") +
		changed("emptied", "fail: no file to compare", "rm -r out/sub out/.hidden") +
		changed("volatile", "fail: differs from run to run", "touch out/{nonce}")})
	wantVerdicts(t, p, 6)
}

func TestTheChecksThatChallengeSuggestsFitIntoCases(t *testing.T) {
	t.Parallel()
	weak := map[string]string{
		"prints":  "[[cases]]\nname = 'a'\ncmd = \"'echo [..] $PWD'\"\n",
		"writes":  "[[cases]]\nname = 'a'\ncmd = \"'touch f'\"\n",
		"at-home": "[[cases]]\nname = 'a'\ncmd = \"'touch ~/f'\"\n",
		"in-step": "[[cases]]\nname = 'a'\n[[cases.steps]]\ncmd = \"'touch ~/f'\"\n",
	}
	p := testkit.New(t, testkit.Files{"journey.toml": "[cli]\nargv = ['sh', '-c']\n"})
	for name, text := range weak {
		p.Write(testkit.Files{"e2e/journeys/" + name + ".toml": text})
	}
	var doc struct {
		Rows []struct {
			Journey string
			Lies    []*report.Lie
		}
	}
	p.Run("challenge", "--json").Want(1).JSON(&doc)
	for _, row := range doc.Rows {
		name := strings.TrimSuffix(row.Journey, "/a")
		p.Write(testkit.Files{"e2e/journeys/" + name + ".toml": weak[name] + row.Lies[0].Fix.TOML})
	}
	if text := p.Read("e2e/journeys/prints.toml"); !strings.Contains(text, `expect_stdout = "[[..]] {project}\n"`) {
		t.Errorf("the suggestion is not the short form:\n%s", text)
	}
	p.Run("challenge").Want(0, "(100%)")
}
