package snapshots

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/gitindex"
)

// stamp is what one stat tells of a file. A program can put back all of it but the ctime.
type stamp struct {
	dev, ino            uint64
	uid, gid            uint32
	size                int64
	ctime, mtime, atime unix.Timespec
}

//nolint:unconvert // the fields' types differ between systems
func stampOf(st *unix.Stat_t) stamp {
	return stamp{uint64(st.Dev), st.Ino, st.Uid, st.Gid, st.Size, st.Ctim, st.Mtim, st.Atim}
}

//nolint:unconvert // the field's type differs between systems
func modeOf(st *unix.Stat_t) uint32 { return uint32(st.Mode) }

func readStamp(path string) (stamp, error) {
	var st unix.Stat_t
	err := unix.Lstat(path, &st)
	return stampOf(&st), pathError("lstat", path, err)
}

func (s *stamp) forGit() gitindex.Stat {
	return gitindex.Stat{
		CTime: [2]uint32{uint32(s.ctime.Sec), uint32(s.ctime.Nsec)},
		MTime: [2]uint32{uint32(s.mtime.Sec), uint32(s.mtime.Nsec)},
		Dev:   uint32(s.dev), Ino: uint32(s.ino), UID: s.uid, GID: s.gid, Size: uint32(s.size),
	}
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// setMeta gives the file at path the entry's attributes, mode and time.
func setMeta(path string, e *entry) error {
	for _, a := range e.Attrs {
		if err := unix.Lsetxattr(path, a.Name, a.Value, 0); err != nil && !beyondUs(err) {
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

// beyondUs says that this file system, or this user, cannot have an extended attribute.
func beyondUs(err error) bool { return errors.Is(err, unix.ENOTSUP) || errors.Is(err, unix.EPERM) }

// attrNames lists a file's extended attributes, less the labels that the system gives every file.
func attrNames(path string) ([]string, error) {
	list, err := sized(func(buf []byte) (int, error) { return unix.Llistxattr(path, buf) })
	if err != nil && !beyondUs(err) {
		return nil, pathError("listxattr", path, err)
	}
	names := slices.DeleteFunc(strings.Split(string(list), "\x00"), func(name string) bool {
		return name == "" || name == "security.selinux" || name == "com.apple.provenance"
	})
	slices.Sort(names)
	return names, nil
}

func readAttrs(path string) (attrs []attr, err error) {
	names, err := attrNames(path)
	for _, name := range names {
		value, err := sized(func(buf []byte) (int, error) { return unix.Lgetxattr(path, name, buf) })
		if err != nil {
			return nil, pathError("getxattr "+name, path, err)
		}
		attrs = append(attrs, attr{Name: name, Value: value})
	}
	return attrs, err
}

func clearAttrs(path string) error {
	names, err := attrNames(path)
	for _, name := range names {
		if err := unix.Lremovexattr(path, name); err != nil && !beyondUs(err) {
			return pathError("removexattr "+name, path, err)
		}
	}
	return err
}

// sized calls get once for the size, and again for the bytes.
func sized(get func(buf []byte) (int, error)) ([]byte, error) {
	n, err := get(nil)
	if err != nil || n == 0 {
		return nil, err
	}
	buf := make([]byte, n)
	if n, err = get(buf); err != nil {
		return nil, err
	}
	return buf[:n], nil
}
