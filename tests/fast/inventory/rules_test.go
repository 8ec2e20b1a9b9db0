package inventory_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/authoring/inventory"
	"github.com/journey/journey/internal/testkit"
)

// listing makes a project whose product has those commands.
func listing(t *testing.T, commands string, files testkit.Files) *testkit.Project {
	files["journey.toml"] = "pass_env = [\"VERB\"]\n[cli]\nargv = [\"true\"]\n[vars]\nflags = [\"--home\", \"{home}\"]\n[inventory]\ncommands = [\"./list.sh\"]"
	files["list.sh"], files["commands.txt"] = "#!/bin/sh\ncat commands.txt", commands
	return testkit.New(t, files)
}

func TestOwnershipComesFromWhatStepsRun(t *testing.T) {
	t.Parallel()
	p := listing(t, "\uFEFFa\r\n\r\nb\nc\n  d  \nflowed\nserve\nui\nset-up\nstash\nstash  pop, unstash\nnever\n", testkit.Files{
		"e2e/flows/outer.toml":      "params = [\"verb\"]\n[[steps]]\ntype = \"flow\"\nname = \"inner\"\nwith = { word = \"{verb}\" }",
		"e2e/flows/inner.toml":      "params = [\"word\"]\n" + step("{word}"),
		"e2e/journeys/flow.toml":    "[[steps]]\ntype = \"flow\"\nname = \"outer\"\nwith = { verb = \"flowed\" }",
		"e2e/journeys/kinds.toml":   "[[setup]]\nargv = [\"set-up\"]\n" + step("serve") + "type = \"service\"\n" + step("ui") + "type = \"tmux\"",
		"e2e/journeys/longest.toml": step("{flags}", "--port={port}", "stash", "unstash", "{project}"),
		"e2e/journeys/axes.toml": "[matrix]\nverb = [\"a\", \"b\", \"never\"]\n[[declared]]\nwhen = 'verb == \"never\"'\nsupport = \"none\"\nreason = \"no\"\n" +
			step("{verb}") + step("c") + "if = 'verb == \"b\"'\n" + step("never") + "if = 'verb == \"z\"'\n" + step("d") + "if = 'exists(\"x\")'",
		"e2e/journeys/partial.toml": "[[declared]]\nsupport = \"partial\"\nfails_at = \"cli-0\"\nreason = \"no\"\n" + step("a") + step("never"),
		"e2e/journeys/blocked.toml": "disposition = \"blocked\"\nreason = \"a | b\\n<c>\"\n" + step("never"),
		"e2e/journeys/others.toml": "[vars]\nverb = \"never\"\n" + step("never") + "type = \"shell\"\nsave = { verb = \"stdout\" }\n" +
			step("{verb}") + step("{env.VERB}") + step("never") + "type = \"service\"\nkind = \"shell\"\n" + step("unknown", "never") + step("--", "never"),
	})
	p.Env = []string{"VERB=never"}
	wantList(t, owners(take(p, 0)), "a=axes,partial", "b=axes", "c=axes", "d=axes", "flowed=flow", "never", "serve=kinds", "set-up=kinds", "stash", "stash pop=longest", "ui=kinds")
	if text := p.Read("e2e/journey-inventory.md"); !strings.Contains(text, `| blocked | blocked | a \| b \<c\> |`) {
		t.Errorf("the disposition is missing from\n%s", text)
	}
}

func TestStrictListsEveryGapAndEachCanBeClosed(t *testing.T) {
	t.Parallel()
	p := listing(t, "add\nlist\nloose\nhelp", testkit.Files{
		"e2e/trajectories.toml":      "ignore = [\"help\"]\n[[trajectories]]\nname = \"daily\"\ncommands = [\"add\", \"list\", \"lisst\"]\nmin_tier = \"silver\"",
		"e2e/checkpoints/base.toml":  "[[steps]]\ntype = \"shell\"\nrun = \"true\"",
		"e2e/checkpoints/child.toml": "composed_from = \"base\"\n[[steps]]\ntype = \"shell\"\nrun = \"true\"",
		"e2e/journeys/add.toml":      "trajectories = [\"daily\"]\n" + step("add") + step("loose"),
		"e2e/journeys/gold.toml":     "trajectories = [\"dailyy\"]\ntier_label = \"gold\"\nseed = \"child\"\n" + step("add"),
		"e2e/journeys/later.toml":    "trajectories = [\"daily\"]\ntier_label = \"gold\"\ndisposition = \"outstanding\"\nreason = \"soon\"\n" + step("list"),
	})
	var gaps []string
	for _, gap := range take(p, 1, "--strict").Gaps {
		gaps = append(gaps, gap.Rule+" "+gap.Subject)
	}
	wantList(t, gaps, "unknown-command lisst", "below-min-tier daily", "unowned list", "no-trajectory loose", "unknown-trajectory gold", "gold-without-capture gold")
	p.Run("inventory").Want(0, `(did you mean "list"?)`, `(did you mean "daily"?)`, "write a journey with a step that runs it", "Gaps: 6.")
	p.Write(testkit.Files{
		"e2e/trajectories.toml":     "ignore = [\"help\"]\n[[trajectories]]\nname = \"daily\"\ncommands = [\"add\", \"list\", \"loose\"]\nmin_tier = \"silver\"",
		"e2e/checkpoints/base.toml": "capture = \"real\"\n[[steps]]\ntype = \"shell\"\nrun = \"true\"",
		"e2e/journeys/gold.toml":    "trajectories = [\"daily\"]\ntier_label = \"gold\"\nseed = \"child\"\n" + step("add") + step("list"),
	})
	doc := take(p, 0, "--strict")
	wantList(t, []string{doc.Commands[0].BestTier, doc.Commands[3].BestTier, doc.Trajectories[0].BestTier}, "gold", "bronze", "gold")
}

