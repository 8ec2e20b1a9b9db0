package observe

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/authoring/scaffold"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/steps"
)

// baseline is the state of a box's files before the product runs.
type baseline struct {
	mark     int
	modes    map[string]fs.FileMode // by absolute path
	gitIndex string
}

func takeBaseline(ctx context.Context, w *worker.Client) (baseline, error) {
	modes := fileModes(w.Files(ctx), w.Box.Home)
	gitIndex := gitIndexChecksum(ctx, w)
	mark, err := w.Mark(ctx)
	return baseline{mark: mark, modes: modes, gitIndex: gitIndex}, err
}

// addChanges adds to seen the files that differ from the baseline.
func addChanges(ctx context.Context, w *worker.Client, before baseline, seen *scaffold.Seen) error {
	changes, err := w.Changes(ctx, before.mark)
	if err != nil {
		return err
	}
	if before.gitIndex != "" && before.gitIndex == gitIndexChecksum(ctx, w) {
		// Nothing was staged. Whether git still rewrites the times in its index depends on the clock.
		seen.Ignored = []string{".git/index"}
		changes = slices.DeleteFunc(changes, func(c box.Change) bool { return c.Path == "project/.git/index" })
	}
	files := w.Files(ctx)
	for i, change := range changes {
		described := scaffold.Change{Change: change}
		if i < maxFiles && change.Kind != "deleted" {
			path := filepath.Join(w.Box.Root, change.Path)
			described.Content, described.Chmod = readChanged(files, path, before.modes)
		}
		seen.Changes = append(seen.Changes, described)
	}
	return nil
}

// readChanged returns the content of a changed file, and reports whether its mode changed.
// The content is empty if the file is too long or cannot be read, and the journey then checks only its name.
func readChanged(files box.Files, path string, oldModes map[string]fs.FileMode) (content string, modeChanged bool) {
	info, found, _ := files.Stat(path)
	oldMode, existed := oldModes[path]
	modeChanged = existed && oldMode != info.Mode
	if !found || !info.Mode.IsRegular() || info.Size > maxBytes {
		return "", modeChanged
	}
	var text strings.Builder
	if err := files.Read(path, &text); err != nil {
		return "", modeChanged
	}
	return text.String(), modeChanged
}

// fileModes returns the modes of the first maxFiles files under dir.
func fileModes(files box.Files, dir string) map[string]fs.FileMode {
	modes := map[string]fs.FileMode{}
	names, _ := files.Glob(dir, "**", true) // without a file's mode, its change counts as one of content
	for _, name := range names[:min(len(names), maxFiles)] {
		path := filepath.Join(dir, name)
		if info, found, _ := files.Stat(path); found {
			modes[path] = info.Mode
		}
	}
	return modes
}

// gitIndexChecksum returns a checksum of the entries in the project's git index, or "" if there is no index.
func gitIndexChecksum(ctx context.Context, w *worker.Client) string {
	if _, found, _ := w.Files(ctx).Stat(".git/index"); !found {
		return ""
	}
	argv := []string{"sh", "-c", "git ls-files --stage | cksum"}
	res, err := steps.Command(ctx, w, argv, steps.Request{Timeout: run.ProbeTimeout})
	if err != nil {
		return ""
	}
	return string(res.Stdout.Data)
}
