package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/host/box"
)

// emptyFile is mounted over each hidden file. It has this name only while the layers are mounted.
const emptyFile = "/run/.empty"

// mounts is the keeper's view of the sandbox's files.
type mounts struct {
	plan *Plan
	// boxes is the host's folder of boxes, which a layer covers.
	boxes int
	// These are for the worker. They are mounts that are attached nowhere.
	writableBoxes, writableState *os.File

	outermost []string               // the mount points whose removal uncovers the host
	folders   map[string]folderState // the folders of the private layers, as they were made
	boxInode  uint64                 // of the box that is mounted, or 0
}

// folderState is what a change to a folder, or to its list of entries, alters. The
// time may not, since it advances in ticks. On tmpfs the size counts the entries.
type folderState struct {
	inode          uint64
	size           int64
	mode, uid, gid uint32
	changed        unix.Timespec
}

func stateOf(dir string) folderState {
	var st unix.Stat_t
	_ = unix.Lstat(dir, &st) // A folder that is gone has the zero state.
	return folderState{inode: st.Ino, size: st.Size, mode: st.Mode, uid: st.Uid, gid: st.Gid, changed: st.Ctim}
}

// newMounts makes the host read-only, and mounts the plan's layers.
func newMounts(plan *Plan) (*mounts, error) {
	m := &mounts{plan: plan}
	err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY, Propagation: unix.MS_PRIVATE})
	if err != nil {
		return nil, fmt.Errorf("making the host read-only: %w", err)
	}
	if err := mountNew("proc", "/proc", unix.MS_NOEXEC|unix.MS_NODEV, ""); err != nil {
		return nil, err
	}
	if m.boxes, err = unix.Open(plan.Boxes, unix.O_PATH|unix.O_CLOEXEC, 0); err != nil {
		return nil, &fs.PathError{Op: "open", Path: plan.Boxes, Err: err}
	}
	if m.writableBoxes, err = clone(unix.AT_FDCWD, plan.Boxes, true); err != nil {
		return nil, err
	}
	// A run that only reads the store works where that is read-only, or not there.
	if m.writableState, err = clone(unix.AT_FDCWD, plan.State, true); err != nil {
		plan.State = ""
	}
	return m, errors.Join(os.Chdir("/"), m.cover())
}

