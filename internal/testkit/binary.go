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

	"github.com/gofrs/flock"

	"github.com/journey/journey/internal/base/platform"
)

// concurrentSuites are the folders of tests/fast that exercise what runs side by side in journey.
var concurrentSuites = []string{"boxes", "checkpoints", "engine", "model", "running", "sandbox", "services", "terminal"}

// Binary returns the path of the built journey. When the test has the race detector, so has the binary, and
// [StaticBinary] lies beside it for guests to use. That binary is several times slower, so without the
// build tag slow only the concurrentSuites get it.
func Binary(t testing.TB) string {
	t.Helper()
	static := StaticBinary(t)
	dir, err := os.Getwd()
	must(t, err)
	if !hasRaceDetector() || !slow && !slices.Contains(concurrentSuites, filepath.Base(dir)) {
		return static
	}
	return build(t, "journey", "CGO_ENABLED=1", "-race")
}

// StaticBinary returns the path of a static build without the race detector. It has the file name that journey looks
// for when it needs a worker for a guest.
func StaticBinary(t testing.TB) string {
	t.Helper()
	return build(t, "journey-"+runtime.GOOS+"-"+runtime.GOARCH, "CGO_ENABLED=0")
}

func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// built holds the names of the binaries that this test process has brought up to date.
var built = struct {
	sync.Mutex
	names map[string]bool
}{names: map[string]bool{}}

// build builds cmd/journey, and returns its path. All test packages share the file, so only the first one compiles it.
// If the folder .journey/coverage exists, as it does in .ci/run, the binary writes its coverage there. Otherwise it
// counts nothing, since that would compile every package a second time.
func build(t testing.TB, name, env string, flags ...string) string {
	t.Helper()
	built.Lock()
	defer built.Unlock()
	root := Root(t)
	dir := filepath.Join(root, ".journey", "test-bin")
	if platform.LikeMac() {
		dir = filepath.Join(dir, "like-mac")
	}
	path := filepath.Join(dir, name)
	if built.names[name] {
		return path
	}
	DependOnSources(t)
	must(t, os.MkdirAll(dir, 0o755))
	lock := flock.New(filepath.Join(dir, "lock"))
	must(t, lock.Lock())
	defer lock.Close()

	linkFlags := "-ldflags="
	if platform.LikeMac() {
		linkFlags += platform.LikeMacFlag
	}
	counts := filepath.Join(root, ".journey", "coverage")
	if _, err := os.Stat(counts); err == nil {
		flags = append(flags, "-cover", "-covermode=atomic", "-tags=coverage")
		linkFlags += ` -X "main.coverageDir=` + counts + `"`
	}
	args := slices.Concat([]string{"build", "-buildvcs=false", linkFlags, "-o", path}, flags, []string{"./cmd/journey"})
	cmd := exec.Command("go", args...)
	cmd.Dir = root
	cmd.Env = append(os.Environ(), env)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("building journey: %v\n%s", err, out)
	}
	built.names[name] = true
	return path
}
