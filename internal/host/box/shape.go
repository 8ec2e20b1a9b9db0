package box

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// folders are those of a new box, the root and the runtime folder first.
var folders = [...]string{".", runtimeName, homeName, projectName, tmpName}

// shape is how a box's folders were when they were made.
type shape [len(folders)]folderState

type folderState struct {
	inode          uint64
	size           int64
	mode, uid, gid uint32
	attributes     int
}

func stateOf(path string) (folderState, bool) {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return folderState{}, false
	}
	attributes, _ := unix.Llistxattr(path, nil)                                                      // a file system without them has none
	return folderState{stat.Ino, stat.Size, uint32(stat.Mode), stat.Uid, stat.Gid, attributes}, true //nolint:unconvert // Mode is narrower on macOS
}

func (s *shape) create(root string) error {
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
		s[i], _ = stateOf(root + "/" + name)
	}
	return nil
}

// reset empties the runtime folder, or with all set every folder, and says
// whether they are then as they were made. A fork puts the rest back.
func (s *shape) reset(root string, all bool) bool {
	count := 2
	if all {
		count = len(folders)
	}
	for i, name := range folders[:count] {
		path := root + "/" + name
		// The state comes first: a symlink in a folder's place must not be followed.
		if state, found := stateOf(path); !found || state != s[i] {
			return false
		}
		names, err := readNames(path)
		if err != nil {
			return false
		}
		for _, child := range names {
			stays := i == 0 && (slices.Contains(folders[:], child) || !all && !Ours(child))
			if !stays && RemoveAll(path+"/"+child) != nil {
				return false
			}
		}
		if unix.Utimes(path, nil) != nil {
			return false
		}
	}
	return true
}

// readNames lists a folder in four system calls, where os.ReadDir takes nine.
func readNames(path string) (names []string, err error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	var buffer [4096]byte
	for {
		n, err := unix.ReadDirent(fd, buffer[:])
		if n <= 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

// Contents lists what is in a box beyond the folders that every box has, without looking into it.
func (b *Box) Contents() (paths []string, err error) {
	for _, folder := range folders {
		if folder == runtimeName {
			continue
		}
		dir := filepath.Join(b.Root, folder)
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
			continue
		}
		names, err := readNames(dir)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			info, err := os.Lstat(filepath.Join(dir, name))
			if folder != "." || !Ours(name) && (!slices.Contains(folders[:], name) || err != nil || !info.IsDir()) {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	return paths, nil
}

// Clear makes a box as empty as a new one.
func (b *Box) Clear() error {
	paths, err := b.Contents()
	for _, path := range paths {
		err = errors.Join(err, RemoveAll(path))
	}
	for _, folder := range folders {
		err = errors.Join(err, os.MkdirAll(filepath.Join(b.Root, folder), 0o755))
	}
	return err
}
