//go:build linux && (amd64 || arm64)

package trace

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in the kernel's struct seccomp_data. That of an argument is of its low half.
const (
	offsetNumber = 0
	offsetArch   = 4
	offsetArgs   = 16
)

// foreignCalls is the first number that belongs to another calling convention, such as x32.
const foreignCalls = 0x40000000

// maxCall is above the number of every call that is watched.
const maxCall = 512

// installFilter makes the calling thread, and all that it starts, stop at each call that is watched.
func installFilter(onlyPrograms bool) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	code := filter(onlyPrograms)
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	// Without this flag, some kernels turn off speculation for the process, which slows all of it.
	_, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	return nil
}

func filter(onlyPrograms bool) []unix.SockFilter {
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	// test skips the next ifTrue or ifFalse instructions.
	test := func(op uint16, value uint32, ifTrue, ifFalse uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | op | unix.BPF_K, K: value, Jt: ifTrue, Jf: ifFalse}
	}
	stop := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_TRACE}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	code := []unix.SockFilter{
		load(offsetArch), test(unix.BPF_JEQ, nativeArch, 1, 0), stop,
		load(offsetNumber), test(unix.BPF_JGE, foreignCalls, 0, 1), stop,
		// A clone matters only if it escapes the tracer, as a sanitizer's does.
		test(unix.BPF_JEQ, unix.SYS_CLONE, 0, 4),
		load(offsetArgs), test(unix.BPF_JSET, unix.CLONE_UNTRACED, 1, 0), allow, stop,
	}
	if onlyPrograms {
		for _, number := range []uint32{unix.SYS_EXECVE, unix.SYS_EXECVEAT, unix.SYS_PTRACE} {
			code = append(code, test(unix.BPF_JEQ, number, 0, 1), stop)
		}
		return append(code, allow)
	}
	// The C library's fstat is this call with an empty path.
	code = append(code, test(unix.BPF_JEQ, unix.SYS_NEWFSTATAT, 0, 4),
		load(offsetArgs+3*8), test(unix.BPF_JEQ, unix.AT_EMPTY_PATH, 0, 1), allow, stop)
	for number := range uint32(maxCall) {
		if handlerOf(uint64(number)) != nil {
			code = append(code, test(unix.BPF_JEQ, number, 0, 1), stop)
		}
	}
	return append(code, allow)
}
