// Package untar unpacks tar streams that cannot be trusted, such as a committed capture
// or the files that a guest sends.
//
// A [Reader] checks the entries. It refuses any that could reach outside the destination:
// an absolute name, a "..", a name below one of the stream's own symlinks, a second entry
// for one name, a hard link to anything but an earlier file, a device or a pipe.
//
// A [Writer] puts checked entries into a folder. It never follows a symlink that is
// already there, and it never sets an owner, a setuid bit or a setgid bit.
//
// The caller limits the size of a stream, and gives folders their final modes.
package untar

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxFolders limits a stream's folders. One long name can imply many that have no entry.
const maxFolders = 1_000_000

// ErrUnsupportedType is the reason for refusing an entry of a type that the Reader does not take.
var ErrUnsupportedType = errors.New("it is a device or a pipe, not a file, a folder or a link")

var (
	errOutside    = errors.New("it names a path outside the box")
	errTaken      = errors.New("its name is taken by an earlier entry")
	errHardLink   = errors.New("it is a hard link to something that is not an earlier file of the archive")
	errOutOfOrder = errors.New("it is not a new name in a folder of the stream")
)

func errNotAFolder(name string) error {
	return fmt.Errorf("it would be written through %s, which is a symlink or a file", name)
}

// RefusedError says why an entry may not be unpacked.
type RefusedError struct {
	Name   string // as the stream spells it
	Reason error
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("the archive's entry %.200q is refused: %v", e.Name, e.Reason)
}

func (e *RefusedError) Unwrap() error { return e.Reason }

// Rules are a caller's additions to the checks that every stream gets.
type Rules struct {
	// Strict accepts only what journey itself writes for a copy. The first entry is ".", a
	// file or a folder. Every other name is clean, occurs once, and follows its folder's entry.
	// There are no hard links. Without Strict, what other tar programs write is accepted too.
	Strict bool
	// Admit, if set, sees each header before any other check. Its error refuses the entry.
	Admit func(*tar.Header) error
	// Rename, if set, returns the path for an entry's clean name. Its error refuses the entry.
	Rename func(name string) (string, error)
}

// Entry is a file, folder or link that has passed the checks.
type Entry struct {
	Header     *tar.Header
	Path       string    // clean, and relative to the destination
	LinkSource string    // for a hard link, the Path of the earlier file
	Content    io.Reader // valid until the next call of Next
}

// IsDir reports whether the entry is a folder.
func (e Entry) IsDir() bool { return e.Header.Typeflag == tar.TypeDir }

// Reader reads the entries of a tar stream and checks them.
type Reader struct {
	archive *tar.Reader
	rules   Rules
	folders map[string]bool // the folders so far, including those that a name only implies
	files   map[string]bool // all other entries so far
}

// NewReader returns a Reader for a tar stream that is not compressed.
func NewReader(r io.Reader, rules Rules) *Reader {
	return &Reader{archive: tar.NewReader(r), rules: rules, folders: map[string]bool{}, files: map[string]bool{}}
}

// Next returns the next entry. Its error is io.EOF at the end of the stream, a
// *RefusedError for an entry that fails a check, or says why the stream cannot be read.
func (r *Reader) Next() (Entry, error) {
	for {
		header, err := r.archive.Next()
		if err != nil {
			return Entry{}, err
		}
		if r.rules.Admit != nil {
			if err := r.rules.Admit(header); err != nil {
				return Entry{}, &RefusedError{Name: header.Name, Reason: err}
			}
		}
		// git archive starts with a global header, which describes no file.
		if header.Typeflag == tar.TypeXGlobalHeader && !r.rules.Strict {
			continue
		}
		entry, err := r.check(header)
		if err != nil {
			return Entry{}, &RefusedError{Name: header.Name, Reason: err}
		}
		return entry, nil
	}
}

// check returns the entry for a header, and remembers its path.
func (r *Reader) check(header *tar.Header) (Entry, error) {
	name, err := r.localPath(header.Name)
	if err != nil {
		return Entry{}, err
	}
	entry := Entry{Header: header, Path: name, Content: r.archive}
	if r.rules.Strict {
		if err := r.checkStrict(header); err != nil {
			return Entry{}, err
		}
	} else if name == "." {
		r.folders["."] = true // Only a strict stream may be a single file.
	}
	if r.files[name] || r.folders[name] && !entry.IsDir() {
		return Entry{}, errTaken
	}
	if name != "." {
		if err := r.addFolder(path.Dir(name)); err != nil {
			return Entry{}, err
		}
	}

	switch header.Typeflag {
	case tar.TypeDir:
		return entry, r.addFolder(name)
	case tar.TypeReg, tar.TypeGNUSparse, tar.TypeSymlink:
	case tar.TypeLink:
		entry.LinkSource, err = r.localPath(header.Linkname)
		if err != nil || !r.files[entry.LinkSource] {
			return Entry{}, errHardLink
		}
	default:
		return Entry{}, ErrUnsupportedType
	}
	r.files[name] = true
	return entry, nil
}

// checkStrict applies Rules.Strict.
func (r *Reader) checkStrict(header *tar.Header) error {
	name, kind := header.Name, header.Typeflag
	isFirst := len(r.folders)+len(r.files) == 0
	switch {
	case isFirst && (name != "." || kind == tar.TypeSymlink):
		return errOutOfOrder
	case r.folders[name] || r.files[name]:
		return errTaken
	case !isFirst && (path.Clean(name) != name || !r.folders[path.Dir(name)]):
		return errOutOfOrder
	case kind != tar.TypeReg && kind != tar.TypeDir && kind != tar.TypeSymlink:
		return ErrUnsupportedType
	}
	return nil
}

// localPath returns the path inside the destination for a name in the stream.
func (r *Reader) localPath(name string) (string, error) {
	if !filepath.IsLocal(name) || slices.Contains(strings.Split(name, "/"), "..") {
		return "", errOutside
	}
	name = path.Clean(name)
	if r.rules.Rename == nil {
		return name, nil
	}
	return r.rules.Rename(name)
}

// addFolder remembers a folder and those above it. None of them may be an earlier file or symlink.
func (r *Reader) addFolder(name string) error {
	for ; !r.folders[name]; name = path.Dir(name) {
		if r.files[name] {
			return errNotAFolder(name)
		}
		if len(r.folders) > maxFolders {
			return fmt.Errorf("an archive may have at most %d folders", maxFolders)
		}
		r.folders[name] = true
	}
	return nil
}
