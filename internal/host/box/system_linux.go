package box

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// These are bits of ioctl_iflags(2).
const (
	protectingFlags = 0x10 | 0x20 // immutable and append-only
	// settableFlags leaves out those that a file system sets by itself, such as for a folder's index.
	settableFlags = 0x6283c4ff
)

// flagsOf returns an open file's flags. A file system without any has none set.
func flagsOf(fd int) uint32 {
	flags, _ := unix.IoctlGetUint32(fd, unix.FS_IOC_GETFLAGS)
	return flags
}

func setFlags(fd int, flags uint32) error {
	return unix.IoctlSetPointerInt(fd, unix.FS_IOC_SETFLAGS, int(flags))
}

const mountsFile = "/proc/self/mounts"

// mountTable lists this process's mount points. It reads them again only after a change, since every row asks.
type mountTable struct {
	watch []unix.PollFd // the open mountsFile, which signals each change; empty before the first read
	known []string
}

// points returns the mount points, the earliest first.
func (t *mountTable) points() []string {
	if len(t.watch) > 0 {
		if changed, err := unix.Poll(t.watch, 0); changed == 0 && err == nil {
			return t.known
		}
	} else if fd, err := unix.Open(mountsFile, unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
		t.watch = []unix.PollFd{{Fd: int32(fd), Events: unix.POLLPRI}}
	}
	text, _ := os.ReadFile(mountsFile) // without it, RemoveAll still stops at a mount
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	t.known = nil
	for line := range strings.Lines(string(text)) {
		if fields := strings.Split(line, " "); len(fields) > 1 {
			t.known = append(t.known, unescape.Replace(fields[1]))
		}
	}
	return t.known
}

func (t *mountTable) close() {
	for _, watched := range t.watch {
		unix.Close(int(watched.Fd))
	}
	t.watch = nil
}

// detach unmounts path and all below it.
func detach(path string) error {
	// The copies that `mount --rbind` makes are peers of their originals, which would be unmounted with them.
	if err := unix.Mount("", path, "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	return unix.Unmount(path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
}
