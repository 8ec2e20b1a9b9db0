package snapshots

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/host/box"
)

// tree is a box's files as they are on the disk. Each slice has an item for each entry.
type tree struct {
	root    string
	entries []entry
	paths   []string // under the root
	stamps  []stamp
	byPath  map[string]int

	skip     func(rel string, d fs.DirEntry) bool
	inodes   map[[2]uint64]int
	loosened []int
	devices  []string
}

// readTree lists root. What its owner may not read is made readable until close.
func readTree(ctx context.Context, root string, skip func(string, fs.DirEntry) bool) (*tree, error) {
	t := &tree{root: root, skip: skip, byPath: map[string]int{}, inodes: map[[2]uint64]int{}}
	if err := t.add(ctx, 0, "."); err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *tree) abs(i int) string { return t.root + "/" + t.paths[i] }

func (t *tree) close() {
	for _, i := range slices.Backward(t.loosened) {
		_ = unix.Chmod(t.abs(i), t.entries[i].Mode) // it let us change the mode a moment ago
	}
	t.loosened = nil
}

func (t *tree) add(ctx context.Context, parent int, rel string) error {
	abs, i := t.root+"/"+rel, len(t.entries)
	if i >= maxEntries {
		return fmt.Errorf("the box has more than %d files", maxEntries)
	}
	var st unix.Stat_t
	if err := unix.Lstat(abs, &st); errors.Is(err, unix.ENOENT) && i > 0 {
		return nil
	} else if err != nil {
		return pathError("lstat", abs, err)
	}
	e := entry{Parent: parent, Name: path.Base(rel), Mode: modeOf(&st) & 0o7777}
	e.Seconds, e.Nanos = st.Mtim.Unix()
	var needs uint32
	var err error
	switch modeOf(&st) & unix.S_IFMT {
	case unix.S_IFDIR:
		e.Kind, needs = folder, 0o500
	case unix.S_IFREG:
		e.Kind, e.Size, needs = regular, st.Size, 0o400
	case unix.S_IFLNK:
		e.Kind = symlink
		if e.Target, err = os.Readlink(abs); err != nil {
			return err
		}
	case unix.S_IFIFO:
		e.Kind = pipe
	case unix.S_IFSOCK:
		return nil // nothing without its process
	default:
		t.devices = append(t.devices, rel)
		return nil
	}
	s := stampOf(&st)
	if e.Kind != folder && st.Nlink > 1 {
		if link, ok := t.inodes[[2]uint64{s.dev, s.ino}]; ok {
			e, needs = entry{Parent: parent, Name: e.Name, Kind: hardLink, Link: link}, 0
		} else {
			t.inodes[[2]uint64{s.dev, s.ino}] = i
		}
	}
	t.entries, t.paths, t.stamps = append(t.entries, e), append(t.paths, rel), append(t.stamps, s)
	t.byPath[rel] = i
	if e.Mode&needs != needs && unix.Chmod(abs, e.Mode|needs) == nil {
		t.loosened = append(t.loosened, i)
	}
	if e.Kind != hardLink {
		if t.entries[i].Attrs, err = readAttrs(abs); err != nil {
			return err
		}
	}
	if e.Kind == folder {
		return t.addChildren(ctx, i)
	}
	return nil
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
		if dir == 0 && box.Ours(rel) || t.skip != nil && t.skip(rel, child) {
			continue
		}
		if err := t.add(ctx, dir, rel); err != nil {
			return err
		}
	}
	return nil
}

// ofKind gives the numbers of the entries of one kind.
func (t *tree) ofKind(k kind) (numbers []int) {
	for i := range t.entries {
		if t.entries[i].Kind == k {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

// inParallel calls do for each number. Neighbours go to one goroutine, because
// the kernel lets only one at a time add to a folder.
func inParallel(ctx context.Context, numbers []int, do func(i int, buf *buffers) error) error {
	const batch = 64
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	work := func() error {
		var buf buffers
		for {
			start := int(next.Add(batch)) - batch
			if start >= len(numbers) || ctx.Err() != nil {
				return context.Cause(ctx)
			}
			for _, i := range numbers[start:min(start+batch, len(numbers))] {
				if err := do(i, &buf); err != nil {
					return err
				}
			}
		}
	}
	for range min(runtime.GOMAXPROCS(0), 8, (len(numbers)+batch-1)/batch) {
		group.Go(work)
	}
	return group.Wait()
}
