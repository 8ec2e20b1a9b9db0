package drivers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// This file builds a worker for a journey that `go install` made, which has none beside it.

const modulePath = "github.com/journey/journey"

// compileWorker returns a static build of this version for a platform. The first call on a machine
// builds it with the user's Go, from the module cache, and keeps it in the user's cache folder.
func compileWorker(ctx context.Context, target string, notice func(string)) (string, error) {
	info, _ := debug.ReadBuildInfo()
	module, err := publishedModule(info)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "journey", "workers", module.Version, "journey-"+target)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if _, err := exec.LookPath("go"); err != nil {
		return "", errors.New("go is not on the PATH")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err == nil { // another run has built it meanwhile
		return path, nil
	}
	notice(fmt.Sprintf("building the worker for %s with your Go, once, into %s", target, filepath.Dir(path)))
	source, err := sourceOf(ctx, module, filepath.Dir(path))
	if err != nil {
		return "", err
	}
	partial := path + ".partial"
	defer os.Remove(partial)
	system, arch, _ := strings.Cut(target, "-")
	// The user's flags and instruction sets are for this machine, and may not suit the guest.
	env := []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + arch, "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-trimpath"}
	if _, err := runGo(ctx, source, env, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", partial, "./cmd/journey"); err != nil {
		return "", err
	}
	return path, os.Rename(partial, path)
}

// publishedModule returns the version of journey that a program was built from, if Go can fetch that again.
// The program is journey itself, or one that imports it. info may be nil.
func publishedModule(info *debug.BuildInfo) (*debug.Module, error) {
	if info != nil {
		for _, module := range append([]*debug.Module{&info.Main}, info.Deps...) {
			// Only a module that was downloaded has a checksum.
			if module.Path == modulePath && module.Sum != "" && module.Replace == nil {
				return module, nil
			}
		}
	}
	return nil, errors.New("this journey was not installed with `go install " + modulePath + "/cmd/journey@VERSION`, so its source is unknown")
}

// sourceOf returns a module's folder in the module cache, where Go downloads it again if it was cleaned away.
func sourceOf(ctx context.Context, module *debug.Module, workDir string) (string, error) {
	out, err := runGo(ctx, workDir, nil, "mod", "download", "-json", module.Path+"@"+module.Version)
	var found struct{ Dir, Sum, Error string }
	decodeErr := json.Unmarshal(out, &found)
	switch {
	case found.Error != "":
		return "", errors.New(found.Error)
	case err != nil:
		return "", err
	case decodeErr != nil:
		return "", fmt.Errorf("reading the output of go mod download: %w", decodeErr)
	case found.Sum != module.Sum:
		return "", fmt.Errorf("%s is not the source that this journey was built from: install it again", found.Dir)
	}
	return found.Dir, nil
}

// runGo runs the user's Go outside any workspace, and returns its standard output.
func runGo(ctx context.Context, dir string, env []string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(append(cmd.Environ(), "GOWORK=off", "GO111MODULE=on"), env...)
	// After an interrupt, Go waits for its compilers.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 5 * time.Second
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("go %s: %w\n%s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return out, err
}
