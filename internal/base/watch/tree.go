// Package watch reports which files in some folders have changed.
//
// Make a [Tree], add folders with [Tree.Add], and call [Tree.Next] before each run.
//
// It compares files with what it last saw, and uses the system's events only to
// know where to look. So the answer is the same however an editor saves.
package watch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/journey/journey/internal/base/paths"
)

const (
	// quietPeriod is the pause in events that ends a save.
	quietPeriod = 100 * time.Millisecond
	// maxSettleTime bounds the wait for that pause, since some files are always being written.
	maxSettleTime = 2 * time.Second
	// maxStreak is in how many runs in a row a file may change before it is taken for their output.
	maxStreak = 5
)

// Change is a file that was made, edited or deleted.
type Change struct {
	Path         string
	New, Deleted bool
}

// Tree watches folders, with all below them that git does not ignore.
type Tree struct {
	events  *fsnotify.Watcher
	skip    func(path string) bool
	notice  func(string)
	roots   []string
	files   map[string]string // the digest of each known file; empty until its first event
	streaks map[string]int    // in how many runs in a row each file has changed
}

// New returns a Tree that ignores the paths for which skip is true, and passes
// messages for the user to notice. The caller must Close it.
func New(skip func(path string) bool, notice func(string)) (*Tree, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, limitError(err)
	}
	return &Tree{events: events, skip: skip, notice: notice, files: map[string]string{}}, nil
}

func limitError(err error) error {
	return fmt.Errorf("watching files: %w: raise the system's limit (on Linux fs.inotify.*), or have git ignore large folders", err)
}

// Close stops watching.
func (t *Tree) Close() error {
	if t == nil {
		return nil
	}
	return t.events.Close()
}

// Add watches a folder or a file, also one that git ignores, unless it is watched already.
func (t *Tree) Add(dir string) error {
	if slices.Contains(t.roots, dir) || slices.Contains(t.events.WatchList(), dir) {
		return nil
	}
	t.roots = append(t.roots, dir)
	// A watch on a file is lost when the file is replaced, so its folder is watched.
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		if err := t.events.Add(filepath.Dir(dir)); err != nil {
			return limitError(err)
		}
	}
	files, err := t.scan(context.Background(), dir, []string{dir})
	for _, path := range files {
		t.files[path] = ""
	}
	return err
}

// scan returns the files at and below the paths in level, and watches the folders among them.
// It goes breadth first, so that it runs git once for each depth.
func (t *Tree) scan(ctx context.Context, root string, level []string) (files []string, err error) {
	for len(level) > 0 {
		var nextLevel []string
		gitIgnores := ignoredByGit(ctx, root, level)
		if ctx.Err() != nil {
			return nil, ctx.Err() // git's answer may be incomplete
		}
		for _, path := range level {
			info, err := os.Lstat(path)
			if err != nil {
				continue
			}
			if path != root && (gitIgnores[path] || toolFiles().MatchString(info.Name()) || t.skip(path)) {
				continue
			}
			if !info.IsDir() {
				files = append(files, path)
				continue
			}
			// Watching comes before listing, or a file made in between would be missed.
			err = t.events.Add(path)
			if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
				return nil, limitError(err)
			}
			entries, _ := os.ReadDir(path) // a run cannot depend on what cannot be read
			for _, entry := range entries {
				nextLevel = append(nextLevel, filepath.Join(path, entry.Name()))
			}
		}
		level = nextLevel
	}
	return files, nil
}

// Next waits until files have changed since the last call, and returns them sorted by path.
func (t *Tree) Next(ctx context.Context) ([]Change, error) {
	// Events that are queued already come from the time of the caller's last run.
	changes, err := t.nextBatch(ctx, false)
	changes = t.dropRunOutput(changes)
	for len(changes) == 0 && err == nil {
		changes, err = t.nextBatch(ctx, true)
	}
	return changes, err
}

// nextBatch returns the changes behind one burst of events. With block set, it waits for a first event.
func (t *Tree) nextBatch(ctx context.Context, block bool) ([]Change, error) {
	touched, err := t.collectEvents(ctx, block)
	if err != nil {
		return nil, err
	}
	return t.compare(ctx, touched)
}

// collectEvents returns the paths of events, once there is a pause in them. With block set, it waits for a first event.
func (t *Tree) collectEvents(ctx context.Context, block bool) (map[string]bool, error) {
	touched := map[string]bool{}
	var pause, limit <-chan time.Time
	if !block {
		pause = time.After(quietPeriod)
	}
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-pause:
			return touched, nil
		case <-limit:
			return touched, nil
		case err := <-t.events.Errors:
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				return nil, fmt.Errorf("watching files: %w", err)
			}
			for _, root := range t.roots {
				touched[root] = true
			}
		case event := <-t.events.Events:
			if event.Op == fsnotify.Chmod || toolFiles().MatchString(filepath.Base(event.Name)) {
				continue
			}
			touched[event.Name] = true
		}
		pause = time.After(quietPeriod)
		if limit == nil {
			limit = time.After(maxSettleTime)
		}
	}
}

// compare returns how the files at and below the touched paths differ from t.files, and updates t.files.
func (t *Tree) compare(ctx context.Context, touched map[string]bool) (changes []Change, err error) {
	if len(touched) == 0 {
		return nil, nil
	}
	for _, root := range t.roots {
		var inRoot []string
		for path := range touched {
			if paths.Contains(root, path) {
				inRoot = append(inRoot, path)
			}
		}
		files, err := t.scan(ctx, root, inRoot)
		if err != nil {
			return nil, err
		}
		for _, path := range files {
			old, known := t.files[path]
			t.files[path] = digest(path)
			if t.files[path] != old {
				changes = append(changes, Change{Path: path, New: !known})
			}
		}
	}
	for path := range t.files {
		if !selfOrParentIn(touched, path) {
			continue
		}
		if _, err := os.Lstat(path); err != nil {
			delete(t.files, path)
			changes = append(changes, Change{Path: path, Deleted: true})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, nil
}

// selfOrParentIn reports whether set has path or a folder above it.
func selfOrParentIn(set map[string]bool, path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if set[path] {
			return true
		}
	}
	return false
}

// digest returns a hash of a file's content. A file that cannot be read counts as empty.
func digest(path string) string {
	hash := sha256.New()
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		if file, err := os.Open(path); err == nil {
			_, _ = io.Copy(hash, file)
			file.Close()
		}
	}
	return string(hash.Sum(nil))
}

// dropRunOutput removes the files that change during every run. Without it, a
// build that writes a log among its sources would start runs for ever.
func (t *Tree) dropRunOutput(changes []Change) []Change {
	previous := t.streaks
	t.streaks = map[string]int{}
	return slices.DeleteFunc(changes, func(c Change) bool {
		t.streaks[c.Path] = previous[c.Path] + 1
		if t.streaks[c.Path] < maxStreak {
			return false
		}
		t.notice(c.Path + " changes during every run, so it does not start another: have git ignore it, or save it again")
		return true
	})
}
