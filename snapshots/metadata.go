package snapshots

import (
	"io/fs"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/gitindex"
)

// fileStat is the part of a stat by which a change to a file is detected. A program can
// restore all of it after a change, except the ctime.
type fileStat struct {
	dev, ino            uint64
	uid, gid            uint32
	size                int64
	ctime, mtime, atime unix.Timespec
}

//nolint:unconvert // the fields' types differ between systems
func newFileStat(st *unix.Stat_t) fileStat {
	return fileStat{
		dev:   uint64(st.Dev),
		ino:   st.Ino,
		uid:   st.Uid,
		gid:   st.Gid,
		size:  st.Size,
		ctime: st.Ctim,
		mtime: st.Mtim,
		atime: st.Atim,
	}
}

//nolint:unconvert // the field's type differs between systems
func modeOf(st *unix.Stat_t) uint32 { return uint32(st.Mode) }

func lstat(path string) (fileStat, error) {
	var st unix.Stat_t
	err := unix.Lstat(path, &st)
	return newFileStat(&st), pathError("lstat", path, err)
}

// forGit returns the stat as git's index stores it.
func (s *fileStat) forGit() gitindex.Stat {
	return gitindex.Stat{
		CTime: [2]uint32{uint32(s.ctime.Sec), uint32(s.ctime.Nsec)},
		MTime: [2]uint32{uint32(s.mtime.Sec), uint32(s.mtime.Nsec)},
		Dev:   uint32(s.dev),
		Ino:   uint32(s.ino),
		UID:   s.uid,
		GID:   s.gid,
		Size:  uint32(s.size),
	}
}

// pathError adds an operation and a path to the error of a system call. It returns nil for nil.
func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// setMetadata sets the extended attributes, mode and time of the file at path to those of e.
func setMetadata(path string, e *entry) error {
	for _, a := range e.Attrs {
		if err := unix.Lsetxattr(path, a.Name, a.Value, 0); err != nil && !isUnsupported(err) {
			return pathError("setxattr "+a.Name, path, err)
		}
	}
	if e.Kind != symlink {
		if err := unix.Chmod(path, e.Mode); err != nil {
			return pathError("chmod", path, err)
		}
	}
	at := unix.Timespec{Sec: e.Seconds, Nsec: e.Nanos}
	return pathError("utimes", path, unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW))
}
