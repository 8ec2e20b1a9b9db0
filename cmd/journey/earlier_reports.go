package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/journey/journey/internal/report/render"
)

// A run that is refused writes no report, and that of an earlier run must not pass for its own.

// outdatedMarker is a file in the folder of a run after which another was refused.
const outdatedMarker = "outdated"

// emptyFiles empties the report files that exist. Unlike removing them, that keeps their modes and links.
func (f *reportFlags) emptyFiles(a *app) error {
	for _, file := range f.requested(render.ToFile) {
		path := a.resolvePath(file.path)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if err := os.Truncate(path, 0); err != nil {
			return fmt.Errorf("--%s: %w: give a file that can be written", file.Flag, err)
		}
	}
	return nil
}

// lastRunDir returns the folder of the last run that finished, or "" if there is none.
func lastRunDir(a *app) string {
	state := cmp.Or(os.Getenv("JOURNEY_STATE"), filepath.Join(a.stateRoot(), ".journey"))
	// A run's folder is named by when it began, and the matches are sorted.
	found, _ := fs.Glob(os.DirFS(state), "runs/*/report.json") // the pattern is well formed
	if len(found) == 0 {
		return ""
	}
	return filepath.Join(state, filepath.Dir(found[len(found)-1]))
}

// markLastRunOutdated keeps `journey report` from taking the last run that finished for the latest.
func markLastRunOutdated(a *app) {
	if dir := lastRunDir(a); dir != "" {
		_ = os.WriteFile(filepath.Join(dir, outdatedMarker), nil, 0o644) // the refusal is the error to show
	}
}
