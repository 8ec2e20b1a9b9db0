// Package ci_test runs the command lines of examples/ci.
package ci_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// The systems themselves are not here, so this runs the command lines of their examples with the variables that they set.
func TestTheCommandsOfTheOtherCIExamplesShardAndMerge(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it runs a whole catalogue twice")
	testkit.Need(t, "git")
	p := testkit.Example(t, "git")
	p.Binary = testkit.StaticBinary(t)
	command := func(file, start string) string {
		_, rest, found := strings.Cut(p.Read(filepath.Join(testkit.Root(t), "examples/ci", file)), start)
		if !found {
			t.Fatalf("%s has no %q", file, start)
		}
		line, _, _ := strings.Cut(start+rest, "\n")
		return strings.NewReplacer("/shared/", "").Replace(line)
	}
	const prelude = `export JOURNEY_BOXES="$2" GITHUB_ACTIONS=; binary=$1; journey() { "$binary" "$@"; }; rm -rf shards; `
	run := func(script string) string { return testkit.Shell(t, p.Dir, prelude+script, p.Binary, p.Boxes) }
	for _, script := range []string{
		`export JOB_COMPLETION_INDEX JOB_COMPLETION_COUNT=4; for JOB_COMPLETION_INDEX in 0 1 2 3; do ` + command("kubernetes-job.yaml", "journey matrix") + "; done",
		`for SHARD in 1 2 3 4; do ` + command("github-actions.yml", "journey matrix --no-skips") + "; done",
	} {
		if out := run(script + "; " + command("github-actions.yml", "journey report")); !strings.Contains(out, "29 passed") {
			t.Errorf("%s gave\n%s", script, out)
		}
	}
	out := run(`git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm all; git update-ref refs/remotes/origin/main HEAD
		echo >>e2e/journeys/push.toml; GITHUB_BASE_REF=main; ` + command("github-actions.yml", "journey inventory") + "; " + command("github-actions.yml", "journey matrix --lane"))
	if !strings.Contains(out, " 1 passed") {
		t.Errorf("the pull request's lane gave\n%s", out)
	}
}
