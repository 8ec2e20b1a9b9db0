package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/journey/journey/internal/base/statedir"
	"github.com/journey/journey/internal/report/render"
)

// A run that is refused writes no report, and that of an earlier run must not pass for its own.

// outdatedMarker is a file in the folder of a run after which another was refused.
const outdatedMarker = "outdated"

// emptyFiles empties the report files that exist. Unlike removing them, that keeps their modes and links.
// It spares the log that /dev/stdout may lead to, and a file among args, which a mistyped `report` was to read.
func (f *reportFlags) emptyFiles(a *app, args []string) error {
	spared := append([]string{"/dev/stdout", "/dev/stderr"}, args...)
	for _, file := range f.requested(render.ToFile) {
		path := a.resolvePath(file.path)
		info, err := os.Stat(path)
		isSame := func(other string) bool {
			otherInfo, err := os.Stat(a.resolvePath(other))
			return err == nil && os.SameFile(info, otherInfo)
		}
		if err != nil || !info.Mode().IsRegular() || slices.ContainsFunc(spared, isSame) {
			continue
		}
		if err := os.Truncate(path, 0); err != nil {
			return fmt.Errorf("--%s: %w: give a file that can be written", file.Flag, err)
		}
	}
	return nil
}

// lastRunDir returns the folder of the last run that finished.
func lastRunDir(a *app) (string, error) {
	state, err := statedir.Find(a.stateRoot())
	if err != nil {
		return "", err
	}
	// A run's folder is named by when it began, and the matches are sorted.
	found, _ := fs.Glob(os.DirFS(state), "runs/*/report.json") // the pattern is well formed
	if len(found) == 0 {
		return "", errors.New("nothing has run here yet: run `journey run`, or give a file that --out wrote")
	}
	return filepath.Join(state, filepath.Dir(found[len(found)-1])), nil
}

// markLastRunOutdated keeps `journey report` from taking the last run that finished for the latest.
func markLastRunOutdated(a *app) {
	if dir, err := lastRunDir(a); err == nil {
		_ = os.WriteFile(filepath.Join(dir, outdatedMarker), nil, 0o644) // the refusal is the error to show
	}
}
