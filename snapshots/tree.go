package snapshots

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/host/box"
)

// tree is a listing of a box's files as they are on the disk. Entries are known by their
// index, and entry 0 is the root.
type tree struct {
	root    string
	entries []entry
	paths   []string       // for each entry, its path under the root
	stats   []fileStat     // for each entry
	byPath  map[string]int // the reverse of paths

	skip         func(rel string, d fs.DirEntry) bool
	inodes       map[inode]int // the first entry for each file that has hard links
	madeReadable []int         // the entries whose mode restoreModes must put back
	devices      []string      // the paths of the devices, which have no entry
}

// inode identifies a file, whatever its name.
type inode struct{ device, number uint64 }

// readTree lists root, without journey's own files and those for which skip returns true. It makes
// readable whatever its owner may not read, so the caller must call restoreModes when it is done.
func readTree(ctx context.Context, root string, skip func(string, fs.DirEntry) bool) (*tree, error) {
	t := &tree{root: root, skip: skip, byPath: map[string]int{}, inodes: map[inode]int{}}
	if err := t.add(ctx, 0, "."); err != nil {
		t.restoreModes()
		return nil, err
	}
	return t, nil
}

func (t *tree) abs(i int) string { return t.root + "/" + t.paths[i] }

// restoreModes undoes the changes of mode that readTree made.
func (t *tree) restoreModes() {
	for _, i := range slices.Backward(t.madeReadable) {
		_ = unix.Chmod(t.abs(i), t.entries[i].Mode) // The same call worked a moment ago.
	}
	t.madeReadable = nil
}

// add adds the entry at rel, and everything below it. parent is the entry of its folder.
func (t *tree) add(ctx context.Context, parent int, rel string) error {
	abs := t.root + "/" + rel
	i := len(t.entries)
	if i >= maxEntries {
		return fmt.Errorf("the box has more than %d files", maxEntries)
	}
	var st unix.Stat_t
	err := unix.Lstat(abs, &st)
	if errors.Is(err, unix.ENOENT) && i > 0 {
		return nil // It was removed after its folder was listed.
	}
	if err != nil {
		return pathError("lstat", abs, err)
	}

	e := entry{Parent: parent, Name: path.Base(rel), Mode: modeOf(&st) & 0o7777}
	e.Seconds, e.Nanos = st.Mtim.Unix()
	switch modeOf(&st) & unix.S_IFMT {
	case unix.S_IFDIR:
		e.Kind = folder
	case unix.S_IFREG:
		e.Kind = regular
		e.Size = st.Size
	case unix.S_IFLNK:
		e.Kind = symlink
		e.Target, err = os.Readlink(abs)
		if err != nil {
			return err
		}
	case unix.S_IFIFO:
		e.Kind = pipe
	case unix.S_IFSOCK:
		return nil // A socket is useless without its process.
	default:
		t.devices = append(t.devices, rel)
		return nil
	}
	stat := newFileStat(&st)
	if e.Kind != folder && st.Nlink > 1 {
		id := inode{device: stat.dev, number: stat.ino}
		if earlier, seen := t.inodes[id]; seen {
			e = entry{Parent: parent, Name: e.Name, Kind: hardLink, Link: earlier}
		} else {
			t.inodes[id] = i
		}
	}
	t.entries = append(t.entries, e)
	t.paths = append(t.paths, rel)
	t.stats = append(t.stats, stat)
	t.byPath[rel] = i
	if e.Kind == hardLink {
		return nil
	}

	t.makeReadable(i)
	t.entries[i].Attrs, err = readAttrs(abs)
	if err != nil || e.Kind != folder {
		return err
	}
	return t.addChildren(ctx, i)
}

// makeReadable lets the owner read entry i. If the mode cannot be changed, the read itself reports the error.
func (t *tree) makeReadable(i int) {
	e := &t.entries[i]
	var needed uint32
	switch e.Kind {
	case folder:
		needed = 0o500
	case regular:
		needed = 0o400
	}
	if e.Mode&needed == needed {
		return
	}
	if err := unix.Chmod(t.abs(i), e.Mode|needed); err == nil {
		t.madeReadable = append(t.madeReadable, i)
	}
}

func (t *tree) addChildren(ctx context.Context, dir int) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	children, err := os.ReadDir(t.abs(dir))
	if err != nil {
		return err
	}
	for _, child := range children {
		rel := path.Join(t.paths[dir], child.Name())
		if dir == 0 && box.IsReservedName(rel) {
			continue
		}
		if t.skip != nil && t.skip(rel, child) {
			continue
		}
		if err := t.add(ctx, dir, rel); err != nil {
			return err
		}
	}
	return nil
}

// ofKind returns the indexes of the entries of one kind.
func (t *tree) ofKind(k kind) (numbers []int) {
	for i := range t.entries {
		if t.entries[i].Kind == k {
			numbers = append(numbers, i)
		}
	}
	return numbers
}
