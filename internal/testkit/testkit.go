// Package testkit runs the built journey binary in tests, as a user would.
//
// A test makes a throwaway project with [New] or [Example], runs a command in it, and checks the [Outcome]:
//
//	p := testkit.New(t, testkit.Files{"e2e/journeys/a.toml": `steps = [{ type = "shell", run = "true" }]`})
//	p.Run("matrix").Want(0, "1 passed")
//	p.WantNothingLeft()
//
// A test that uses an outside program says so with [Need], and one that has to wait uses [Eventually].
//
// Tests come in three tiers. Unit tests and those under tests/fast use local boxes only. Those under tests/system need
// Docker, ssh, a desktop or root, and skip under -short. Those under tests/slow are built only with the tag slow,
// which also raises the counts that [Rounds] returns.
package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// Patience bounds every wait. It is long, because it only matters when a test fails.
const Patience = 3 * time.Minute

// Missing ends a test that lacks something on this machine. The test fails in CI, and is skipped elsewhere.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// systemPrograms are those that only make sense with Docker, ssh, a browser or root.
var systemPrograms = []string{"chromium", "docker", "mkfs.ext4", "mkfs.xfs", "/usr/sbin/sshd"}

// Need calls [Missing] unless all the programs are on the PATH. Under -short it also skips a test that needs
// Docker, sshd, a browser or a file system of its own.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if slices.Contains(systemPrograms, program) {
			SkipIfShort(t, "it needs "+program)
		}
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, "this test needs "+program+", which is not installed: .ci/packages lists the Debian packages")
		}
	}
}

// NeedSandbox calls [Missing] unless journey can make a sandbox on this machine.
func NeedSandbox(t testing.TB) {
	t.Helper()
	LinuxOnly(t, "sandbox")
	if out, err := exec.Command("unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc", "--net", "true").CombinedOutput(); err != nil {
		Missing(t, fmt.Sprintf("this test needs user namespaces, and `journey doctor` says how to allow them: %v: %s", err, out))
	}
}

// Eventually waits until holds returns true. After [Patience] it fails the test, naming what it waited for.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Root returns the root of this repository.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	must(t, err)
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("found no go.mod above the test's folder")
	return ""
}

// DependOnSources makes `go test` run the test again when a source file of the product changes. Its cache notices the
// files that a test looks at, but not those that a command started by the test reads.
func DependOnSources(t testing.TB) {
	t.Helper()
	root := Root(t)
	must(t, filepath.WalkDir(root, func(path string, entry os.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		// The cache records the size and time of every entry of a folder that the test opens, so walking is enough.
		hidden := entry.Name()[0] == '.'
		if entry.IsDir() && (hidden || path == filepath.Join(root, "tests")) {
			return filepath.SkipDir
		}
		return nil
	}))
}

// Shell runs a script in dir with `sh -e`, and returns all that it printed. The script must succeed.
func Shell(t testing.TB, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
