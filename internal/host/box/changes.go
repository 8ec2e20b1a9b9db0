package box

import (
	"cmp"
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/gitindex"
)

// Change is a file or folder that differs between two moments.
type Change struct {
	Path string // relative to the box's root: project/a.txt
	Kind string // created, modified or deleted
	Dir  bool
}

// clockTick is how far a file's ctime may lag behind the clock.
const clockTick = 20 * time.Millisecond

// maxIndex bounds the file that is read whole to see whether it is git's index.
const maxIndex = 64 << 20

// entry is a file's content and mode. Times do not count as a change.
type entry struct {
	mode fs.FileMode
	hash uint64
	// A file with the same stamp as at the last scan is not read again. A recent one has none.
	stamp [3]int64
}

type scans struct {
	seed   maphash.Seed
	marked []map[string]entry
	last   map[string]entry
}

// Mark notes the state of the box's files, and gives a number for Changes.
func (b *Box) Mark() int {
	b.scans.marked = append(b.scans.marked, b.scan())
	return len(b.scans.marked) - 1
}

// Changes lists what differs since Mark gave that number, by path.
func (b *Box) Changes(mark int) ([]Change, error) {
	if mark < 0 || mark >= len(b.scans.marked) {
		return nil, errors.New("the box was not marked")
	}
	before, after := b.scans.marked[mark], b.scan()
	var changes []Change
	for path, now := range after {
		switch was, found := before[path]; {
		case !found:
			changes = append(changes, Change{path, "created", now.mode.IsDir()})
		case was.mode != now.mode || was.hash != now.hash:
			changes = append(changes, Change{path, "modified", now.mode.IsDir() && was.mode.IsDir()})
		}
	}
	for path, was := range before {
		if _, found := after[path]; !found {
			changes = append(changes, Change{path, "deleted", was.mode.IsDir()})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	return changes, nil
}

func (b *Box) scan() map[string]entry {
	if b.scans.last == nil {
		b.scans.seed = maphash.MakeSeed()
	}
	entries := make(map[string]entry, len(b.scans.last))
	settled := time.Now().Add(-clockTick).UnixNano()
	// What cannot be read shows in its mode, or by being gone.
	_ = filepath.WalkDir(b.Root, func(path string, d fs.DirEntry, err error) error {
		var stat unix.Stat_t
		if err != nil || path == b.Root || unix.Lstat(path, &stat) != nil {
			return nil
		}
		rel := path[len(b.Root)+1:]
		if Ours(rel) && rel != runtimeName || rel == SensitiveList || isPrivate(rel) {
			if d.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		e := entry{mode: d.Type() | fs.FileMode(stat.Mode&0o7777)}
		stamp := [3]int64{int64(stat.Ino), stat.Ctim.Nano(), stat.Size}
		if last := b.scans.last[rel]; last.stamp == stamp {
			e.hash = last.hash
		} else {
			e.hash = contentHash(b.scans.seed, path, d.Type(), stamp)
		}
		if stamp[1] < settled {
			e.stamp = stamp
		}
		entries[rel] = e
		return nil
	})
	b.scans.last = entries
	return entries
}

func contentHash(seed maphash.Seed, path string, kind fs.FileMode, stamp [3]int64) uint64 {
	switch {
	case kind&fs.ModeSymlink != 0:
		target, _ := os.Readlink(path)
		return maphash.String(seed, target)
	case !kind.IsRegular():
		return 0
	}
	if filepath.Base(path) == "index" && stamp[2] < maxIndex {
		// Even `git status` rewrites the times in its index.
		data, _ := os.ReadFile(path) // what cannot be read is no index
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
