package box

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/gitindex"
)

// Change is a file or folder that differs between two moments.
type Change struct {
	Path string // relative to the box's root: project/a.txt
	Kind string // created, modified or deleted
	Dir  bool
	Link bool // it is a symlink, or was one until it was deleted
}

// ctimeLag is how far a file's ctime may lag behind the clock.
const ctimeLag = 20 * time.Millisecond

// maxIndexSize is the largest file that is read whole to see whether it is git's index.
const maxIndexSize = 64 << 20

// fileState is what a scan records of one file. A change of its times alone does not count.
type fileState struct {
	mode  fs.FileMode
	owner [2]uint32 // the user and the group
	hash  uint64
	// stamp lets the next scan reuse hash. It is zero for a file that changed
	// so recently that another write could leave its ctime the same.
	stamp fileStamp
}

func (s fileState) isLink() bool { return s.mode&fs.ModeSymlink != 0 }

// fileStamp differs whenever a file may have been written.
type fileStamp struct {
	inode       uint64
	ctime, size int64
}

// Scanner finds what changes below a folder. It reads a file again only if that may have been written.
type Scanner struct {
	Root   string
	Hidden func(rel string) bool // reports whether to leave out a file, or a folder with all that is in it

	seed maphash.Seed
	last Scan
	err  error // why a scan could not see every file
}

// Scan is the state of a Scanner's files at one moment, by path relative to its root.
type Scan map[string]fileState

// NewScanner returns a scanner of every file in the box, except journey's own.
func (b *Box) NewScanner() *Scanner { return &Scanner{Root: b.Root, Hidden: hiddenFromChanges} }

// Mark records the state of the box's files, and returns a number to pass to Changes.
func (b *Box) Mark() int {
	if b.scanner == nil {
		b.scanner = b.NewScanner()
	}
	return b.markWith(b.scanner)
}

// MarkRepo is Mark for the copy of the working tree that a remote box has, which Mark leaves out.
func (b *Box) MarkRepo() int {
	if b.repoScanner == nil {
		outside := func(rel string) bool { return rel != repoName && !strings.HasPrefix(rel, repoName+"/") }
		b.repoScanner = &Scanner{Root: b.Root, Hidden: outside}
	}
	return b.markWith(b.repoScanner)
}

// mark is a scan, with the scanner that made it.
type mark struct {
	scanner *Scanner
	scan    Scan
}

func (b *Box) markWith(s *Scanner) int {
	b.marks = append(b.marks, mark{s, s.Scan()})
	return len(b.marks) - 1
}

// Changes returns what differs since Mark returned mark, sorted by path.
func (b *Box) Changes(mark int) ([]Change, error) {
	if mark < 0 || mark >= len(b.marks) {
		return nil, errors.New("the box was not marked")
	}
	changes, err := b.marks[mark].scanner.Changes(b.marks[mark].scan)
	if err != nil {
		return nil, fmt.Errorf("cannot tell what changed in the box: %w", err)
	}
	return changes, nil
}

// Changes returns what differs from an earlier scan, sorted by path.
func (s *Scanner) Changes(before Scan) ([]Change, error) {
	after := s.Scan()
	if s.err != nil {
		return nil, s.err
	}
	var changes []Change
	for path, now := range after {
		was, found := before[path]
		switch {
		case !found:
			changes = append(changes, Change{path, "created", now.mode.IsDir(), now.isLink()})
		case was.mode != now.mode || was.owner != now.owner || was.hash != now.hash:
			changes = append(changes, Change{path, "modified", now.mode.IsDir() && was.mode.IsDir(), now.isLink()})
		}
	}
	for path, was := range before {
		if _, found := after[path]; !found {
			changes = append(changes, Change{path, "deleted", was.mode.IsDir(), was.isLink()})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	return changes, nil
}

// Scan returns the state of the files.
func (s *Scanner) Scan() Scan {
	if s.last == nil {
		s.seed = maphash.MakeSeed()
	}
	states := make(Scan, len(s.last))
	settledBefore := time.Now().Add(-ctimeLag).UnixNano()
	var restore []func()
	walkErr := filepath.WalkDir(s.Root, func(path string, entry fs.DirEntry, err error) error {
		var stat unix.Stat_t
		if err == nil {
			err = os.NewSyscallError("lstat "+path, unix.Lstat(path, &stat))
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) {
			return nil // it went while we looked
		}
		if err != nil {
			return err
		}
		// A folder that its owner may not list is opened for the scan.
		if mode := uint32(stat.Mode & 0o7777); entry.IsDir() && mode&0o500 != 0o500 && unix.Chmod(path, mode|0o500) == nil { //nolint:unconvert // Mode is narrower on macOS
			restore = append(restore, func() { _ = unix.Chmod(path, mode) }) // the same call has just worked
		}
		if path == s.Root {
			return nil
		}
		rel := path[len(s.Root)+1:]
		if s.Hidden(rel) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		state := fileState{mode: entry.Type() | fs.FileMode(stat.Mode&0o7777), owner: [2]uint32{stat.Uid, stat.Gid}}
		stamp := fileStamp{inode: stat.Ino, ctime: stat.Ctim.Nano(), size: stat.Size}
		if last := s.last[rel]; last.stamp == stamp {
			state.hash = last.hash
		} else {
			state.hash = contentHash(s.seed, path, entry.Type(), stamp)
		}
		if stamp.ctime < settledBefore {
			state.stamp = stamp
		}
		states[rel] = state
		return nil
	})
	for _, undo := range slices.Backward(restore) {
		undo()
	}
	s.err = cmp.Or(s.err, walkErr)
	s.last = states
	return states
}

// hiddenFromChanges reports whether journey itself writes the path rel.
// The runtime folder is scanned, because the product may write there too.
func hiddenFromChanges(rel string) bool {
	if rel == runtimeName {
		return false
	}
	return IsReservedName(rel) || rel == SensitiveList || rel == LoginList || isPrivate(rel)
}

// contentHash hashes a file's content or a symlink's target. For a file that cannot be read it hashes the stamp.
func contentHash(seed maphash.Seed, path string, kind fs.FileMode, stamp fileStamp) uint64 {
	switch {
	case kind&fs.ModeSymlink != 0:
		target, _ := os.Readlink(path)
		return maphash.String(seed, target)
	case !kind.IsRegular():
		return 0
	}
	if filepath.Base(path) == "index" && stamp.size < maxIndexSize {
		// Even `git status` rewrites the times in git's index, so only what is staged is compared.
		data, _ := os.ReadFile(path) // Parse then fails too
		if index, err := gitindex.Parse(data); err == nil {
			return maphash.Bytes(seed, index.Staged())
		}
	}
	var hash maphash.Hash
	hash.SetSeed(seed)
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		_, err = io.Copy(&hash, file)
	}
	if err != nil {
		return maphash.Comparable(seed, stamp)
	}
	return hash.Sum64()
}
