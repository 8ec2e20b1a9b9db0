package cover

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
)

// markerName is the file that marks a folder as ours, so that a later run may replace what is in it.
const markerName = ".journey-cover"

// Folder is where one run's coverage is gathered. Its methods are safe for concurrent use.
type Folder struct {
	Dir string
	// Stage and RepoRoot are where the product's files are on the host.
	Stage, RepoRoot string

	mu          sync.Mutex
	guestStages map[string]bool
}

// Prepare makes the folder, or removes an earlier run's counts from it. It refuses one that holds other files.
func (f *Folder) Prepare() error {
	if err := os.MkdirAll(f.Dir, 0o755); err != nil {
		return fmt.Errorf("--cover: %w", err)
	}
	entries, err := os.ReadDir(f.Dir)
	if err != nil {
		return fmt.Errorf("--cover: %w", err)
	}
	marker := filepath.Join(f.Dir, markerName)
	if _, err := os.Stat(marker); err != nil && len(entries) > 0 {
		return fmt.Errorf("--cover %s: the folder holds other files: name a new or an empty one", f.Dir)
	}
	for _, name := range append(languages(), goProfile, pythonData, llvmProfile, llvmLines) {
		err = errors.Join(err, os.RemoveAll(filepath.Join(f.Dir, name)))
	}
	return errors.Join(err, os.WriteFile(marker, []byte("version 1\n"), 0o644))
}

// Collect copies the counts in dir, which Start returned, from w's open box.
func (f *Folder) Collect(ctx context.Context, w *worker.Client, dir string) error {
	f.mu.Lock()
	if f.guestStages == nil {
		f.guestStages = map[string]bool{}
	}
	f.guestStages[w.Box.Stage] = true
	f.mu.Unlock()

	files := w.Files(ctx)
	names, err := files.Glob(dir, "{"+strings.Join(languages(), ",")+"}/*", true)
	for _, name := range names {
		err = errors.Join(err, f.copy(files, w.Box, dir, name))
	}
	if err != nil {
		return fmt.Errorf("gathering its coverage: %w", err)
	}
	return nil
}

func (f *Folder) copy(files box.Files, from box.Paths, dir, name string) error {
	language, target := filepath.Dir(name), filepath.Join(f.Dir, name)
	if language != goName { // Go's names must stay, and are the same only for the same content.
		extension := filepath.Ext(target)
		target = strings.TrimSuffix(target, extension) + "." + from.ID + extension
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if language != nodeName {
		return errors.Join(files.Read(filepath.Join(dir, name), file), file.Close())
	}
	var toHost rewrite.Rewriter
	toHost.Path(from.Stage, f.Stage)
	toHost.Path(from.RepoRoot, f.RepoRoot)
	rewritten := toHost.Writer(file)
	return errors.Join(files.Read(filepath.Join(dir, name), rewritten), rewritten.Close(), file.Close())
}
