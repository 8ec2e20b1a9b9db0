package transfer

import (
	"archive/tar"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// unpacker writes a stream at a path: a file becomes that path, and a folder's contents go into it.
type unpacker struct {
	to      string
	private bool                    // files are 0600 and new folders 0700
	written func(path string) error // told of each file before it exists

	root *os.Root
	made []*tar.Header // folders, whose own modes may forbid writing and so come last
}

func (u *unpacker) unpack(ctx context.Context, r io.Reader) error {
	defer func() {
		if u.root != nil {
			u.root.Close()
		}
	}()
	err := eachEntry(r, maxBytes, func(header *tar.Header, content io.Reader) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		if header.Name == "." {
			return u.top(header, content)
		}
		if header.Typeflag == tar.TypeDir {
			return u.folder(header)
		}
		return u.place(header.Name, header, content)
	})
	if err != nil || u.private {
		return err
	}
	for _, header := range slices.Backward(u.made) {
		if err := u.root.Chmod(header.Name, permissions(header)); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) top(header *tar.Header, content io.Reader) (err error) {
	folder, mode := u.to, fs.FileMode(0o755)
	if header.Typeflag != tar.TypeDir {
		folder = filepath.Dir(u.to)
	} else if _, err := os.Stat(folder); err != nil {
		u.made = append(u.made, header)
	}
	if u.private {
		mode = 0o700
	}
	if err := os.MkdirAll(folder, mode); err != nil {
		return err
	}
	if u.root, err = os.OpenRoot(folder); err != nil || header.Typeflag == tar.TypeDir {
		return err
	}
	return u.place(filepath.Base(u.to), header, content)
}

func (u *unpacker) folder(header *tar.Header) error {
	err := u.root.Mkdir(header.Name, 0o700)
	if err == nil {
		u.made = append(u.made, header)
	}
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	if info, err := u.root.Lstat(header.Name); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is there already, and is not a folder", filepath.Join(u.root.Name(), header.Name))
	}
	if u.private {
		return u.root.Chmod(header.Name, 0o700)
	}
	return nil
}

// place makes a file or symlink under another name and renames it, so that no reader
// sees half of it and a symlink that was there is replaced rather than followed.
func (u *unpacker) place(name string, header *tar.Header, content io.Reader) (err error) {
	whole := filepath.Join(u.root.Name(), name)
	if info, err := u.root.Lstat(name); err == nil && info.IsDir() {
		return fmt.Errorf("%s is there already, and is a folder", whole)
	}
	if u.written != nil {
		if err := u.written(whole); err != nil {
			return err
		}
	}
	draft := filepath.Join(filepath.Dir(name), ".journey-"+rand.Text())
	if header.Typeflag == tar.TypeSymlink {
		err = u.root.Symlink(header.Linkname, draft)
	} else {
		err = u.write(draft, header, content)
	}
	if err == nil {
		err = u.root.Rename(draft, name)
	}
	if err != nil {
		_ = u.root.Remove(draft)
		var onDraft *fs.PathError
		if errors.As(err, &onDraft) {
			err = onDraft.Err
		}
		return fmt.Errorf("writing %s: %w", whole, err)
	}
	return nil
}

func (u *unpacker) write(name string, header *tar.Header, content io.Reader) error {
	file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err == nil && !u.private {
		err = file.Chmod(permissions(header))
	}
	return errors.Join(err, file.Close())
}
