package transfer

import (
	"archive/tar"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/journey/journey/internal/host/untar"
)

// unpacker writes one stream to a path. A file becomes that path, and a folder's contents go into it.
type unpacker struct {
	to         string
	private    bool                    // files get the mode 0600, and folders 0700
	beforeFile func(path string) error // if set, it is called before each file exists

	root       *os.Root
	writer     *untar.Writer
	newFolders []*tar.Header
}

func (u *unpacker) unpack(ctx context.Context, r io.Reader) error {
	defer func() {
		if u.root != nil {
			u.root.Close()
		}
	}()
	err := eachEntry(r, maxBytes, func(entry untar.Entry) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		switch {
		case entry.Path == ".":
			return u.writeTop(entry)
		case entry.IsDir():
			return u.writeFolder(entry)
		default:
			return u.writer.Write(entry)
		}
	})
	if err != nil || u.private {
		return err
	}
	// A folder's own mode may forbid writing, so it is set last, and deepest first.
	for _, header := range slices.Backward(u.newFolders) {
		if err := u.root.Chmod(header.Name, untar.Permissions(header)); err != nil {
			return err
		}
	}
	return nil
}

// writeTop writes the first entry, which says whether the destination is a file or a folder.
func (u *unpacker) writeTop(entry untar.Entry) error {
	if !entry.IsDir() {
		if err := u.openDestination(filepath.Dir(u.to)); err != nil {
			return err
		}
		entry.Path = filepath.Base(u.to)
		return u.writer.Write(entry)
	}
	if _, err := os.Stat(u.to); err != nil {
		u.newFolders = append(u.newFolders, entry.Header)
	}
	return u.openDestination(u.to)
}

// openDestination makes the folder that the entries go into, and opens it.
func (u *unpacker) openDestination(dir string) error {
	mode := fs.FileMode(0o755)
	if u.private {
		mode = 0o700
	}
	if err := os.MkdirAll(dir, mode); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	u.root = root
	u.writer = untar.NewWriter(root, untar.Options{FileModes: !u.private, BeforeFile: u.beforeFile})
	return nil
}

// writeFolder writes a folder's entry. A folder that exists keeps its mode, unless the copy is private.
func (u *unpacker) writeFolder(entry untar.Entry) error {
	if err := u.writer.Write(entry); err != nil {
		return err
	}
	folder, _ := u.writer.Folder(entry.Path)
	if !folder.Existed {
		u.newFolders = append(u.newFolders, entry.Header)
		return nil
	}
	if u.private {
		return u.root.Chmod(entry.Path, 0o700)
	}
	return nil
}
