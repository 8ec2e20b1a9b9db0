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

	"github.com/journey/journey/internal/base/rewrite"
)

// maxScriptSize is the size above which a file is not searched for paths to rewrite.
const maxScriptSize = 1 << 20

type packOptions struct {
	rewriter  *rewrite.Rewriter // if set, it is applied to the targets of symlinks and to small text files
	followOut bool              // a symlink to a login outside the source is packed as that file
}

// pack writes a file or folder as a stream. If the source itself is a symlink, it is followed.
func pack(ctx context.Context, w io.Writer, source string, o packOptions) error {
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
		if name != "." && !isTransferable(entry.Type()) {
			return nil // A socket or a pipe is useless without its process.
		}
		if o.followOut && entry.Type()&fs.ModeSymlink != 0 {
			path = followOut(path, name)
		}
		return packEntry(archive, path, name, o.rewriter)
	})
	if err != nil {
		return err
	}
	return archive.Close()
}

// followOut returns the file that a symlink leads to, if a copy of the link, with that name in the stream,
// would not find it. Otherwise, and for a program or a large file, which is no login, it returns the link.
func followOut(link, name string) string {
	if target, err := os.Readlink(link); err != nil || staysInside(name, target) {
		return link
	}
	if info, err := os.Stat(link); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 != 0 || info.Size() > maxLoginSize {
		return link
	}
	if file, err := filepath.EvalSymlinks(link); err == nil {
		return file
	}
	return link
}

// isTransferable reports whether mode is that of a file, a folder or a symlink.
func isTransferable(mode fs.FileMode) bool {
	return mode.IsRegular() || mode.IsDir() || mode&fs.ModeSymlink != 0
}

// packEntry writes the file, folder or symlink at path as one entry with the given name.
func packEntry(archive *tar.Writer, path, name string, rewriter *rewrite.Rewriter) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm())}
	switch {
	case !isTransferable(info.Mode()):
		return fmt.Errorf("%s is neither a file nor a folder", path)
	case info.IsDir():
		header.Typeflag = tar.TypeDir
		return archive.WriteHeader(header)
	case info.Mode()&fs.ModeSymlink != 0:
		header.Typeflag = tar.TypeSymlink
		header.Linkname, err = os.Readlink(path)
		if err != nil {
			return err
		}
		if rewriter != nil {
			header.Linkname = rewriter.String(header.Linkname)
		}
		return archive.WriteHeader(header)
	}
	header.Typeflag = tar.TypeReg
	header.Size = info.Size()
	return packFile(archive, header, path, rewriter)
}

// packFile writes the header and content of a regular file.
func packFile(archive *tar.Writer, header *tar.Header, path string, rewriter *rewrite.Rewriter) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var content io.Reader = file
	if rewriter != nil && header.Size <= maxScriptSize {
		data, err := io.ReadAll(file)
		if err != nil {
			return err
		}
		isText := bytes.IndexByte(data, 0) < 0
		if isText {
			data = []byte(rewriter.String(string(data)))
		}
		content = bytes.NewReader(data)
		header.Size = int64(len(data))
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	if _, err := io.CopyN(archive, content, header.Size); err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}
