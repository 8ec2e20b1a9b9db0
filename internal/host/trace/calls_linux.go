//go:build linux && (amd64 || arm64)

package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// call is a system call that a stopped task is about to make.
type call struct {
	*Tracer
	task *task
	args [6]uint64
}

// inCwd stands for the position of the folder argument in a call that has none.
const inCwd = -1

// handlerOf returns the function that logs a system call, or nil if the call is not watched.
func handlerOf(number uint64) func(call) {
	switch number {
	case unix.SYS_OPENAT:
		return func(c call) { c.open(0, 1, c.args[2]) }
	case unix.SYS_OPENAT2:
		return func(c call) { c.open(0, 1, c.word(c.args[2])) }
	case unix.SYS_NEWFSTATAT, unix.SYS_FACCESSAT2:
		return func(c call) { c.look(0, 1, c.has(3, unix.AT_SYMLINK_NOFOLLOW)) }
	case unix.SYS_STATX:
		return func(c call) { c.look(0, 1, c.has(2, unix.AT_SYMLINK_NOFOLLOW)) }
	case unix.SYS_FACCESSAT:
		return func(c call) { c.look(0, 1, false) }
	case unix.SYS_READLINKAT:
		return func(c call) { c.look(0, 1, true) }
	case unix.SYS_CHDIR, unix.SYS_STATFS, unix.SYS_GETXATTR, unix.SYS_LISTXATTR:
		return func(c call) { c.look(inCwd, 0, false) }
	case unix.SYS_EXECVE:
		return func(c call) { c.execute(inCwd, 0, c.args[1]) }
	case unix.SYS_EXECVEAT:
		return func(c call) { c.execute(0, 1, c.args[2]) }
	case unix.SYS_MKDIRAT, unix.SYS_MKNODAT:
		return func(c call) { c.create(0, 1) }
	case unix.SYS_SYMLINKAT:
		return func(c call) { c.create(1, 2) }
	case unix.SYS_LINKAT:
		return func(c call) { c.use(0, 1, use{access: Read}); c.create(2, 3) }
	case unix.SYS_UNLINKAT:
		return func(c call) { c.remove(0, 1) }
	case unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2:
		return func(c call) { c.rename(0, 1, 2, 3) }
	case unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2:
		return func(c call) { c.modify(0, 1, false) }
	case unix.SYS_FCHOWNAT:
		return func(c call) { c.modify(0, 1, c.has(4, unix.AT_SYMLINK_NOFOLLOW)) }
	case unix.SYS_UTIMENSAT:
		return func(c call) { c.modify(0, 1, c.has(3, unix.AT_SYMLINK_NOFOLLOW)) }
	case unix.SYS_TRUNCATE, unix.SYS_SETXATTR, unix.SYS_REMOVEXATTR:
		return func(c call) { c.modify(inCwd, 0, false) }
	case unix.SYS_CONNECT:
		return call.connect
	case unix.SYS_PTRACE, unix.SYS_CLONE:
		return func(c call) { c.disturb(c.nameOf(c.task) + " traces processes itself, as debuggers and sanitizers do") }
	case unix.SYS_IO_URING_SETUP:
		return func(c call) { c.miss(c.nameOf(c.task) + " uses io_uring, which opens files unseen") }
	case unix.SYS_CHROOT, unix.SYS_PIVOT_ROOT, unix.SYS_MOUNT, unix.SYS_MOVE_MOUNT, unix.SYS_SETNS:
		return func(c call) { c.miss(c.nameOf(c.task) + " changes what paths mean, with a mount or a new root") }
	}
	return olderHandlerOf(number)
}

// syscallInfo is the kernel's struct ptrace_syscall_info, as it is at a seccomp stop.
type syscallInfo struct {
	_      uint32
	arch   uint32
	_      [2]uint64
	number uint64
	args   [6]uint64
	_      uint64
}

