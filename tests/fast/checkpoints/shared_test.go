package checkpoints_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestCheckoutsShareCheckpointsThroughAFolder(t *testing.T) {
	t.Parallel()
	shared := t.TempDir()
	checkout := func() *testkit.Project {
		files := twoLinks()
		files["e2e/checkpoints/b.toml"] += shell("echo {repo_root}/x >~/repo")
		files["e2e/journeys/j.toml"] += shell(`test "$(cat ~/repo)" = {repo_root}/x`)
		return newProject(t, files)
	}
	var projects []*testkit.Project
	var runs []*testkit.Running
	for i := range 4 {
		projects = append(projects, checkout())
		runs = append(runs, projects[i].Start("j", "--cache", shared))
	}
	var builds []byte
	for i, run := range runs {
		run.Wait().Want(0)
		data, _ := os.ReadFile(projects[i].Dir + "/builds")
		builds = append(builds, data...)
	}
	if string(builds) != "a\nb\n" {
		t.Fatalf("four checkouts together built %q", builds)
	}

	packs, _ := filepath.Glob(shared + "/*/packs/*")
	for _, pack := range packs {
		must(t, os.WriteFile(pack, []byte("not what its name says"), 0o644))
	}
	p := checkout()
	p.Run("j", "--cache", shared).Want(0, "its copy in the cache folder cannot be used: damaged")
	wantBuilds(t, p, "a b")

	p = checkout()
	p.Run("explain", "j", "--cache", shared).Want(0, "in the cache folder")
	if !p.Run("j", "--json", "--cache", shared).Want(0).Row("j").CheckpointCacheHit {
		t.Error("the mended cache folder was not a hit")
	}
	p.Run("gc", "--cache", shared).Want(0, "removed 0 snapshots")
	p.Run("gc", "--all", "--cache", shared).Want(0, "removed 3 snapshots")
	if left, _ := filepath.Glob(shared + "/*/packs/*"); len(left) > 0 {
		t.Errorf("gc --all left %q", left)
	}
}

func TestAMissingOrReadOnlyCacheFolderIsANotice(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoLinks()).NotRoot()
	shared := p.Dir + "/shared"
	p.Run("j", "--cache", "shared").Want(0, "is missing, so checkpoints are built locally")
	wantBuilds(t, p, "a b")

	must(t, os.Mkdir(shared, 0o555))
	p.Run("j", "--cache", shared).Want(0, "cannot be written to (permission denied)")
	must(t, os.Chmod(shared, 0o777))
	p.Run("j", "--cache", shared).Want(0)
	wantBuilds(t, p, "")

	must(t, exec.Command("chmod", "-R", "a-w", shared).Run())
	p.Run("gc", "--all").Want(0)
	if out := p.Run("j", "--cache", shared).Want(0); strings.Contains(out.String(), "cache folder") {
		t.Errorf("a hit in a read-only folder needs no notice: %s", out)
	}
	wantBuilds(t, p, "")
	edit(t, p, "e2e/checkpoints/b.toml", "echo b >b", "echo  b >b")
	p.Run("j", "--cache", shared).Want(0, "cannot be written to")
	wantBuilds(t, p, "a b")
}
