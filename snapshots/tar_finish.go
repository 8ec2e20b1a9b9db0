package snapshots

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/rewrite"
)

// finish rewrites the paths in what was unpacked, and sets its modes and times. It works
// from a fresh listing of the box, so it never follows a name that the archive chose.
func (x *extraction) finish(ctx context.Context, from, to Roots) error {
	t, err := readTree(ctx, x.root, nil)
	if err != nil {
		return err
	}
	defer t.restoreModes()
	x.applyHeaders(t)
	found, err := t.scan(ctx, from, nil)
	if err != nil {
		return err
	}
	if err := x.finishFiles(t, found.joined, from.contentRewriter(to)); err != nil {
		return err
	}
	for _, index := range found.indexes {
		if err := index.refresh(t.abs(index.Entry), &t.entries[index.Entry], t.stats); err != nil {
			return err
		}
	}
	// A folder's mode may forbid changes inside it, so folders come last, and deepest first.
	t.restoreModes()
	for _, i := range slices.Backward(t.ofKind(folder)) {
		if _, touched := x.writer.Folder(t.paths[i]); !touched {
			continue
		}
		if err := setMetadata(t.abs(i), &t.entries[i]); err != nil {
			return err
		}
	}
	return nil
}

// applyHeaders sets, in the entries of t, the modes and times that they should end with. It does not change the disk.
func (x *extraction) applyHeaders(t *tree) {
	for i, rel := range t.paths {
		e := &t.entries[i]
		if header := x.headers[rel]; header != nil {
			applyHeader(e, &t.stats[i], header)
			continue
		}
		// A folder that has no entry in the archive gets its former mode back, or the usual one if it is new.
		dir, touched := x.writer.Folder(rel)
		if !touched {
			continue
		}
		permissions := uint32(0o755)
		if dir.Existed {
			permissions = uint32(dir.FormerMode.Perm())
		}
		e.Mode = e.Mode&^0o777 | permissions
	}
}

// finishFiles updates the unpacked files and symlinks on the disk, and reads every file's stat again.
func (x *extraction) finishFiles(t *tree, joinedIndexes map[int][]byte, rewriter *rewrite.Rewriter) error {
	for i, rel := range t.paths {
		e, path := &t.entries[i], t.abs(i)
		if e.Kind == folder || e.Kind == hardLink {
			continue
		}
		if joined := joinedIndexes[i]; joined != nil {
			if err := os.WriteFile(path, joined, 0o600); err != nil {
				return err
			}
		}
		if x.headers[rel] != nil {
			if err := rewriteEntry(path, e, rewriter); err != nil {
				return err
			}
			if err := setMetadata(path, e); err != nil {
				return err
			}
		}
		current, err := lstat(path)
		if err != nil {
			return err
		}
		t.stats[i] = current
	}
	return nil
}

// applyHeader copies a header's mode, times and extended attributes to an entry and its stat.
func applyHeader(e *entry, s *fileStat, h *tar.Header) {
	// Setuid is dropped, and only a folder keeps setgid.
	e.Mode = uint32(h.Mode) & 0o1777
	if e.Kind == folder {
		e.Mode |= uint32(h.Mode) & unix.S_ISGID
	}
	e.Seconds = h.ModTime.Unix()
	e.Nanos = int64(h.ModTime.Nanosecond())
	s.mtime = unix.Timespec{Sec: e.Seconds, Nsec: e.Nanos}
	s.ctime = unix.Timespec{Sec: h.ChangeTime.Unix(), Nsec: int64(h.ChangeTime.Nanosecond())}
	for key, value := range h.PAXRecords {
		if strings.HasPrefix(key, userAttrPrefix) {
			e.Attrs = append(e.Attrs, attr{Name: strings.TrimPrefix(key, attrPrefix), Value: []byte(value)})
		}
	}
}

// rewriteEntry rewrites the content of the file at path, or the target of the symlink, if it names a root.
func rewriteEntry(path string, e *entry, rewriter *rewrite.Rewriter) error {
	if !e.Rewrite {
		return nil
	}
	if e.Kind != symlink {
		return rewriteInPlace(path, rewriter)
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	return os.Symlink(rewriter.String(e.Target), path)
}

// rewriteInPlace rewrites a file's content without replacing the file, so that its hard links stay.
func rewriteInPlace(path string, rewriter *rewrite.Rewriter) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	spool, err := os.CreateTemp(filepath.Dir(path), "")
	if err != nil {
		return err
	}
	defer spool.Close()
	defer os.Remove(spool.Name())
	out := rewriter.Writer(spool)
	if _, err := io.Copy(out, file); err != nil {
		return err
	}
	if err := out.Close(); err != nil {
		return err
	}
	size, err := io.Copy(io.NewOffsetWriter(file, 0), io.NewSectionReader(spool, 0, maxBytes))
	return errors.Join(err, file.Truncate(size), file.Close())
}
