package box

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// folders lists the folders of a new box. reset relies on the root and the runtime folder being first.
var folders = [...]string{".", runtimeName, homeName, projectName, tmpName}

// layout records the state of a box's folders when they were made, in the order of folders.
// A tree is recycled only if no step has changed that state.
type layout [len(folders)]folderState

type folderState struct {
	inode          uint64
	size           int64
	mode, uid, gid uint32
	flags          uint32
	xattrSize      int // the length of the list of extended attributes
}

// statFolder returns a folder's state, and reports whether it could be read.
func statFolder(path string) (folderState, bool) {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return folderState{}, false
	}
	xattrSize, _ := unix.Llistxattr(path, nil) // it fails on a file system without extended attributes
	flags, opened := FolderFlags(path)
	return folderState{
		flags:     flags,
		inode:     stat.Ino,
		size:      stat.Size,
		mode:      uint32(stat.Mode), //nolint:unconvert // Mode is narrower on macOS
		uid:       stat.Uid,
		gid:       stat.Gid,
		xattrSize: xattrSize,
	}, opened
}

// create makes the folders below root, and records their state.
func (l *layout) create(root string) error {
	for _, name := range folders[1:] {
		mode := os.FileMode(0o755)
		if name == runtimeName {
			mode = 0o700
		}
		if err := os.Mkdir(root+"/"+name, mode); err != nil {
			return err
		}
	}
	for i, name := range folders {
		l[i], _ = statFolder(root + "/" + name)
	}
	return nil
}

// reset cleans a tree for the next row, and reports whether its folders are as they were made.
// With keepFiles it removes only journey's own entries, and leaves the rest for a fork to restore.
func (l *layout) reset(root string, keepFiles bool) bool {
	toClean := folders[:]
	if keepFiles {
		toClean = folders[:2]
	}
	for i, name := range toClean {
		path := root + "/" + name
		// This check comes first, so that a symlink in a folder's place is never followed.
		if state, found := statFolder(path); !found || state != l[i] {
			return false
		}
		children, err := readNames(path)
		if err != nil {
			return false
		}
		for _, child := range children {
			if name == "." && staysInRoot(child, keepFiles) {
				continue
			}
			if RemoveAll(path+"/"+child) != nil {
				return false
			}
		}
		if unix.Utimes(path, nil) != nil {
			return false
		}
	}
	return true
}

// staysInRoot reports whether reset leaves an entry of the root in place.
func staysInRoot(name string, keepFiles bool) bool {
	if slices.Contains(folders[:], name) {
		return true
	}
	return keepFiles && !IsReservedName(name)
}

// readNames lists a folder in four system calls, where os.ReadDir takes nine.
func readNames(path string) (names []string, err error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	return namesIn(fd)
}

// namesIn lists an open folder.
func namesIn(fd int) (names []string, err error) {
	var buffer [4096]byte
	for {
		n, err := unix.ReadDirent(fd, buffer[:])
		if n <= 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

// Contents returns the paths that a new box would not have. It does not descend into them.
func (b *Box) Contents() (paths []string, err error) {
	for _, folder := range folders {
		if folder == runtimeName {
			continue
		}
		dir := filepath.Join(b.Root, folder)
		if !isRealDir(dir) {
			continue
		}
		names, err := readNames(dir)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if folder != "." || !isStandardEntry(b.Root, name) {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	return paths, nil
}

// isStandardEntry reports whether an entry of a box's root is journey's own or one of the standard folders.
func isStandardEntry(root, name string) bool {
	if IsReservedName(name) {
		return true
	}
	return slices.Contains(folders[:], name) && isRealDir(filepath.Join(root, name))
}

// isRealDir reports whether path is a folder, and not a symlink to one.
func isRealDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// Clear makes a box as empty as a new one.
func (b *Box) Clear() error {
	if err := b.checkOwnTree(); err != nil {
		return err
	}
	paths, err := b.Contents()
	for _, path := range paths {
		err = errors.Join(err, RemoveAll(path))
	}
	for _, folder := range folders {
		err = errors.Join(err, os.MkdirAll(filepath.Join(b.Root, folder), 0o755))
	}
	return err
}

// checkOwnTree returns an error if the box's root is a symlink, or something is mounted below it.
func (b *Box) checkOwnTree() error {
	if target, err := os.Readlink(b.Root); err == nil {
		return fmt.Errorf("%s has become a symlink to %s, which is left alone", b.Root, target)
	}
	return CheckNoMounts(b.Root)
}
