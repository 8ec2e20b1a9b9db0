//go:build slow

// Package release_test installs journey as its users do, and runs it beyond one machine.
package release_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestTheArchiveRunsTheGitExample(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git", "tar", "sha256sum")
	dir, name := t.TempDir(), "journey-v1.2.3-"+runtime.GOOS+"-"+runtime.GOARCH
	testkit.Shell(t, dir, `"$1"/scripts/release v1.2.3 . "$2"; sha256sum -c SHA256SUMS; tar -xzf *.tar.gz`, testkit.Root(t), runtime.GOOS+"/"+runtime.GOARCH)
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
	testkit.Shell(t, dir, `git clone -q "file://$1" clone; cd clone; GOBIN="$2" CGO_ENABLED=0 go install -trimpath ./cmd/journey; cd ..; rm -rf clone`, testkit.Root(t), dir)
	p := testkit.Example(t, "git")
	p.Binary = filepath.Join(dir, "journey")
	p.Run("matrix", "--no-skips").Want(0)
}
