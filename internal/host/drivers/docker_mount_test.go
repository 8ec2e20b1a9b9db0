package drivers

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func buildOf(t *testing.T, content []byte) *build {
	t.Helper()
	path := filepath.Join(t.TempDir(), "worker")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	binary, err := openBuild(path, "linux-arm64")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { binary.file.Close() })
	return binary
}

// useOwnCache gives the test an empty cache folder, and an engine that seems to be on this machine.
func useOwnCache(t *testing.T) {
	for name, value := range map[string]string{"HOME": t.TempDir(), "XDG_CACHE_HOME": "", "DOCKER_HOST": "", "CONTAINER_HOST": ""} {
		t.Setenv(name, value)
	}
}

func TestOptionsDecideWhichShortcutsABoxTakes(t *testing.T) {
	useOwnCache(t)
	if !engineMayRunHostFiles() {
		t.Skip("the worker is never mounted on this machine")
	}
	binary := buildOf(t, []byte(workerContent))
	type taken struct{ mounted, attached, root bool }
	for options, want := range map[string]taken{
		"":                               {true, true, true},
		"--memory 1g -e A=1":             {true, true, true},
		"--ulimit nofile=9:9":            {true, true, true},
		"--privileged":                   {false, true, true},
		"--cap-add=SYS_ADMIN":            {false, true, true},
		"-v boxes:/journey":              {false, false, true},
		"--log-driver local":             {true, false, true},
		"--restart=on-failure":           {true, false, true},
		"--mount type=tmpfs,target=/run": {true, false, true},
		"--user 1000":                    {true, true, false},
		"-tu1000":                        {true, false, false},
	} {
		d := &docker{config: DockerConfig{Options: strings.Fields(options)}}
		got := taken{d.mountSource(t.Context(), binary) != "", d.canStartAttached(Spec{}, image{}), d.runsAsRoot(image{})}
		if got != want {
			t.Errorf("with %q: got %+v, want %+v", options, got, want)
		}
	}
}

func TestTheCacheHoldsWholeCopiesOfTheWorkersThatWereUsedLast(t *testing.T) {
	useOwnCache(t)
	wantCopy := func(version int) string {
		t.Helper()
		content := fmt.Sprint("version ", version)
		path, err := cachedCopy(t.Context(), buildOf(t, []byte(content)))
		if got, _ := os.ReadFile(path); err != nil || string(got) != content {
			t.Fatalf("the copy holds %q, want %q: %v", got, content, err)
		}
		return path
	}
	var copies []string
	for version := range maxCopies {
		copies = append(copies, wantCopy(version))
		if err := os.Chtimes(copies[version], time.Time{}, time.Unix(int64(1+version), 0)); err != nil {
			t.Fatal(err)
		}
	}
	wantCopy(0)
	wantCopy(maxCopies)
	for version, path := range copies {
		if _, err := os.Stat(path); (err != nil) != (version == 1) {
			t.Errorf("only version 1 should be gone, and version %d gives %v", version, err)
		}
	}

	// Neither a link to another version nor a part of the file is taken for a copy.
	if err := os.Symlink(copies[0], copies[1]); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(wantCopy(1), 3); err != nil {
		t.Fatal(err)
	}
	wantCopy(1)
}

func TestABuildsNameFollowsItsBuildIDOrElseItsContent(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this test's own binary must be ELF")
	}
	self, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	original := buildOf(t, self)
	id := goBuildID(original.file)
	if id == "" {
		t.Fatal("no build id was found")
	}
	withID := func(other string) string { return strings.Replace(string(self), id, other, 1) }
	unhashed := withID(strings.Repeat("x", len(id)))
	names := map[string]bool{original.name: true}
	for what, content := range map[string]string{
		"another id":           withID(id[:len(id)-20] + strings.Repeat("x", 20)),
		"another size":         string(self) + "x",
		"no hash for an id":    unhashed + "a",
		"that with other data": unhashed + "b",
	} {
		name := buildOf(t, []byte(content)).name
		if names[name] {
			t.Errorf("a build with %s has the name of another", what)
		}
		names[name] = true
	}
}