// enterCall logs the system call at which the filter has stopped a task.
func (t *Tracer) enterCall(k *task) {
	var info syscallInfo
	_, _, errno := syscall.RawSyscall6(syscall.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO,
		uintptr(k.tid), unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
	switch handler := handlerOf(info.number); {
	case errno == syscall.ESRCH: // It was killed, and the call is never made.
	case errno != 0:
		t.miss("tracing needs Linux 5.3 or later")
	case info.arch != nativeArch || info.number >= foreignCalls:
		t.miss(t.nameOf(k) + " is built for another architecture")
	case handler != nil:
		handler(call{t, k, info.args})
	}
}

func (c call) has(arg int, flag uint64) bool { return c.args[arg]&flag != 0 }

func (c call) look(dir, name int, noFollow bool) {
	c.use(dir, name, use{access: Looked, noFollow: noFollow})
}

func (c call) create(dir, name int) {
	c.use(dir, name, use{access: Written, noFollow: true, creates: true})
}

func (c call) modify(dir, name int, noFollow bool) {
	c.use(dir, name, use{access: Written, noFollow: noFollow, modifies: true})
}

func (c call) remove(dir, name int) { c.modify(dir, name, true) }

func (c call) rename(fromDir, from, toDir, to int) {
	c.use(fromDir, from, use{access: Looked | Written, noFollow: true, modifies: true})
	c.use(toDir, to, use{access: Written, noFollow: true, replaces: true})
}

func (c call) open(dir, name int, flags uint64) {
	u := use{noFollow: flags&unix.O_NOFOLLOW != 0, replaces: flags&unix.O_TRUNC != 0}
	switch mode := flags & unix.O_ACCMODE; {
	case flags&unix.O_PATH != 0, flags&unix.O_TMPFILE == unix.O_TMPFILE:
		u.access = Looked
	case mode == unix.O_WRONLY:
		u.access = Written
	case mode == unix.O_RDWR, flags&unix.O_CREAT != 0:
		u.access = Read | Written
	default:
		u.access = Read
	}
	if u.access&Written != 0 {
		u.modifies = flags&unix.O_CREAT == 0
		u.creates = !u.modifies && flags&unix.O_EXCL != 0
	}
	if path := c.use(dir, name, u); path != "" && u.access == Read {
		c.opened(c.task, path)
	}
}

// use logs the path in the arguments at the positions dir and name, and returns it resolved.
// It returns "" if the call names no path.
func (c call) use(dir, name int, u use) string {
	text := c.text(c.args[name])
	if text == "" {
		return ""
	}
	path := c.absolute(dir, text)
	if path == "" {
		return ""
	}
	resolved, _ := c.usePath(c.task.tid, path, u)
	return resolved
}

// absolute returns name as seen from the folder in the argument at the position dir, or "" if that is no file.
func (c call) absolute(dir int, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	link := "cwd"
	if dir != inCwd && int32(c.args[dir]) != unix.AT_FDCWD {
		link = "fd/" + strconv.Itoa(int(int32(c.args[dir])))
	}
	folder, err := os.Readlink(procPath(c.task.tid, link))
	c.checkAllowed(err)
	if !filepath.IsAbs(folder) {
		return ""
	}
	if name == "" {
		return folder
	}
	return folder + "/" + name
}

// checkAllowed notes a task that hides itself. Any other error would fail the task's own call too.
func (c call) checkAllowed(err error) {
	if errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.ENOSYS) {
		c.miss("the memory of " + c.nameOf(c.task) + " cannot be read")
	}
}

// read copies the task's memory into buffer, and returns the part that it could fill.
func (c call) read(address uint64, buffer []byte) []byte {
	local := []unix.Iovec{{Base: &buffer[0], Len: uint64(len(buffer))}}
	n, err := unix.ProcessVMReadv(c.task.tid, local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(buffer)}}, 0)
	c.checkAllowed(err)
	return buffer[:max(n, 0)]
}

// word returns the 64 bits at an address, or 0 if they cannot be read.
func (c call) word(address uint64) uint64 {
	var word [8]byte
	c.read(address, word[:])
	return binary.NativeEndian.Uint64(word[:])
}

// text returns the string at an address, or "" if there is none that could be a path.
func (c call) text(address uint64) string {
	// An aligned piece never reaches into the next page, which may be unmapped.
	const piece = 256
	var text []byte
	var buffer [piece]byte
	for address != 0 && len(text) < unix.PathMax {
		data := c.read(address, buffer[:piece-address%piece])
		if len(data) == 0 {
			break
		}
		before, _, ended := bytes.Cut(data, []byte{0})
		text = append(text, before...)
		if ended {
			return string(text)
		}
		address += uint64(len(data))
	}
	return ""
}

func (c call) connect() {
	size := min(uint32(c.args[2]), unix.SizeofSockaddrAny)
	if size <= 2 {
		return
	}
	raw := c.read(c.args[1], make([]byte, size))
	if len(raw) <= 2 {
		return
	}
	var host netip.Addr
	switch family := binary.NativeEndian.Uint16(raw); {
	case family == unix.AF_INET && len(raw) >= 8:
		host = netip.AddrFrom4([4]byte(raw[4:8]))
	case family == unix.AF_INET6 && len(raw) >= 24:
		host = netip.AddrFrom16([16]byte(raw[8:24])).Unmap()
	case family == unix.AF_UNIX && raw[2] == 0:
		c.addresses["@"+unix.ByteSliceToString(raw[3:])] = true
	case family == unix.AF_UNIX:
		// The C library tries the socket of a name cache that few machines run.
		if path := c.absolute(inCwd, unix.ByteSliceToString(raw[2:])); StampOf(path).Exists() {
			c.addresses[path] = true
		}
	}
	if host.IsValid() {
		c.addresses[netip.AddrPortFrom(host, binary.BigEndian.Uint16(raw[2:])).String()] = true
	}
}

// isPlain reports whether an absolute path is known to hold no symlink. It costs far less than resolve.
func isPlain(path string) bool {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if err == nil {
		unix.Close(fd)
	}
	return err == nil || errors.Is(err, unix.ENOENT)
}
