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

// settle gives what was extracted its roots, modes and times. It goes by a fresh
// listing of the box, so it never follows a name from the archive.
func (x *extraction) settle(ctx context.Context, from, to Roots) error {
	t, err := readTree(ctx, x.root.Name(), nil)
	if err != nil {
		return err
	}
	defer t.close()
	for i, rel := range t.paths {
		if h := x.headers[rel]; h != nil {
			describe(&t.entries[i], &t.stamps[i], h)
		} else if mode, entered := x.folders[rel]; entered {
			t.entries[i].Mode = t.entries[i].Mode&^0o777 | uint32(mode.Perm())
		}
	}
	found, err := t.survey(ctx, from, nil)
	if err != nil {
		return err
	}
	paths := from.paths(to)
	for i, rel := range t.paths {
		e := &t.entries[i]
		if e.Kind == folder || e.Kind == hardLink {
			continue
		}
		if joined := found.joined[i]; joined != nil {
			if err := os.WriteFile(t.abs(i), joined, 0o600); err != nil {
				return err
			}
		}
		if x.headers[rel] != nil {
			if err := t.move(i, paths); err != nil {
				return err
			}
		}
		if t.stamps[i], err = readStamp(t.abs(i)); err != nil {
			return err
		}
	}
	for _, index := range found.indexes {
		if err := index.refresh(t.abs(index.Entry), &t.entries[index.Entry], t.stamps); err != nil {
			return err
		}
	}
	t.close()
	for _, i := range slices.Backward(t.ofKind(folder)) {
		if _, entered := x.folders[t.paths[i]]; entered {
			if err := setMeta(t.abs(i), &t.entries[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// describe makes an entry and its stamp say what the archive says of the original.
func describe(e *entry, s *stamp, h *tar.Header) {
	e.Mode = uint32(h.Mode) & 0o1777
	if e.Kind == folder {
		e.Mode |= uint32(h.Mode) & unix.S_ISGID
	}
	e.Seconds, e.Nanos = h.ModTime.Unix(), int64(h.ModTime.Nanosecond())
	s.mtime = unix.Timespec{Sec: e.Seconds, Nsec: e.Nanos}
	s.ctime = unix.Timespec{Sec: h.ChangeTime.Unix(), Nsec: int64(h.ChangeTime.Nanosecond())}
	for key, value := range h.PAXRecords {
		if strings.HasPrefix(key, userAttr) {
			e.Attrs = append(e.Attrs, attr{Name: strings.TrimPrefix(key, attrRecord), Value: []byte(value)})
		}
	}
}

// move rewrites entry i where it lies, and sets its mode and time.
func (t *tree) move(i int, paths *rewrite.Rewriter) (err error) {
	e, path := &t.entries[i], t.abs(i)
	switch {
	case e.Rewrite && e.Kind == symlink:
		if err = os.Remove(path); err == nil {
			err = os.Symlink(paths.String(e.Target), path)
		}
	case e.Rewrite:
		err = rewriteInPlace(path, paths)
	}
	if err != nil {
		return err
	}
	return setMeta(path, e)
}

// rewriteInPlace keeps the file's inode, and so its other names.
func rewriteInPlace(path string, paths *rewrite.Rewriter) error {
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
	out := paths.Writer(spool)
	if _, err := io.Copy(out, file); err != nil {
		return err
	}
	if err := out.Close(); err != nil {
		return err
	}
	size, err := io.Copy(io.NewOffsetWriter(file, 0), io.NewSectionReader(spool, 0, maxBytes))
	return errors.Join(err, file.Truncate(size), file.Close())
}
