package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/journey/journey/internal/host/box"
)

// bench is one run of the benchmark.
type bench struct {
	rounds int
	jobs   int
	quick  bool

	journey string // the binary that is measured
	self    string // this program, which also acts as the peers
	root    string // the root of the repository
	dir     string // a temporary folder for all that the run writes
}

// open creates the temporary folder, and builds journey unless a binary was given.
func (b *bench) open() error {
	var err error
	b.self, err = os.Executable()
	if err != nil {
		return err
	}
	goMod, err := goEnv("GOMOD")
	if err != nil {
		return err
	}
	b.root = filepath.Dir(goMod)
	b.dir, err = os.MkdirTemp("", "jb")
	if err != nil {
		return err
	}
	if b.journey != "" {
		return nil
	}
	b.journey = filepath.Join(b.dir, "journey")
	build := exec.Command("go", "build", "-o", b.journey, "./cmd/journey")
	build.Dir = b.root
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if err := runWithOutput(build); err != nil {
		return errors.Join(err, b.close())
	}
	return nil
}

func (b *bench) close() error { return box.RemoveAll(b.dir) }

// size returns the full amount of some work, or under -quick the small one.
func (b *bench) size(full, small int) int {
	if b.quick {
		return small
	}
	return full
}

// writeFolder writes the files, given as texts by path, to a new folder, and returns its path.
func (b *bench) writeFolder(files map[string]string) (string, error) {
	dir, err := os.MkdirTemp(b.dir, "")
	if err != nil {
		return "", err
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return "", err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return "", err
		}
	}
	return dir, nil
}

func goEnv(name string) (string, error) {
	out, err := exec.Command("go", "env", name).Output()
	return strings.TrimSpace(string(out)), err
}

// runWithOutput runs cmd with this program's standard output and error.
func runWithOutput(cmd *exec.Cmd) error {
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
