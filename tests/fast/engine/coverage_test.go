package engine_test

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestTheTestedBinaryHasCoverageThatNoBoxCanSee(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, testkit.Files{"e2e/journeys/a.toml": `steps = [
		{ type = "stub", program = "tool", stdout = "stubbed" },
		{ type = "shell", run = "tool; env", expect = ['stdout startsWith "stubbed"', 'not (stdout contains "GOCOVERDIR")', 'stderr == ""'] }]`})
	info, err := buildinfo.ReadFile(p.Binary)
	if err != nil {
		t.Fatal(err)
	}
	_, err = os.Stat(filepath.Join(testkit.Root(t), ".journey", "coverage")) // .ci/run makes it
	if countsAreKept := err == nil; countsAreKept != slices.Contains(info.Settings, debug.BuildSetting{Key: "-cover", Value: "true"}) {
		t.Errorf("the binary was built with %v", info.Settings)
	}
	if out := p.Run("a").Want(0, "1 passed"); out.Stderr != "" {
		t.Errorf("want nothing on stderr from %s", out)
	}
}
