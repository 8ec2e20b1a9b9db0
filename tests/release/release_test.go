// Package release_test installs journey as its users do, and runs it beyond one machine.
package release_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func TestTheArchiveRunsTheGitExample(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git", "tar", "sha256sum")
	dir, name := t.TempDir(), "journey-v1.2.3-"+runtime.GOOS+"-"+runtime.GOARCH
	shell(t, dir, `"$1"/scripts/release v1.2.3 . "$2"; sha256sum -c SHA256SUMS; tar -xzf *.tar.gz`, testkit.Root(t), runtime.GOOS+"/"+runtime.GOARCH)
	for _, file := range []string{"LICENSE", "completions/journey.bash", "completions/_journey", "completions/journey.fish"} {
		if info, err := os.Stat(filepath.Join(dir, name, file)); err != nil || info.Size() == 0 {
			t.Errorf("the archive lacks %s: %v", file, err)
		}
	}
	p := testkit.Example(t, "git")
	p.Binary = filepath.Join(dir, name, "journey")
	p.Run("--version").Want(0, "journey version v1.2.3")
	p.Run("matrix", "--no-skips").Want(0)
}

func TestAnInstallFromACloneRunsTheGitExample(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	if _, err := os.Stat(filepath.Join(testkit.Root(t), ".git")); err != nil {
		testkit.Missing(t, "this test clones the repository, and this copy of it has no .git")
	}
	dir := t.TempDir()
	shell(t, dir, `git clone -q "file://$1" clone; cd clone; GOBIN="$2" CGO_ENABLED=0 go install -trimpath ./cmd/journey; cd ..; rm -rf clone`, testkit.Root(t), dir)
	p := testkit.Example(t, "git")
	p.Binary = filepath.Join(dir, "journey")
	p.Run("matrix", "--no-skips").Want(0)
}

// The systems themselves are not here, so this runs the command lines of their examples with the variables that they set.
func TestTheCommandsOfTheOtherCIExamplesShardAndMerge(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	p := testkit.Example(t, "git")
	p.Binary = testkit.StaticBinary(t)
	command := func(file, start string) string {
		_, rest, found := strings.Cut(p.Read(filepath.Join(testkit.Root(t), "examples/ci", file)), start)
		if !found {
			t.Fatalf("%s has no %q", file, start)
		}
		line, _, _ := strings.Cut(start+rest, "\n")
		return strings.NewReplacer("/shared/", "", "~/", "").Replace(line)
	}
	const prelude = `export JOURNEY_BOXES="$2" GITHUB_ACTIONS=; binary=$1; journey() { "$binary" "$@"; }; rm -rf shards; `
	run := func(script string) string { return shell(t, p.Dir, prelude+script, p.Binary, p.Boxes) }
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
