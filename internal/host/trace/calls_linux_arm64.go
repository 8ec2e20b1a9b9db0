package trace

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

// olderHandlerOf returns nil, because arm64 has only the calls that take a folder's descriptor.
func olderHandlerOf(uint64) func(call) { return nil }
