// Package transfer moves files between the host and boxes: for the copy and sync
// steps, and for the staged product.
//
// Files travel as a tar stream whose first entry, ".", is the file or folder that
// was asked for. A stream may come from a guest, so its reader trusts nothing in it.
package transfer

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxScript is the size up to which a file may be a script that names its own folder.
const maxScript = 1 << 20

// pack writes a file or folder as a stream. A symlink is followed only where it is the source itself.
// moved, where it is given, rewrites the targets of symlinks and the text of scripts.
func pack(ctx context.Context, w io.Writer, source string, moved *strings.Replacer) error {
	source, err := filepath.EvalSymlinks(source)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(w)
	err = filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		name, err := filepath.Rel(source, path)
		if err != nil {
			return err
		}
		if name != "." && !portable(entry.Type()) {
			return nil // a socket or a pipe means nothing without its process
		}
		return packEntry(archive, path, name, moved)
	})
	if err != nil {
		return err
	}
	return archive.Close()
}

func portable(mode fs.FileMode) bool {
	return mode.IsRegular() || mode.IsDir() || mode&fs.ModeSymlink != 0
}

func packEntry(archive *tar.Writer, path, name string, moved *strings.Replacer) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm())}
	switch {
	case !portable(info.Mode()):
		return fmt.Errorf("%s is neither a file nor a folder", path)
	case info.IsDir():
		header.Typeflag = tar.TypeDir
		return archive.WriteHeader(header)
	case info.Mode()&fs.ModeSymlink != 0:
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = os.Readlink(path); err != nil {
			return err
		}
		if moved != nil {
			header.Linkname = moved.Replace(header.Linkname)
		}
		return archive.WriteHeader(header)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var content io.Reader = file
	header.Typeflag, header.Size = tar.TypeReg, info.Size()
	if moved != nil && header.Size <= maxScript {
		data, err := io.ReadAll(file)
		if err != nil {
			return err
		}
		if bytes.IndexByte(data, 0) < 0 {
			data = []byte(moved.Replace(string(data)))
		}
		content, header.Size = bytes.NewReader(data), int64(len(data))
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	if _, err := io.CopyN(archive, content, header.Size); err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}
