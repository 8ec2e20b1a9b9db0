package drivers

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"
)

func TestAWorkerIsFoundBesideTheBinaryOrInItsPrefix(t *testing.T) {
	prefix := t.TempDir()
	self := filepath.Join(prefix, "bin", "journey")
	if got := installedWorker(self, "linux-arm64"); got != "" {
		t.Errorf("got %s", got)
	}
	for _, dir := range []string{"lib/journey", "bin"} {
		want := filepath.Join(prefix, dir, "journey-linux-arm64")
		if err := os.MkdirAll(filepath.Dir(want), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(want, nil, 0o755); err != nil {
			t.Fatal(err)
		}
		if got := installedWorker(self, "linux-arm64"); got != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestOnlyADownloadedVersionIsBuiltAgain(t *testing.T) {
	downloaded := debug.Module{Path: modulePath, Version: "v1.2.3", Sum: "h1:x"}
	replaced := downloaded
	replaced.Replace = &debug.Module{Path: "../fork"}
	for name, c := range map[string]struct {
		info *debug.BuildInfo
		want bool
	}{
		"installed":      {&debug.BuildInfo{Main: downloaded}, true},
		"imported":       {&debug.BuildInfo{Deps: []*debug.Module{&downloaded}}, true},
		"replaced":       {&debug.BuildInfo{Deps: []*debug.Module{&replaced}}, false},
		"a tagged clone": {&debug.BuildInfo{Main: debug.Module{Path: modulePath, Version: "v1.2.3"}}, false},
		"unknown":        {nil, false},
	} {
		if _, err := publishedModule(c.info); (err == nil) != c.want {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAGuestWithoutAWorkerGetsTheCauseAndTheWayOut(t *testing.T) {
	_, err := new(builds).find(t.Context(), "linux-riscv64")
	for _, want := range []string{"the guest is linux-riscv64", "its source is unknown", "GOARCH=riscv64", "[drivers.workers]"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q in %v", want, err)
		}
	}
}
