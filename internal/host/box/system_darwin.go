package box

import "golang.org/x/sys/unix"

const (
	protectingFlags = unix.UF_IMMUTABLE | unix.UF_APPEND | unix.SF_IMMUTABLE | unix.SF_APPEND
	settableFlags   = protectingFlags | unix.UF_NODUMP | unix.UF_HIDDEN | unix.UF_OPAQUE
)

// flagsOf returns an open file's flags.
func flagsOf(fd int) uint32 {
	var stat unix.Stat_t
	_ = unix.Fstat(fd, &stat) // it does not fail on an open file
	return stat.Flags
}

func setFlags(fd int, flags uint32) error { return unix.Fchflags(fd, int(flags)) }

// mountTable lists the machine's mount points.
type mountTable struct{}

// points returns the mount points, the earliest first.
func (*mountTable) points() (list []string) {
	count, _ := unix.Getfsstat(nil, unix.MNT_NOWAIT) // without them, RemoveAll still stops at a mount
	mounts := make([]unix.Statfs_t, max(count, 0))
	_, _ = unix.Getfsstat(mounts, unix.MNT_NOWAIT)
	for i := range mounts {
		list = append(list, unix.ByteSliceToString(mounts[i].Mntonname[:]))
	}
	return list
}

func (*mountTable) close() {}

func detach(path string) error { return unix.Unmount(path, 0) }
