package transfer

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// What one stream may hold.
const (
	maxBytes     = 16 << 30
	maxEntries   = 1_000_000
	maxSensitive = 16 << 20 // held in memory
)

// eachEntry reads a stream, and refuses one that could write anywhere but below its
// top. Every entry's parent is a folder of the same stream, so none lies behind a symlink.
func eachEntry(r io.Reader, limit int64, visit func(header *tar.Header, content io.Reader) error) error {
	archive := tar.NewReader(r)
	isFolder := map[string]bool{}
	for left := limit; ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) && len(isFolder) > 0 {
			return nil
		}
		if err != nil {
			return fmt.Errorf("reading the copied files: %w", err)
		}
		name, top := header.Name, len(isFolder) == 0
		_, repeated := isFolder[name]
		switch kind := header.Typeflag; {
		case top && (name != "." || kind == tar.TypeSymlink), repeated,
			!top && (!filepath.IsLocal(name) || path.Clean(name) != name || !isFolder[path.Dir(name)]):
			return fmt.Errorf("refusing the entry %q, which is not a new name inside what was copied", name)
		case kind != tar.TypeReg && kind != tar.TypeDir && kind != tar.TypeSymlink:
			return fmt.Errorf("refusing the entry %q, which is not a file, a folder or a symlink", name)
		case header.Size > left:
			return tooLarge(limit)
		case len(isFolder) == maxEntries:
			return fmt.Errorf("one copy takes at most %d files", maxEntries)
		}
		left -= header.Size
		isFolder[name] = header.Typeflag == tar.TypeDir
		if err := visit(header, archive); err != nil {
			return err
		}
	}
}

func tooLarge(limit int64) error { return fmt.Errorf("this copy takes at most %d MiB", limit>>20) }

// staysInside says whether a symlink leads to a place below the top of its stream.
// ".." may only begin the target: after another symlink it could lead anywhere.
func staysInside(name, target string) bool {
	parts := strings.Split(target, "/")
	for len(parts) > 0 && parts[0] == ".." {
		parts = parts[1:]
	}
	return !path.IsAbs(target) && !slices.Contains(parts, "..") && filepath.IsLocal(path.Join(path.Dir(name), target))
}

func permissions(header *tar.Header) fs.FileMode { return fs.FileMode(header.Mode).Perm() }
