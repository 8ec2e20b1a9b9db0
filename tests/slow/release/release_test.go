//go:build slow

// Package release_test installs journey as its users do, and runs it beyond one machine.
package release_test

import (
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

// taggedRepository returns a new git repository that holds the project's files as they are now, tagged v1.2.3.
func taggedRepository(t *testing.T) string {
	testkit.Need(t, "git")
	dir := t.TempDir()
	testkit.Shell(t, dir, `tar -C "$1" --exclude .git --exclude .journey --exclude ./dist --exclude ./build -cf - . | tar -xf -
		git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm all; git tag v1.2.3
		git remote add origin https://github.com/journey/journey`, testkit.Root(t))
	return dir
}

// followTutorial runs the tutorial with an installed binary, in an empty folder.
func followTutorial(t *testing.T, binary string) {
	p := testkit.New(t, nil)
	p.Binary = binary
	testkit.Shell(t, p.Dir, "rm journey.toml")
	p.Run("version").Want(0, "journey version v1.2.3")
	p.Follow("start/tutorial.md")
	p.WantNothingLeft()
}

func wantLines(t *testing.T, listing string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(listing, line+"\n") {
			t.Errorf("want %s in\n%s", line, listing)
		}
	}
}

func TestTheRelease(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "goreleaser", "dpkg", "rpm", "man", "curl", "shasum")
	repository := taggedRepository(t)
	testkit.Shell(t, repository, "goreleaser check; goreleaser release --skip publish")
	dist := filepath.Join(repository, "dist")
	otherWorker := "journey-linux-" + map[string]string{"amd64": "arm64", "arm64": "amd64"}[runtime.GOARCH]

	t.Run("every file has its checksum", func(t *testing.T) {
		if out := testkit.Shell(t, dist, "shasum -a 256 --check SHA256SUMS"); strings.Count(out, ": OK") != 8 {
			t.Errorf("want four archives and four packages:\n%s", out)
		}
	})
	t.Run("every archive has the workers", func(t *testing.T) {
		for _, platform := range []string{"linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64"} {
			wantLines(t, testkit.Shell(t, dist, `tar -tzf "$1"`, "journey-v1.2.3-"+platform+".tar.gz"),
				platform+"/journey", platform+"/journey-linux-amd64", platform+"/journey-linux-arm64",
				"/completions/_journey", "/man/journey.1.gz", "/docs/start/tutorial.md", "/LICENSE")
		}
	})
	t.Run("the archive is static, and runs the tutorial", func(t *testing.T) {
		dir := t.TempDir()
		testkit.Shell(t, repository, `scripts/install v1.2.3 "$1" "file://$2"`, dir, dist)
		binary, err := elf.Open(dir + "/journey")
		if err != nil {
			t.Fatal(err)
		}
		defer binary.Close()
		if binary.Section(".interp") != nil {
			t.Error("the binary needs a C library")
		}
		followTutorial(t, dir+"/journey")
	})
	t.Run("the deb runs the tutorial", func(t *testing.T) {
		root := t.TempDir()
		const dpkg = `dpkg --root "$PWD" --log "$PWD/log" --force-not-root `
		testkit.Shell(t, root, "mkdir -p var/lib/dpkg; "+dpkg+`--install "$1"`, dist+"/journey_1.2.3_"+runtime.GOARCH+".deb")
		wantLines(t, testkit.Shell(t, root, dpkg+"--listfiles journey"), "/usr/lib/journey/"+otherWorker,
			"/usr/share/bash-completion/completions/journey", "/usr/share/zsh/vendor-completions/_journey",
			"/usr/share/fish/vendor_completions.d/journey.fish", "/usr/share/doc/journey/docs/start/tutorial.md")
		if page := testkit.Shell(t, root, "man --manpath usr/share/man journey-run"); !strings.Contains(page, "--no-skips") {
			t.Errorf("the man page is\n%s", page)
		}
		followTutorial(t, root+"/usr/bin/journey")
	})
	t.Run("the rpm has the same parts", func(t *testing.T) {
		wantLines(t, testkit.Shell(t, dist, "rpm --query --list --package journey-1.2.3-1.x86_64.rpm"), "/usr/bin/journey",
			"/usr/lib/journey/journey-linux-arm64", "/usr/share/man/man1/journey-run.1.gz", "/usr/share/zsh/site-functions/_journey")
	})
}

func TestGoInstallFromAGitURLRunsTheTutorial(t *testing.T) {
	t.Parallel()
	repository := taggedRepository(t)
	dir := t.TempDir()
	// Git reads our URL as the local one. The made-up version goes to a module cache of its own,
	// and the usual cache serves the dependencies.
	testkit.Shell(t, dir, `module=github.com/journey/journey
		export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$1.insteadOf" GIT_CONFIG_VALUE_0="https://$module"
		export GOPROXY="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)" GOPRIVATE=$module GONOPROXY=$module GOSUMDB=off
		GOBIN=$PWD GOMODCACHE=$PWD/modules go install -modcacherw "$module/cmd/journey@v1.2.3"`, repository)
	if err := os.RemoveAll(repository); err != nil {
		t.Fatal(err)
	}
	followTutorial(t, dir+"/journey")
}
