package standin

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/platform"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
)

// watcher finds the files that a call changes.
type watcher struct {
	scanners []*box.Scanner
	// onHost is true for a command that does not keep to its box, so that a call's own folders are watched too.
	onHost bool
}

// mark is the state of the watched folders before a call.
type mark map[*box.Scanner]box.Scan

func (w *watcher) mark(call *Call) mark {
	if w.onHost {
		w.add(call.Dir)
		w.add(call.Paths["HOME"])
	}
	m := mark{}
	for _, scanner := range w.scanners {
		m[scanner] = scanner.Scan()
	}
	return m
}

// add watches a folder of the host, unless it is watched already or holds much that no test owns.
func (w *watcher) add(dir string) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || !filepath.IsAbs(dir) {
		return
	}
	home, _ := filepath.EvalSymlinks(os.Getenv("HOME"))
	overlaps := func(s *box.Scanner) bool { return paths.Contains(s.Root, dir) || paths.Contains(dir, s.Root) }
	if paths.Contains(dir, home) || slices.ContainsFunc(w.scanners, overlaps) {
		return
	}
	w.scanners = append(w.scanners, &box.Scanner{Root: dir, Hidden: func(rel string) bool {
		return slices.Contains([]string{"node_modules", ".venv", "target", ".journey"}, rel)
	}})
}

// changes returns what differs from the mark. It leaves out the call's own output, and the files that others are writing.
func (m mark) changes(outputs []fileID) ([]Change, error) {
	var changes []Change
	notItsWork := append(filesBeingWritten(), outputs...)
	for scanner, before := range m {
		found, err := scanner.Changes(before)
		if err != nil {
			return nil, err
		}
		for _, change := range found {
			change.Path = filepath.Join(scanner.Root, change.Path)
			info, err := os.Lstat(change.Path)
			if err != nil || !slices.Contains(notItsWork, idOf(info, nil)) {
				changes = append(changes, Change{change, err == nil && info.Mode().IsRegular() && info.Size() == 0})
			}
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, nil
}

// filesBeingWritten returns the files that the box's processes have open for writing, such as a log or the output
// of the next program in a pipeline. Only Linux tells.
func filesBeingWritten() (files []fileID) {
	if !platform.Current().Proc {
		return nil
	}
	for _, p := range process.Descendants() {
		links, _ := filepath.Glob("/proc/" + strconv.Itoa(p.PID) + "/fd/*") // The pattern is well formed.
		for _, link := range links {
			if info, err := os.Lstat(link); err == nil && info.Mode()&0o200 != 0 {
				files = append(files, idOf(os.Stat(link)))
			}
		}
	}
	return files
}

// fileID identifies a file on this machine.
type fileID struct{ Device, Inode uint64 }

// idOf returns the id of a file from the results of a Stat, or zero if that failed.
func idOf(info fs.FileInfo, err error) fileID {
	if err != nil {
		return fileID{}
	}
	stat := info.Sys().(*syscall.Stat_t)
	return fileID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev is narrower on macOS
}
