package snapshots

import (
	"context"
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/host/box"
)

// clear removes from the tree all that is not as the last fork left it, and marks what is then missing.
// It costs one stat for each entry, and lists only the folders that changed.
func (f *fork) clear(ctx context.Context) error {
	if err := f.open(0); err != nil {
		return err
	}
	if err := f.compareFolder(ctx, unix.AT_FDCWD, f.root, 0); err != nil {
		return err
	}
	var links []int
	for i := range f.entries {
		f.missing[i] = f.missing[i] || f.missing[f.entries[i].Parent]
		if f.entries[i].Kind == hardLink {
			links = append(links, i)
		}
	}
	// The names of one file are made together.
	for _, i := range links {
		if f.missing[i] {
			if err := f.drop(f.entries[i].Link); err != nil {
				return err
			}
		}
	}
	for _, i := range links {
		if f.missing[f.entries[i].Link] {
			if err := f.drop(i); err != nil {
				return err
			}
		}
	}
	return nil
}

// compareFolder looks at what the folder holds. It is a real folder, and opened if it changed.
func (f *fork) compareFolder(ctx context.Context, at int, name string, dir int) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	fd, err := unix.Openat(at, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return pathError("open", f.abs(dir), err)
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	list := f.opened[dir]
	for _, i := range f.children[dir] {
		e, name := &f.entries[i], f.name(i)
		list = list || e.Rename && f.moved
		err := unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW)
		switch {
		case errors.Is(err, unix.ENOENT):
			f.missing[i], err = true, nil
		case err != nil:
			err = pathError("lstat", f.abs(i), err)
		case e.Kind == folder && f.usable(i, &st):
			if !f.unchanged(i, &st) || e.Mode&0o500 != 0o500 {
				err = f.open(i)
			}
			if err == nil {
				err = f.compareFolder(ctx, fd, name, i)
			}
		case e.Kind == folder || e.Rewrite && f.moved || !f.unchanged(first(f.entries, i), &st):
			err = f.drop(i)
		}
		if err != nil {
			return err
		}
	}
	if list {
		return f.removeStrangers(dir)
	}
	return nil
}

func (f *fork) unchanged(i int, st *unix.Stat_t) bool {
	was := &f.stamps[i]
	return st.Ino == was.ino && st.Ctim == was.ctime && was.ctime.Nano() < f.fence &&
		st.Size == was.size && st.Mtim == was.mtime &&
		(!f.byAccess || f.entries[i].Kind != regular || st.Atim == was.atime)
}

// usable says whether a folder can stand for entry i once it has that entry's mode, time and attributes.
func (f *fork) usable(i int, st *unix.Stat_t) bool {
	if modeOf(st)&unix.S_IFMT != unix.S_IFDIR {
		return false
	}
	was := &f.stamps[i]
	if was.ino == 0 { // not made by a fork of this snapshot
		return int(st.Uid) == os.Geteuid() && int(st.Gid) == os.Getegid()
	}
	return st.Uid == was.uid && st.Gid == was.gid
}

// open makes a folder as a new one is, so that what is made in it inherits no group or access list.
func (f *fork) open(dir int) error {
	if f.opened[dir] {
		return nil
	}
	f.opened[dir] = true
	path := f.abs(dir)
	if err := os.Chmod(path, 0o700); err != nil {
		return err
	}
	return clearAttrs(path)
}

// drop removes entry i from the disk, to be made again.
func (f *fork) drop(i int) error {
	if f.missing[i] {
		return nil
	}
	f.missing[i] = true
	if err := f.open(f.entries[i].Parent); err != nil {
		return err
	}
	return box.RemoveAll(f.abs(i))
}

func (f *fork) removeStrangers(dir int) error {
	if err := f.open(dir); err != nil {
		return err
	}
	path := f.abs(dir)
	found, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	known := make(map[string]bool, len(f.children[dir]))
	for _, i := range f.children[dir] {
		known[f.name(i)] = true
	}
	for _, d := range found {
		if known[d.Name()] || dir == 0 && box.Ours(d.Name()) {
			continue
		}
		if err := box.RemoveAll(path + "/" + d.Name()); err != nil {
			return err
		}
	}
	return nil
}
