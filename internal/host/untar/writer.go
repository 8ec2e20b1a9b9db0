package untar

import (
	"archive/tar"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/journey/journey/internal/host/box"
)

// Options say how a Writer treats its destination.
type Options struct {
	// Overlay is for a destination that no process is using. An entry replaces whatever has
	// its name, and existing folders are made writable. Without Overlay, a file never
	// replaces a folder or the reverse, and each file appears whole, by a rename.
	Overlay bool
	// FileModes gives each file the permissions of its header. Without it they are 0600.
	FileModes bool
	// BeforeFile, if set, is called with the full path of each file or link before it exists.
	BeforeFile func(path string) error
}

// Folder is a folder that a Writer has made or written into. One that it made has the mode 0700.
type Folder struct {
	Existed    bool
	FormerMode fs.FileMode // if it existed
}

// Writer puts entries into one folder.
type Writer struct {
	root    *os.Root // keeps every call inside the destination, even if a check were to miss something
	options Options
	folders map[string]Folder // the paths that are known to be real folders
}

// NewWriter returns a Writer for the folder root, which the caller closes.
func NewWriter(root *os.Root, options Options) *Writer {
	return &Writer{root: root, options: options, folders: map[string]Folder{}}
}

// Folder returns what the Writer found at a folder's path, and reports whether it has made or entered that folder.
func (w *Writer) Folder(name string) (Folder, bool) {
	folder, found := w.folders[name]
	return folder, found
}

// Write creates an entry, and any folder above it that is missing.
func (w *Writer) Write(entry Entry) error {
	if entry.IsDir() {
		return w.ensureFolder(entry.Path, true)
	}
	if err := w.ensureFolder(path.Dir(entry.Path), false); err != nil {
		return err
	}
	if !w.options.Overlay {
		if info, err := w.root.Lstat(entry.Path); err == nil && info.IsDir() {
			return fmt.Errorf("%s is there already, and is a folder", w.fullPath(entry.Path))
		}
	}
	if w.options.BeforeFile != nil {
		if err := w.options.BeforeFile(w.fullPath(entry.Path)); err != nil {
			return err
		}
	}
	create := func(name string) error { return w.createFile(name, entry) }
	if w.options.Overlay {
		return w.createOver(entry.Path, create)
	}
	return w.createByRename(entry.Path, create)
}

func (w *Writer) fullPath(name string) string { return filepath.Join(w.root.Name(), name) }

// ensureFolder makes sure that name is a real folder, with no symlink on the way to it.
// Only a folder that has an entry of its own may take the place of something else.
func (w *Writer) ensureFolder(name string, hasEntry bool) error {
	if _, known := w.folders[name]; known || name == "." {
		return nil
	}
	if err := w.ensureFolder(path.Dir(name), false); err != nil {
		return err
	}
	// Trying to make it first is safe when another process makes the same folder.
	mkdir := func(name string) error { return w.root.Mkdir(name, 0o700) }
	if err := mkdir(name); !errors.Is(err, fs.ErrExist) {
		w.folders[name] = Folder{}
		return err
	}
	info, err := w.root.Lstat(name)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		w.folders[name] = Folder{Existed: true, FormerMode: info.Mode()}
		if w.options.Overlay {
			return w.root.Chmod(name, info.Mode()|0o700)
		}
		return nil
	case !hasEntry:
		return errNotAFolder(name)
	case !w.options.Overlay:
		return fmt.Errorf("%s is there already, and is not a folder", w.fullPath(name))
	}
	w.folders[name] = Folder{}
	return w.createOver(name, mkdir)
}

// createFile creates a file or link. It fails with fs.ErrExist if the name is taken.
func (w *Writer) createFile(name string, entry Entry) error {
	switch entry.Header.Typeflag {
	case tar.TypeSymlink:
		return w.root.Symlink(entry.Header.Linkname, name)
	case tar.TypeLink:
		return w.root.Link(entry.LinkSource, name)
	}
	mode := fs.FileMode(0o600)
	if w.options.FileModes {
		mode = Permissions(entry.Header)
	}
	return CreateFile(w.root, name, entry.Content, mode)
}

// CreateFile creates a new file below root. It gets exactly the given mode, whatever the umask, once it is whole.
func CreateFile(root *os.Root, name string, content io.Reader, mode fs.FileMode) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err == nil {
		err = file.Chmod(mode)
	}
	return errors.Join(err, file.Close())
}

// createOver calls create, and calls it again after removing what was in its way.
// Writing into what is there instead would change the file that it may be a link to.
func (w *Writer) createOver(name string, create func(name string) error) error {
	if err := create(name); !errors.Is(err, fs.ErrExist) {
		return err
	}
	// The removal does not go through the root, so check the path with it first. On a file
	// system that ignores case, a symlink may have replaced a folder that was entered.
	if _, err := w.root.Lstat(name); err != nil {
		return err
	}
	if err := box.RemoveAll(w.fullPath(name)); err != nil {
		return err
	}
	return create(name)
}

// createByRename calls create with a temporary name and renames the result. So no
// process sees half of a file, and a symlink that was there is replaced, not followed.
func (w *Writer) createByRename(name string, create func(name string) error) error {
	temporary := path.Join(path.Dir(name), ".journey-"+rand.Text())
	err := create(temporary)
	if err == nil {
		err = w.root.Rename(temporary, name)
	}
	if err == nil {
		return nil
	}
	_ = w.root.Remove(temporary) // It may never have been created.
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // The temporary name would only confuse the user.
	}
	return fmt.Errorf("writing %s: %w", w.fullPath(name), err)
}

// Permissions returns a header's mode without its setuid, setgid and sticky bits.
func Permissions(header *tar.Header) fs.FileMode { return fs.FileMode(header.Mode).Perm() }
