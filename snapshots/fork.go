package snapshots

import (
	"context"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/rewrite"
)

// Baseline is what a fork left on the disk. With it, the next fork into that tree puts back only what differs.
type Baseline struct {
	manifest *manifest
	roots    Roots
	stamps   []stamp // by entry
	// fence is the file system's time after the fork. ctime moves in ticks, so a file
	// whose ctime is not older could have changed again and kept it.
	fence int64
}

// fork is one Fork at work. Each slice has an item for each entry.
type fork struct {
	*Snapshot
	entries      []entry
	root         string
	paths, names *rewrite.Rewriter
	moved        bool // the roots are not those of the baseline
	byAccess     bool // see hidesWrites

	stamps  []stamp
	fence   int64
	missing []bool // it has to be made
	opened  []bool // a folder that can be written to, and needs its mode and time set at the end
}

// Fork makes the folder to.Box, whatever it holds, a faithful copy of the snapshot. No
// process may be using it. used is what the last fork into that tree gave, or nil, and
// is spent; the tree may have been renamed since.
func (s *Snapshot) Fork(ctx context.Context, to Roots, used *Baseline) (*Baseline, error) {
	m := s.manifest
	n := len(m.Entries)
	if used == nil || used.manifest != m {
		used = &Baseline{manifest: m, stamps: make([]stamp, n)}
	}
	f := &fork{
		Snapshot: s, entries: m.Entries, root: to.Box, paths: m.Roots.paths(to), names: m.Roots.names(to),
		moved: used.roots != to, stamps: used.stamps, fence: used.fence, missing: make([]bool, n), opened: make([]bool, n),
	}
	used.manifest = nil
	var blind bool
	if f.byAccess, blind = hidesWrites(to.Box); blind {
		f.fence = 0
	}
	if err := f.clear(ctx); err != nil {
		return nil, err
	}
	if err := f.create(ctx); err != nil {
		return nil, err
	}
	if err := f.finish(); err != nil {
		return nil, err
	}
	return &Baseline{manifest: m, roots: to, stamps: f.stamps, fence: f.fence}, nil
}

func (f *fork) name(i int) string {
	if f.entries[i].Rename {
		return f.names.String(f.entries[i].Name)
	}
	return f.entries[i].Name
}

func (f *fork) abs(i int) string {
	if i == 0 {
		return f.root
	}
	return f.abs(f.entries[i].Parent) + "/" + f.name(i)
}

// create makes the missing entries. Every call that it makes fails on a name that is
// taken, so no entry can be made through a symlink of the same name.
func (f *fork) create(ctx context.Context) error {
	var files, links []int
	for i, missing := range f.missing {
		if !missing {
			continue
		}
		if err := f.open(f.entries[i].Parent); err != nil {
			return err
		}
		switch f.entries[i].Kind {
		case folder:
			if err := os.Mkdir(f.abs(i), 0o700); err != nil {
				return err
			}
			f.opened[i] = true
		case hardLink:
			links = append(links, i)
		default:
			files = append(files, i)
		}
	}
	if err := inParallel(ctx, files, func(i int, buf *buffers) error { return f.createFile(ctx, i, buf) }); err != nil {
		return err
	}
	for _, i := range links {
		source, path := f.entries[i].Link, f.abs(i)
		if err := unix.Linkat(unix.AT_FDCWD, f.abs(source), unix.AT_FDCWD, path, 0); err != nil {
			return pathError("link", path, err)
		}
		if err := f.restamp(source, path); err != nil {
			return err
		}
	}
	return nil
}

func (f *fork) restamp(i int, path string) (err error) {
	f.stamps[i], err = readStamp(path)
	return err
}

func (f *fork) createFile(ctx context.Context, i int, buf *buffers) (err error) {
	e, path := &f.entries[i], f.abs(i)
	switch {
	case e.Kind == symlink && e.Rewrite:
		err = os.Symlink(f.paths.String(e.Target), path)
	case e.Kind == symlink:
		err = os.Symlink(e.Target, path)
	case e.Kind == pipe:
		err = pathError("mkfifo", path, unix.Mkfifo(path, 0o600))
	default:
		err = f.write(ctx, path, e, buf)
	}
	if err != nil {
		return err
	}
	if err := setMeta(path, e); err != nil {
		return err
	}
	return f.restamp(i, path)
}

func (f *fork) write(ctx context.Context, path string, e *entry, buf *buffers) error {
	// os.OpenFile would offer each file to the poller, which costs more calls than writing it.
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return pathError("create", path, err)
	}
	file := os.NewFile(uintptr(fd), path)
	defer file.Close()
	var out io.WriteCloser
	if e.Rewrite {
		out = f.paths.Writer(file)
	}
	exact := true // whether the writes give the file its size
	for n, number := range e.Chunks {
		offset := int64(n) * chunkSize
		size := int(min(chunkSize, e.Size-offset))
		read := func() ([]byte, error) { return f.read(number, size, buf) }
		if out == nil && (number == hole || f.clones.clone(f.root, number, size, read, fd, offset)) {
			exact = false
			continue
		}
		data, err := read()
		switch {
		case err != nil:
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case out != nil:
			_, err = out.Write(data)
		default:
			_, err = file.WriteAt(data, offset)
		}
		if err != nil {
			return err
		}
	}
	if out != nil {
		err = out.Close()
	} else if !exact {
		err = file.Truncate(e.Size)
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// finish refreshes git's indexes, closes the folders, deepest first, and sets the fence.
func (f *fork) finish() error {
	for n := range f.manifest.Indexes {
		index := &f.manifest.Indexes[n]
		if !f.missing[index.Entry] && !slices.ContainsFunc(index.Clean, func(t tracked) bool { return f.missing[t.Entry] }) {
			continue
		}
		path := f.abs(index.Entry)
		if err := index.refresh(path, &f.entries[index.Entry], f.stamps); err != nil {
			return err
		}
		if err := f.restamp(index.Entry, path); err != nil {
			return err
		}
	}
	for i := len(f.entries) - 1; i > 0; i-- {
		if !f.opened[i] {
			continue
		}
		path := f.abs(i)
		if err := setMeta(path, &f.entries[i]); err != nil {
			return err
		}
		if err := f.restamp(i, path); err != nil {
			return err
		}
	}
	root := f.entries[0]
	root.Mode |= 0o700
	// Since Linux 6.13 a change that follows a stat gets a finer time than the tick's, so
	// the second round gives a fence that is later than every stamp.
	for range 2 {
		if err := setMeta(f.root, &root); err != nil {
			return err
		}
		if err := f.restamp(0, f.root); err != nil {
			return err
		}
	}
	f.fence = f.stamps[0].ctime.Nano()
	return nil
}