func TestCheckComparesAndWritesNothing(t *testing.T) {
	t.Parallel()
	const file = "e2e/journey-inventory.md"
	p := listing(t, "b\na\n", testkit.Files{"e2e/journeys/one.toml": step("a")})
	p.Run("inventory", "--check").Want(1, "is missing")
	if _, err := os.Stat(filepath.Join(p.Dir, file)); err == nil {
		t.Fatal("--check wrote the file")
	}
	p.Run("inventory").Want(0, "wrote "+file)
	saved := "\uFEFF" + strings.ReplaceAll(p.Read(file), "\n", "\r\n")
	elsewhere := listing(t, "a\nb\n", testkit.Files{"e2e/journeys/one.toml": "# a comment\n" + step("a"), file: saved})
	elsewhere.Run("inventory", "--check").Want(0, "up to date")
	elsewhere.Run("inventory", "--check", "--strict").Want(1, "up to date")
	elsewhere.Write(testkit.Files{"e2e/journeys/two.toml": step("b")})
	elsewhere.Run("inventory", "--check").Want(1, "out of date", "+| b | - | two | bronze |")
	if elsewhere.Read(file) != saved {
		t.Error("--check changed the file")
	}
}

func TestTheGitExampleHasNoGap(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	testkit.Example(t, "git").Run("inventory", "--strict", "--check").Want(0, "Gaps: 0.")
}

func TestWithNoTrajectoriesTheOnlyGapsAreWhatNoJourneyRuns(t *testing.T) {
	t.Parallel()
	p := listing(t, "a\nb\n", testkit.Files{"e2e/journeys/one.toml": "tier_label = \"gold\"\ntrajectories = [\"daily\"]\n" + step("a")})
	p.Run("inventory", "--strict").Want(1, `e2e/journeys: no journey runs command "b"`, "Gaps: 1.")
	p.Write(testkit.Files{"e2e/journeys/two.toml": step("b")})
	p.Run("inventory", "--strict").Want(0, "Gaps: 0.")
}

func TestWhatATrajectoryListsIsNotIgnored(t *testing.T) {
	t.Parallel()
	p := listing(t, "remote push\nremote pull\n", testkit.Files{
		"e2e/trajectories.toml": "ignore = [\"remote\"]\n[[trajectories]]\nname = \"share\"\ncommands = [\"remote push\"]",
	})
	p.Run("inventory", "--strict").Want(1, `no journey runs command "remote push"`, "Ignored: 1. Gaps: 1.")
}

func TestAProductWithNoSubcommandHasItsFlagsCounted(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"journey.toml":          "[cli]\nargv = [\"wc\"]",
		"e2e/trajectories.toml": `ignore = ["--version"]`,
		"e2e/journeys/j.toml":   step("-lw") + step("--bytes") + step("-m") + "program = \"other\"",
	})
	got := owners(inventory.Document{Commands: take(p, 1, "--strict").Flags})
	wantList(t, got[:5], "--bytes=j", "--chars", "--files0-from", "--lines=j", "--max-line-length")
	p.Run("inventory", "--check").Want(0, "Flags with a journey: 3 of", "Ignored: 1.", `no journey gives flag "--chars"`)
}

func TestAListThatMayBePartialGetsANoticeEveryTime(t *testing.T) {
	t.Parallel()
	for _, help := range []string{`Commands:\n  a  One\n  ...  and more\n`, `Usage: x COMMAND\n  -v  More\n`} {
		p := testkit.New(t, testkit.Files{"journey.toml": "[cli]\nargv = [\"./x\"]", "x": "#!/bin/sh\nprintf '" + help + "'"})
		for range 2 { // The second answer comes from the cache.
			p.Run("inventory").Want(0, "set commands under [inventory]")
		}
	}
}

func TestFlagsAreCountedForListedCommands(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	p := testkit.New(t, testkit.Files{
		"journey.toml":        "[cli]\nargv = [\"git\"]\n[inventory]\ncommands = [\"echo\", \"init\"]\nflags = true",
		"e2e/journeys/j.toml": step("init", "-q"),
	})
	p.Run("inventory").Want(0, `no journey gives flag "init --template"`, "Commands with a journey: 1 of 1. Flags with a journey: 1 of")
}
