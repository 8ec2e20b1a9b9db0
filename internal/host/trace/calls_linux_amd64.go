package trace

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_X86_64

// olderHandlerOf is handlerOf for the calls that newer architectures have dropped.
func olderHandlerOf(number uint64) func(call) {
	switch number {
	case unix.SYS_OPEN:
		return func(c call) { c.open(inCwd, 0, c.args[1]) }
	case unix.SYS_CREAT:
		return func(c call) { c.open(inCwd, 0, unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC) }
	case unix.SYS_STAT, unix.SYS_ACCESS:
		return func(c call) { c.look(inCwd, 0, false) }
	case unix.SYS_LSTAT, unix.SYS_READLINK:
		return func(c call) { c.look(inCwd, 0, true) }
	case unix.SYS_MKDIR, unix.SYS_MKNOD:
		return func(c call) { c.create(inCwd, 0) }
	case unix.SYS_SYMLINK:
		return func(c call) { c.create(inCwd, 1) }
	case unix.SYS_LINK:
		return func(c call) { c.use(inCwd, 0, use{access: Read}); c.create(inCwd, 1) }
	case unix.SYS_UNLINK, unix.SYS_RMDIR:
		return func(c call) { c.remove(inCwd, 0) }
	case unix.SYS_RENAME:
		return func(c call) { c.rename(inCwd, 0, inCwd, 1) }
	case unix.SYS_CHMOD, unix.SYS_CHOWN, unix.SYS_UTIME, unix.SYS_UTIMES:
		return func(c call) { c.modify(inCwd, 0, false) }
	case unix.SYS_LCHOWN:
		return func(c call) { c.modify(inCwd, 0, true) }
	}
	return nil
}
