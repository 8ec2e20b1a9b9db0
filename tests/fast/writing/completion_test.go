package writing_test

import (
	"os"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func named(t *testing.T) *testkit.Project {
	p := testkit.New(t, testkit.Files{
		"e2e/checkpoints/c-stocked.toml":   "",
		"e2e/journeys/zebra-crossing.toml": "description = \"Stripes.\"\ntags = [\"slow\", \"net\"]\nci_lane = \"nightly\"\n[[steps]]\ntype = \"shell\"\nrun = \":\"\n",
		"e2e/scenarios/chat.toml":          "agent = \"echo\"\n[[turns]]\nprompt = \"hi\"\nexpect_regex = \"hi\"\n",
	})
	p.Binary = testkit.StaticBinary(t)
	return p
}

func TestEachPlaceCompletesToItsOwnNames(t *testing.T) {
	t.Parallel()
	p := named(t)
	p.Run("up", "--name", "reference").Want(0)
	p.Run("snapshot", "--box", "reference", "c-saved").Want(0)
	for line, want := range map[string]string{
		"z": "zebra-crossing", "mat": "matrix", "run zebra-crossing ": "", "explain ": "zebra-crossing c-stocked", "challenge ": "zebra-crossing",
		"seed ": "c-stocked", "seed c-stocked ": "", "capture-refresh ": "chat", "snapshot-rm ": "c-saved c-stocked",
		"down refe": "reference", "ssh --box refe": "reference", "up --from ": "c-saved c-stocked", "new x --from ": "c-stocked",
		"matrix --journey ": "zebra-crossing", "matrix --checkpoint ": "c-stocked", "matrix --tag ": "net slow", "matrix --tag net,": "net,slow",
		"matrix --ci-lane ": "nightly", "matrix --lane ": "core extended diagnostic", "matrix --tier-label g": "gold",
		"matrix --keep=": "always failed never", "exec --driver l": "local lima", "schema ch": "checkpoint", "completion ": "bash fish zsh",
		"-C e2e/journeys run ": "zebra-crossing", "-C / run ": "",
	} {
		var got []string
		for offered := range strings.Lines(p.Run(append([]string{"__complete"}, strings.Split(line, " ")...)...).Want(0).Stdout) {
			if !strings.HasPrefix(offered, ":") {
				got = append(got, strings.Fields(offered)[0])
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("journey %s<tab> offers %q, want %q", line, got, want)
		}
	}
	p.Run("completion", "bsh").Want(2, "bash, zsh or fish")
	p.Run("down", "--all").Want(0)
}

const pressTab = `
[matrix]
shell = [
  { name = "bash", argv = ["bash", "--norc"], load = ". /usr/share/bash-completion/bash_completion; . <(journey completion bash)" },
  { name = "zsh", argv = ["zsh", "-f"], load = "autoload compinit; compinit -u -D; . <(journey completion zsh)" },
  { name = "fish", argv = ["fish", "--no-config"], load = "set fish_autosuggestion_enabled 0; journey completion fish | source" },
]

[[steps]]
type = "tmux"
kind = "shell"
argv = ["{shell.argv}"]
cwd = "{repo_root}"
turns = [
  { prompt = "{shell.load}; echo load''ed", expect_regex = "loaded" },
  { keys = ["journey zeb", "Tab", "--dry-run", "Enter"], expect_regex = '(?s)PLAN +zebra-crossing.*nothing ran' },
  { keys = ["clear; journey warm", "Tab", "--seed c-s", "Tab", "--driver loc", "Tab", "Enter"], expect_regex = '(?s)c-stocked +(built|cached).*local driver is warm' },
]
`

func TestTabCompletesInTheRealShells(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it starts three interactive shells")
	testkit.Need(t, "tmux", "bash", "zsh", "fish")
	if _, err := os.Stat("/usr/share/bash-completion/bash_completion"); err != nil {
		testkit.Missing(t, "this test needs the package bash-completion")
	}
	p := named(t)
	p.Write(testkit.Files{"e2e/journeys/press-tab.toml": pressTab, "journey.toml": "pass_env = [\"JOURNEY_BOXES\"]"})
	p.PutOnPath()
	p.Run("press-tab").Want(0, "3 passed")
}
