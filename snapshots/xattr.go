package snapshots

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// isUnsupported reports whether err means that this file system or this user cannot have an extended attribute.
func isUnsupported(err error) bool { return errors.Is(err, unix.ENOTSUP) || errors.Is(err, unix.EPERM) }

// attrNames returns the sorted names of a file's extended attributes, without the labels that the system gives every file.
func attrNames(path string) ([]string, error) {
	list, err := readSized(func(buf []byte) (int, error) { return unix.Llistxattr(path, buf) })
	if err != nil && !isUnsupported(err) {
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
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		value, err := readSized(func(buf []byte) (int, error) { return unix.Lgetxattr(path, name, buf) })
		if err != nil {
			return nil, pathError("getxattr "+name, path, err)
		}
		attrs = append(attrs, attr{Name: name, Value: value})
	}
	return attrs, nil
}

func clearAttrs(path string) error {
	names, err := attrNames(path)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := unix.Lremovexattr(path, name); err != nil && !isUnsupported(err) {
			return pathError("removexattr "+name, path, err)
		}
	}
	return nil
}

// readSized runs a system call that returns the size of its result when it gets no buffer.
// It calls get once for the size, and again for the bytes.
func readSized(get func(buf []byte) (int, error)) ([]byte, error) {
	n, err := get(nil)
	if err != nil || n == 0 {
		return nil, err
	}
	buf := make([]byte, n)
	n, err = get(buf)
	if err != nil {
		return nil, err
	}
	return buf[:n], nil
}