// protectKernel makes the kernel's settings read-only. Root's uid alone allows writing to most of them.
func protectKernel() error {
	if os.Getuid() != 0 {
		return nil
	}
	for _, path := range []string{"/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus"} {
		if err := bindReadOnly(path, path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// enter mounts a box at box.FixedRoot, with private folders that no row has used.
func (m *mounts) enter(id string) error {
	if m.privateFoldersChanged() {
		if err := m.uncover(); err != nil {
			return err
		}
		if err := m.cover(); err != nil {
			return err
		}
	}
	var st unix.Stat_t
	if err := unix.Fstatat(m.boxes, id, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return &fs.PathError{Op: "stat", Path: filepath.Join(m.plan.Boxes, id), Err: err}
	}
	if st.Ino == m.boxInode {
		return nil // It is the last row's tree under a new name.
	}
	if m.boxInode != 0 {
		if err := unmount(box.FixedRoot); err != nil {
			return err
		}
		m.boxInode = 0
	}
	tree, err := clone(m.boxes, id, true)
	if err != nil {
		return err
	}
	defer tree.Close()
	if err := attach(tree, box.FixedRoot); err != nil {
		return err
	}
	m.boxInode = st.Ino
	return nil
}

func (m *mounts) privateFoldersChanged() bool {
	for dir, was := range m.folders {
		if stateOf(dir) != was {
			return true
		}
	}
	return false
}

// uncover unmounts all the layers, and the box with them.
func (m *mounts) uncover() error {
	for _, path := range slices.Backward(m.outermost) {
		// The kernel has already unmounted a path that was removed on the host.
		if err := unmount(path); err != nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.EINVAL) {
			return err
		}
	}
	m.outermost, m.boxInode = nil, 0
	return nil
}

// cover mounts the plan's layers over the host.
func (m *mounts) cover() error {
	// What a layer shows is taken first, since an earlier layer may cover it.
	sources := map[string]*os.File{}
	for _, l := range m.plan.Layers {
		if l.covers() {
			continue
		}
		source, err := clone(unix.AT_FDCWD, cmp.Or(l.Source, l.Path), l.Kind == writable)
		if errors.Is(err, fs.ErrNotExist) && l.Kind == shown {
			continue
		}
		if err != nil {
			return err
		}
		defer source.Close()
		sources[l.Path] = source
	}
	m.folders = map[string]folderState{}
	if err := m.coverRun(); err != nil {
		return err
	}
	var hiddenFolders []string
	for _, l := range m.plan.Layers {
		var err error
		switch {
		case l.Path == "/run":
			continue
		case l.Kind == private:
			err = m.mountPrivate(l.Path, "mode=1777")
		case l.Kind == hidden:
			hiddenFolders, err = hide(l.Path, hiddenFolders)
		case sources[l.Path] != nil:
			err = m.show(sources[l.Path], l.Path)
		}
		if err != nil {
			return err
		}
		if m.plan.enclosing(filepath.Dir(l.Path)).Path == "/" {
			m.outermost = append(m.outermost, l.Path)
		}
	}
	return m.seal(hiddenFolders)
}

// coverRun mounts the private /run, which the other layers need.
func (m *mounts) coverRun() error {
	if err := m.mountPrivate("/run", "mode=755"); err != nil {
		return err
	}
	m.outermost = append(m.outermost, "/run")
	return errors.Join(m.makeFolder(filepath.Dir(box.FixedRoot)), os.Mkdir(box.FixedRoot, 0o755), os.WriteFile(emptyFile, nil, 0o444))
}

// seal fills /dev, makes the hidden folders read-only, and notes the state of the private ones.
func (m *mounts) seal(hiddenFolders []string) error {
	if slices.Contains(hiddenFolders, "/dev") {
		if err := fillDev(); err != nil {
			return err
		}
	}
	for _, dir := range hiddenFolders {
		if err := unix.MountSetattr(unix.AT_FDCWD, dir, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return &fs.PathError{Op: "hide", Path: dir, Err: err}
		}
	}
	err := os.Remove(emptyFile)
	for dir := range m.folders {
		m.folders[dir] = stateOf(dir)
	}
	return err
}

func (m *mounts) mountPrivate(dir, options string) error {
	if err := m.makeFolder(dir); err != nil {
		return err
	}
	m.folders[dir] = folderState{}
	return mountNew("tmpfs", dir, unix.MS_NODEV, options)
}

// makeFolder makes a folder of a covering layer, with those above it, unless it is there.
func (m *mounts) makeFolder(dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := m.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	m.folders[dir] = folderState{}
	return os.Mkdir(dir, 0o755)
}

// show attaches a file or a folder of the host at path.
func (m *mounts) show(source *os.File, path string) error {
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if _, err = os.Stat(path); err != nil {
		if err := m.makeFolder(filepath.Dir(path)); err != nil {
			return err
		}
		if info.IsDir() {
			err = os.Mkdir(path, 0o755)
		} else {
			err = os.WriteFile(path, nil, 0o644)
		}
	}
	if err != nil {
		return err
	}
	return attach(source, path)
}

// hide mounts an empty file or folder over path. It appends a folder to the list, as that is still writable.
func hide(path string, folders []string) ([]string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return folders, nil
	case err != nil:
		return nil, err
	case info.IsDir():
		return append(folders, path), mountNew("tmpfs", path, unix.MS_NODEV, "mode=755")
	}
	return folders, bindReadOnly(emptyFile, path)
}

// fillDev adds what /dev needs besides the host's devices: terminals of its own, and the usual links.
func fillDev() error {
	if err := os.MkdirAll("/dev/pts", 0o755); err != nil {
		return err
	}
	err := mountNew("devpts", "/dev/pts", unix.MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620")
	links := map[string]string{"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"}
	for name, target := range links {
		err = errors.Join(err, os.Symlink(target, "/dev/"+name))
	}
	return err
}

// clone returns a mount of a path and of all below it, which is attached nowhere yet.
func clone(dir int, path string, canWrite bool) (*os.File, error) {
	fd, err := unix.OpenTree(dir, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return nil, &fs.PathError{Op: "mount", Path: path, Err: err}
	}
	change := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
	if canWrite {
		change = unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY}
	}
	if err := unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH, &change); err != nil {
		unix.Close(fd)
		return nil, fmt.Errorf("%s is read-only on the host itself: %w", path, err)
	}
	return os.NewFile(uintptr(fd), path), nil
}

func attach(mount *os.File, path string) error {
	if err := unix.MoveMount(int(mount.Fd()), "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
		return &fs.PathError{Op: "mount on", Path: path, Err: err}
	}
	return nil
}

func bindReadOnly(from, to string) error {
	source, err := clone(unix.AT_FDCWD, from, false)
	if err != nil {
		return err
	}
	defer source.Close()
	return attach(source, to)
}

// mountNew mounts a new file system of that type.
func mountNew(fsType, dir string, flags uintptr, options string) error {
	if err := unix.Mount(fsType, dir, fsType, flags|unix.MS_NOSUID, options); err != nil {
		return &fs.PathError{Op: "mount " + fsType + " on", Path: dir, Err: err}
	}
	return nil
}

func unmount(path string) error {
	if err := unix.Unmount(path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW); err != nil {
		return &fs.PathError{Op: "unmount", Path: path, Err: err}
	}
	return nil
}
