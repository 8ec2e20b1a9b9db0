package snapshots

import (
	"context"
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/host/box"
)

// removeChanged removes everything that is not as the last fork left it, and marks the entries that
// are then missing. It costs one stat for each suspect, and lists only the folders that changed.
func (f *fork) removeChanged(ctx context.Context) error {
	if err := f.makeWritable(0); err != nil {
		return err
	}
	if err := f.compareFolder(ctx, unix.AT_FDCWD, f.root, 0); err != nil {
		return err
	}
	// If one name of a file must be made again, all its hard links must be.
	for _, i := range f.links {
		if f.missing[i] {
			if err := f.removeEntry(f.entries[i].Link); err != nil {
				return err
			}
		}
	}
	for _, i := range f.links {
		if f.missing[f.entries[i].Link] {
			if err := f.removeEntry(i); err != nil {
				return err
			}
		}
	}
	return nil
}

// compareFolder compares the contents of entry dir, which is a real folder with that name in the
// open folder parentFD. If the folder itself has changed, the caller has made it writable.
func (f *fork) compareFolder(ctx context.Context, parentFD int, name string, dir int) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	fd, err := unix.Openat(parentFD, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return pathError("open", f.abs(dir), err)
	}
	defer unix.Close(fd)
	folderChanged := f.writable[dir]
	mayHoldUnknown := folderChanged
	for _, i := range f.children[dir] {
		if !folderChanged && !f.isSuspect(i) {
			continue
		}
		if f.entries[i].Rename && f.rootsChanged {
			mayHoldUnknown = true // The entry is still there under its former name.
		}
		if err := f.compareEntry(ctx, fd, i); err != nil {
			return err
		}
	}
	if mayHoldUnknown {
		return f.removeUnknown(dir)
	}
	return nil
}

// compareEntry compares entry i, which belongs in the open folder parentFD, and removes it if it has changed.
func (f *fork) compareEntry(ctx context.Context, parentFD, i int) error {
	e := &f.entries[i]
	name := f.name(i)
	var st unix.Stat_t
	err := unix.Fstatat(parentFD, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, unix.ENOENT) {
		f.markMissing(i)
		return nil
	}
	if err != nil {
		return pathError("lstat", f.abs(i), err)
	}
	if e.Kind != folder {
		namesOldRoots := e.Rewrite && f.rootsChanged
		if namesOldRoots || !f.unchanged(contentEntry(f.entries, i), &st) {
			return f.removeEntry(i)
		}
		return nil
	}
	unchanged := f.unchanged(i, &st)
	if !f.canReuseFolder(i, &st) || !unchanged && !f.hasPlainFlags(i) {
		return f.removeEntry(i)
	}
	if unchanged && !f.isSuspect(i) {
		return nil
	}
	if !e.ownerCanList() || !unchanged {
		if err := f.makeWritable(i); err != nil {
			return err
		}
	}
	return f.compareFolder(ctx, parentFD, name, i)
}

// unchanged reports whether st proves that entry i is as the last fork left it.
func (f *fork) unchanged(i int, st *unix.Stat_t) bool {
	was := &f.stats[i]
	switch {
	case f.detection == detectNothing:
		return false
	case was.ctime.Nano() >= f.forkTime:
		return false // A change in the same tick would have kept this ctime.
	case f.detection == detectByAtime && f.entries[i].Kind == regular && st.Atim != was.atime:
		return false
	}
	return st.Ino == was.ino && st.Size == was.size && st.Ctim == was.ctime && st.Mtim == was.mtime
}

// canReuseFolder reports whether st is that of a folder with the right owner, so that
// setting its mode, time and attributes is enough to make it entry i.
func (f *fork) canReuseFolder(i int, st *unix.Stat_t) bool {
	if modeOf(st)&unix.S_IFMT != unix.S_IFDIR {
		return false
	}
	was := &f.stats[i]
	if was.ino == 0 {
		// No fork of this snapshot made it, so compare it with a folder that we would make.
		return int(st.Uid) == os.Geteuid() && int(st.Gid) == os.Getegid()
	}
	return st.Uid == was.uid && st.Gid == was.gid
}

// hasPlainFlags reports whether a folder has the flags of a new one, and none that chattr has set since.
func (f *fork) hasPlainFlags(dir int) bool {
	flags, ok := box.FolderFlags(f.abs(dir))
	return ok && flags == f.rootFlags
}

// makeWritable resets a folder to the mode 0700 with no extended attributes, until finish restores them.
// What is made in it then inherits no group and no access list.
func (f *fork) makeWritable(dir int) error {
	if f.writable[dir] {
		return nil
	}
	f.writable[dir] = true
	path := f.abs(dir)
	if err := os.Chmod(path, 0o700); err != nil {
		return err
	}
	return clearAttrs(path)
}

// removeEntry removes entry i from the disk, and marks it as missing.
func (f *fork) removeEntry(i int) error {
	if f.missing[i] {
		return nil
	}
	f.markMissing(i)
	if err := f.makeWritable(f.entries[i].Parent); err != nil {
		return err
	}
	return box.RemoveAll(f.abs(i))
}

// markMissing marks entry i as missing, with all that is below it.
func (f *fork) markMissing(i int) {
	f.missing[i] = true
	for _, child := range f.children[i] {
		f.markMissing(child)
	}
}

// removeUnknown removes whatever is in the folder dir and not in the snapshot, except journey's own files.
func (f *fork) removeUnknown(dir int) error {
	if err := f.makeWritable(dir); err != nil {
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
		isOurs := dir == 0 && box.IsReservedName(d.Name())
		if known[d.Name()] || isOurs {
			continue
		}
		if err := box.RemoveAll(path + "/" + d.Name()); err != nil {
			return err
		}
	}
	return nil
}
