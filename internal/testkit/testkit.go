// Package testkit runs the built binary for tests, as a user would.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// Patience bounds every wait. It is long, because it only matters when a test fails.
const Patience = 3 * time.Minute

// Missing fails the test in CI, and elsewhere skips it, saying why.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// Need is Missing unless all the programs are on the PATH.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, "this test needs "+program+", which is not installed: .ci/packages lists the Debian packages")
		}
	}
}

// Eventually waits for a condition.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

// Root gives the root of this repository.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("found no go.mod above the test's folder")
	return ""
}

// builds remembers the builds of one test process. The go command finds them up to date for the next.
var builds struct {
	sync.Mutex
	done map[string]bool
}

func build(t testing.TB, name string, env string, flags ...string) string {
	t.Helper()
	builds.Lock()
	defer builds.Unlock()
	dir := filepath.Join(Root(t), ".journey", "test-bin")
	path := filepath.Join(dir, name)
	if builds.done[name] {
		return path
	}
	must(t, os.MkdirAll(dir, 0o755))
	lock := flock.New(filepath.Join(dir, "lock"))
	must(t, lock.Lock())
	defer lock.Close()
	cmd := exec.Command("go", slices.Concat([]string{"build", "-buildvcs=false", "-o", path}, flags, []string{"./cmd/journey"})...)
	cmd.Dir, cmd.Env = Root(t), append(os.Environ(), env)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("building journey: %v\n%s", err, out)
	}
	if builds.done == nil {
		builds.done = map[string]bool{}
	}
	builds.done[name] = true
	return path
}

// StaticBinary gives a static build without the race detector, named as a guest's worker is.
func StaticBinary(t testing.TB) string {
	t.Helper()
	return build(t, "journey-"+runtime.GOOS+"-"+runtime.GOARCH, "CGO_ENABLED=0")
}

// Binary gives the built journey. Under the race detector it has that too, and StaticBinary lies beside it.
func Binary(t testing.TB) string {
	t.Helper()
	static := StaticBinary(t)
	if info, _ := debug.ReadBuildInfo(); info == nil || !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return static
	}
	return build(t, "journey", "CGO_ENABLED=1", "-race")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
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
