package box

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// RemoveAll removes a tree, also where it is read-only, unreadable or immutable.
// It follows no symlink, and enters no mount: that is left, and is an error.
func RemoveAll(path string) error {
	if path == "" {
		return nil
	}
	path = filepath.Clean(path)
	return removeAt(unix.AT_FDCWD, path, path)
}

// removeAt removes name from the open folder parent. path names it in errors.
func removeAt(parent int, name, path string) error {
	err := unlinkAt(parent, name)
	if errors.Is(err, unix.EPERM) {
		unprotectAt(parent, name)
		err = unlinkAt(parent, name)
	}
	// The system calls a mount point busy before it calls it not empty, so none is entered.
	if errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.EEXIST) {
		if err := emptyFolder(parent, name, path); err != nil {
			return err
		}
		err = unlinkAt(parent, name)
	}
	switch {
	case err == nil, errors.Is(err, unix.ENOENT):
		return nil
	case errors.Is(err, unix.EBUSY):
		return mountedError(path)
	}
	return &fs.PathError{Op: "remove", Path: path, Err: err}
}

func mountedError(path string) error {
	return fmt.Errorf("something is mounted on %s, and is left alone: unmount it", path)
}

// unlinkAt removes a file or an empty folder.
func unlinkAt(parent int, name string) error {
	err := unix.Unlinkat(parent, name, 0)
	mayBeFolder := errors.Is(err, unix.EISDIR) || errors.Is(err, unix.EPERM)
	if !mayBeFolder {
		return err
	}
	if folderErr := unix.Unlinkat(parent, name, unix.AT_REMOVEDIR); !errors.Is(folderErr, unix.ENOTDIR) {
		return folderErr
	}
	return err
}

// emptyFolder removes as much of a folder's contents as it can, and returns the first error.
func emptyFolder(parent int, name, path string) error {
	fd, err := openAt(parent, name)
	if errors.Is(err, unix.EACCES) {
		_ = unix.Fchmodat(parent, name, 0o700, 0) // the second try reports what still fails
		fd, err = openAt(parent, name)
	}
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	if err != nil {
		return &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	_ = unix.Fchmod(fd, 0o700) // if this was needed, the removals fail
	names, first := namesIn(fd)
	for _, child := range names {
		if err := removeAt(fd, child, path+"/"+child); first == nil {
			first = err
		}
	}
	return first
}

// openAt opens an entry of a folder for reading, unless it is a symlink.
func openAt(parent int, name string) (int, error) {
	return unix.Openat(parent, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
}

// unprotectAt takes the immutable and append-only flags off an entry, if it can.
func unprotectAt(parent int, name string) {
	fd, err := openAt(parent, name)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	if flags := flagsOf(fd); flags&protectingFlags != 0 {
		_ = setFlags(fd, flags&^protectingFlags) // the caller's next step reports the refusal
	}
}

// FolderFlags returns the flags that chattr or chflags can set on a folder, and reports whether it could be opened.
func FolderFlags(path string) (flags uint32, ok bool) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, false
	}
	defer unix.Close(fd)
	return flagsOf(fd) & settableFlags, true
}

// removeTree unmounts what was left mounted in a box, and removes the box.
func removeTree(root string) error {
	if err := unmountAll(root); err != nil {
		return err
	}
	return RemoveAll(root)
}
