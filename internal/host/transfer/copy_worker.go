package transfer

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
)

// These are the worker's half of a Copy. Each replies with the text of a Refusal, or with "" on success.
var (
	getOp = worker.Op[string, string]{Name: "copy.get", Serve: serveGet}
	putOp = worker.Op[putRequest, string]{Name: "copy.put", Serve: servePut}
)

// serveGet sends a file or folder of the box as a stream.
func serveGet(ctx context.Context, s *worker.Server, path string, stream worker.Stream) (refusal string, err error) {
	path = filepath.Clean(s.Box.Path(path))
	s.Box.NoteTree(path)
	out := bufio.NewWriterSize(stream, streamBuffer)
	err = pack(ctx, out, path, packOptions{})
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s is not there to copy", path)
	}
	if err != nil {
		return err.Error(), ctx.Err()
	}
	return "", out.Flush()
}

// servePut writes a stream into the box.
func servePut(ctx context.Context, s *worker.Server, request putRequest, stream worker.Stream) (refusal string, err error) {
	if err := request.write(ctx, s.Box, stream); err != nil {
		return err.Error(), ctx.Err()
	}
	return "", nil
}

// putRequest says where and how to write a stream. Copy explains the fields that it shares.
type putRequest struct {
	To             string
	Name           string   // the source's base name, which a file keeps if To is a folder
	Folder         bool     // the source is a folder
	Absent         []string // the entries that must not exist yet
	Replace        bool
	Sensitive      bool
	RestoreOnClose bool
	Stays          bool
	MergeKeys      []string
}

func (p putRequest) write(ctx context.Context, b *box.Box, stream io.Reader) error {
	to := p.destination(b)
	folder := to
	if !p.Folder {
		folder = filepath.Dir(to) // a file replaces a symlink of its name
	}
	if err := b.CheckLinks(folder); err != nil {
		return err
	}
	if !b.CanWrite(folder) {
		return fmt.Errorf("%s is outside the box, and the host is only ever read: copy under {project}, {home} or {tmp}", to)
	}
	for _, name := range p.Absent {
		if path := filepath.Join(to, name); exists(path) {
			return fmt.Errorf("%s is there already: set overwrite = true to replace it", path)
		}
	}
	if len(p.MergeKeys) > 0 {
		merged, err := p.mergeKeys(stream, to)
		if err != nil {
			return err
		}
		stream = merged
	}
	if p.Sensitive {
		return p.writeSensitive(ctx, b, stream, to)
	}
	return (&unpacker{to: to}).unpack(ctx, stream)
}

// destination returns the absolute path that the source becomes.
func (p putRequest) destination(b *box.Box) string {
	to := filepath.Clean(b.Path(p.To))
	info, err := os.Stat(to)
	namesFolder := strings.HasSuffix(p.To, "/") || err == nil && info.IsDir()
	if namesFolder && !p.Folder {
		return filepath.Join(to, p.Name)
	}
	return to
}

// mergeKeys returns a stream of the JSON file at to, with the requested members of the source added.
func (p putRequest) mergeKeys(source io.Reader, to string) (io.Reader, error) {
	object, mode, err := readKeys(source, p.Name, p.MergeKeys)
	if err != nil {
		return nil, err
	}
	mode, err = object.addExisting(to, mode, p.Replace)
	if err != nil {
		return nil, err
	}
	return object.stream(mode)
}

// writeSensitive writes files that only their owner can read, and that no snapshot or capture will keep.
func (p putRequest) writeSensitive(ctx context.Context, b *box.Box, stream io.Reader, to string) error {
	folder := to
	if !p.Folder {
		folder = filepath.Dir(to)
	}
	if info, err := os.Stat(folder); err == nil && p.RestoreOnClose && !p.Stays && isBelow(b.Home, folder) && !isBelow(b.Root, folder) {
		// The home of an attached guest is its user's, and the copy makes this folder of it private.
		b.OnClose(func(context.Context) { _ = os.Chmod(folder, info.Mode()) }) // A step may have removed it.
	}
	u := unpacker{to: to, private: true}
	staying := map[string]loginFile{}
	if p.Folder && !exists(to) { // a folder that was there, such as the project, has the user's work too
		staying[to] = loginFile{Folder: true}
	}
	u.beforeFile = func(path string) error {
		if p.Stays {
			staying[path] = loginFile{}
			return nil
		}
		if p.RestoreOnClose && !isBelow(b.Root, path) {
			return restoreOnClose(b, path)
		}
		return b.MarkSensitive(path)
	}
	err := u.unpack(ctx, stream)
	if p.Stays { // even a copy that failed may have left files
		err = errors.Join(err, addLogins(b, staying))
	}
	if err != nil {
		return err
	}
	// A shared folder such as /tmp or /etc keeps its mode.
	if isBelow(b.Root, folder) || isBelow(b.Home, folder) {
		return os.Chmod(folder, 0o700)
	}
	return nil
}

// isBelow reports whether path is inside dir, and is not dir itself. A user whose
// home is / does not own the whole machine, so nothing counts as below that.
func isBelow(dir, path string) bool {
	return dir != "/" && path != dir && paths.Contains(dir, path)
}

// restoreOnClose arranges to undo a write to path when the box closes. If a file or a symlink is
// there now it is put back, because it belongs to the guest and not to the box.
func restoreOnClose(b *box.Box, path string) error {
	putBack, err := keepEntry(path)
	if err != nil {
		return fmt.Errorf("%s could not be put back: %w", path, err)
	}
	b.OnClose(func(context.Context) {
		// If there is nothing to remove, a step has removed the file, and the guest still gets its own back.
		if err := os.Remove(path); err == nil || errors.Is(err, fs.ErrNotExist) {
			putBack()
		}
	})
	return nil
}

// keepEntry returns a function that makes the file or the symlink at path again, as far as it can.
func keepEntry(path string) (putBack func(), err error) {
	var stat unix.Stat_t
	_ = unix.Lstat(path, &stat) // With nothing there, the mode stays 0.
	restoreOwner := func() { _ = os.Lchown(path, int(stat.Uid), int(stat.Gid)) }
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFLNK:
		target, err := os.Readlink(path)
		return func() {
			if os.Symlink(target, path) == nil {
				restoreOwner()
			}
		}, err
	case unix.S_IFREG:
		if stat.Size > maxSensitiveBytes {
			return nil, errTooLarge(maxSensitiveBytes)
		}
		content, err := os.ReadFile(path)
		return func() {
			if os.WriteFile(path, content, 0o600) == nil {
				restoreOwner()
				_ = os.Chmod(path, fs.FileMode(stat.Mode).Perm())
			}
		}, err
	}
	return func() {}, nil
}
