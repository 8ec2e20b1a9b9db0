package engine_test

import (
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestWhatASensitiveStepSawIsNeverShownOrStored(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux")
	// The value is put together in the box, so that only a leak can bring it into the report.
	const login = `{id = "login", argv = ["echo HU''SH-value | tee token"], sensitive = true`
	p := testkit.New(t, testkit.Files{"journey.toml": "secrets = ['UNSET_TOKEN']\n" + shellProduct})
	rows := runCases(t, p, []journeyCase{
		{"an-effect-compares-it", "fail", "sensitive", `steps = [` + login + `}, {argv = ["true"],
			effects = [{read = {type = "shell", run = "true"}, after = 'stdout == steps["login"].stdout'}]}]`},
		{"its-own-effect-reads-it", "pass", "", `steps = [` + login + `, effects = [{read = {type = "shell", run = "cat token"}}]}]`},
		{"a-golden-file", "fail", "sensitive", `steps = [` + login + "}]\nassertions = [{kind = 'golden', file = 'leak.txt'}]"},
		{"a-terminal-goes-on", "error", "sensitive too", `steps = [
			{type = "tmux", session = "s", run = "echo HU''SH-value; cat", sensitive = true, turns = [{expect_regex = "value"}]},
			{type = "tmux", session = "s", turns = [{prompt = "more", expect_regex = "more"}]}]`},
		{"short-members-are-not-masked", "fail", "returncode 1", `steps = [
			{argv = ["echo '{\"id\": 1, \"kind\": \"e\", \"token\": \"QU'IET-value'\"}'"], sensitive = true, save = {account = "json"}}, {argv = ["echo {account.token}; false"]}]`},
		{"a-message-may-name-a-missing-secret", "pass", "", `steps = [{argv = ["echo set UNSET''_TOKEN"], expect = 'stdout contains "UNSET_TOKEN"'},
			{argv = ["echo $UNSET_TOKEN"], env = {UNSET_TOKEN = "fake"}}]`},
		{"a-command-may-not", "error", "UNSET_TOKEN is not set", `steps = [{argv = ["printenv UNSET_TOKEN || true"]}]`},
	}, "--update")
	if text := asText(t, rows); strings.Contains(text, "HUSH") || strings.Contains(text, "QUIET") || exists(p.Dir+"/e2e/golden/leak.txt") {
		t.Errorf("it got out: %s", text)
	}
}

func TestAKeptBoxLosesTheSecretsOfAnUncachedCheckpoint(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"journey.toml":              "secrets = ['TOKEN']\n" + shellProduct,
		"e2e/checkpoints/c-in.toml": "cache = false\nsteps = [{argv = ['printenv TOKEN >login; touch clue']}]",
		"e2e/journeys/a.toml":       "seed = 'c-in'\nsteps = [{argv = ['test -s login']}, {id = 'last', argv = ['false']}]",
	})
	p.Env = []string{"TOKEN=a-long-secret"}
	if row := p.Run("a", "--json").Want(1).Row("a"); len(row.Steps) != 2 || exists(row.BoxRoot+"/project/login") || !exists(row.BoxRoot+"/project/clue") {
		t.Errorf("got %s", asText(t, row))
	}
}
