// Package watch tells which files of some folders were saved, once the saving has settled.
//
// It compares files with what it last saw, and uses the system's events only to
// know where to look. So however an editor saves, the answer is the file saved.
package watch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/journey/journey/internal/base/lazy"
)

const (
	quiet      = 100 * time.Millisecond // the pause that ends a save
	mostSettle = 2 * time.Second        // so that a file which is always being written holds nothing up
	// mostEchoes is in how many rounds on end a file may change before it is taken for their output.
	mostEchoes = 5
)

// Change is a file that is not as it was.
type Change struct {
	Path         string
	New, Deleted bool
}

// Tree watches folders, with all below them that git does not ignore.
type Tree struct {
	events *fsnotify.Watcher
	ours   func(path string) bool
	notice func(string)
	roots  []string
	files  map[string]string // the digest of each, once it has been saved
	echoes map[string]int
}

// New gives a Tree that passes over the files for which ours holds. Close it.
func New(ours func(path string) bool, notice func(string)) (*Tree, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, limitError(err)
	}
	return &Tree{events: events, ours: ours, notice: notice, files: map[string]string{}}, nil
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

func within(path, dir string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

// Add watches a folder or a file, also one that git ignores, unless it is watched already.
func (t *Tree) Add(dir string) error {
	if slices.Contains(t.roots, dir) || slices.Contains(t.events.WatchList(), dir) {
		return nil
	}
	t.roots = append(t.roots, dir)
	// Only its folder sees a file being replaced.
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		if err := t.events.Add(filepath.Dir(dir)); err != nil {
			return limitError(err)
		}
	}
	files, err := t.scan(dir, []string{dir})
	for _, path := range files {
		t.files[path] = ""
	}
	return err
}

// noise is what editors and tools write beside the files that people save.
var noise = lazy.Regexp(`^(\.git|\.hg|\.jj|\.journey|\.idea|node_modules|__pycache__|\.DS_Store|\.#.*|#.*#|\..*\.sw[a-px]|.*~|.*\.journey-tmp)$`)

// scan gives the files at and below paths, and watches the folders among them. It asks git once for each level.
func (t *Tree) scan(root string, paths []string) (files []string, err error) {
	for len(paths) > 0 {
		var below []string
		ignored := ignoredByGit(root, paths)
		for _, path := range paths {
			info, err := os.Lstat(path)
			if err != nil || path != root && (ignored[path] || noise().MatchString(info.Name()) || t.ours(path)) {
				continue
			} else if !info.IsDir() {
				files = append(files, path)
				continue
			}
			// Watching comes before listing, or a file made in between would be missed.
			if err := t.events.Add(path); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
				return nil, limitError(err)
			}
			entries, _ := os.ReadDir(path) // what cannot be read is no row's input
			for _, entry := range entries {
				below = append(below, filepath.Join(path, entry.Name()))
			}
		}
		paths = below
	}
	return files, nil
}

func ignoredByGit(root string, paths []string) map[string]bool {
	ask := func(paths ...string) string {
		cmd := exec.Command("git", "-C", root, "check-ignore", "-z", "--stdin")
		cmd.Stdin = strings.NewReader(strings.Join(paths, "\x00"))
		out, _ := cmd.Output() // it fails when none is ignored, and outside a repository
		return string(out)
	}
	ignored := map[string]bool{}
	for path := range strings.SplitSeq(ask(append([]string{root}, paths...)...), "\x00") {
		ignored[path] = true
	}
	if ignored[root] { // a project in an ignored folder is not git's business at all
		return nil
	}
	return ignored
}

// Next waits until files have changed since the last call, and gives them in order.
func (t *Tree) Next(ctx context.Context) ([]Change, error) {
	// What is waiting already was written during the caller's round.
	for echo := true; ; echo = false {
		touched, err := t.settle(ctx, !echo)
		if err != nil {
			return nil, err
		}
		changes, err := t.compare(touched)
		if echo {
			changes = t.dropEchoes(changes)
		}
		if len(changes) > 0 || err != nil {
			return changes, err
		}
	}
}

// settle gathers the paths of events until there is a pause. Unless it is to wait, there may be none.
func (t *Tree) settle(ctx context.Context, wait bool) (map[string]bool, error) {
	touched := map[string]bool{}
	var pause, limit <-chan time.Time
	if !wait {
		pause = time.After(quiet)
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
			if event.Op == fsnotify.Chmod || noise().MatchString(filepath.Base(event.Name)) {
				continue
			}
			touched[event.Name] = true
		}
		if pause = time.After(quiet); limit == nil {
			limit = time.After(mostSettle)
		}
	}
}

func (t *Tree) compare(touched map[string]bool) (changes []Change, err error) {
	if len(touched) == 0 {
		return nil, nil
	}
	for _, root := range t.roots {
		paths := slices.DeleteFunc(slices.Collect(maps.Keys(touched)), func(path string) bool { return !within(path, root) })
		files, err := t.scan(root, paths)
		if err != nil {
			return nil, err
		}
		for _, path := range files {
			old, known := t.files[path]
			if t.files[path] = digest(path); t.files[path] != old {
				changes = append(changes, Change{Path: path, New: !known})
			}
		}
	}
	for path := range t.files {
		for above := path; above != filepath.Dir(above); above = filepath.Dir(above) {
			if !touched[above] {
				continue
			}
			if _, err := os.Lstat(path); err != nil {
				delete(t.files, path)
				changes = append(changes, Change{Path: path, Deleted: true})
			}
			break
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, nil
}

// digest is never empty. What cannot be read has that of no content.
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

// dropEchoes ends the loop that a build makes when it writes a log among its sources.
func (t *Tree) dropEchoes(changes []Change) []Change {
	last := t.echoes
	t.echoes = map[string]int{}
	return slices.DeleteFunc(changes, func(c Change) bool {
		if t.echoes[c.Path] = last[c.Path] + 1; t.echoes[c.Path] < mostEchoes {
			return false
		}
		t.notice(c.Path + " changes during every run, so it does not start another: have git ignore it, or save it again")
		return true
	})
}
