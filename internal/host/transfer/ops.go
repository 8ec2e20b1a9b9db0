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

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
)

// Ops lists what a worker serves for this package.
func Ops() []worker.Handler {
	return []worker.Handler{getOp, putOp, hasStageOp, putStageOp, planOp, applyOp, programOp}
}

// streamBuffer gathers tar's small writes into fewer messages.
const streamBuffer = 256 << 10

// getOp and putOp answer with why the box's files did not allow it, or with nothing.
var getOp = worker.Op[string, string]{Name: "copy.get", Serve: func(ctx context.Context, s *worker.Server, path string, stream worker.Stream) (string, error) {
	out := bufio.NewWriterSize(stream, streamBuffer)
	err := pack(ctx, out, resolve(s.Box, path), nil)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s is not there to copy", resolve(s.Box, path))
	}
	if err != nil {
		return err.Error(), ctx.Err()
	}
	return "", out.Flush()
}}

var putOp = worker.Op[putRequest, string]{Name: "copy.put", Serve: func(ctx context.Context, s *worker.Server, request putRequest, stream worker.Stream) (string, error) {
	if err := request.serve(ctx, s.Box, stream); err != nil {
		return err.Error(), ctx.Err()
	}
	return "", nil
}}

type putRequest struct {
	To        string
	Name      string // the source's own, which a file takes where To is a folder
	Folder    bool
	Absent    []string // entries that must not be there yet
	Replace   bool
	Sensitive bool
	Lent      bool
	MergeKeys []string
}

func (p putRequest) serve(ctx context.Context, b *box.Box, stream io.Reader) error {
	to := resolve(b, p.To)
	if info, err := os.Stat(to); !p.Folder && (strings.HasSuffix(p.To, "/") || err == nil && info.IsDir()) {
		to = filepath.Join(to, p.Name)
	}
	if to != b.Root && !b.Holds(to) {
		return fmt.Errorf("%s is outside the box, and the host is only ever read: copy under {project}, {home} or {tmp}", to)
	}
	for _, name := range p.Absent {
		if _, err := os.Lstat(filepath.Join(to, name)); err == nil {
			return fmt.Errorf("%s is there already: set overwrite = true to replace it", filepath.Join(to, name))
		}
	}
	if len(p.MergeKeys) > 0 {
		merged, mode, err := onlyFields(stream, p.Name, p.MergeKeys)
		if err != nil {
			return err
		}
		if mode, err = merged.mergeInto(to, mode, p.Replace); err != nil {
			return err
		}
		if stream, err = merged.stream(mode); err != nil {
			return err
		}
	}
	u := unpacker{to: to, private: p.Sensitive}
	if !p.Sensitive {
		return u.unpack(ctx, stream)
	}
	u.written = func(path string) error {
		if p.Lent && !strings.HasPrefix(path, b.Root+"/") {
			return takeBackOnClose(b, path)
		}
		return b.MarkSensitive(path)
	}
	if err := u.unpack(ctx, stream); err != nil {
		return err
	}
	if !p.Folder {
		to = filepath.Dir(to)
	}
	// A shared folder such as /tmp or /etc keeps its mode.
	if strings.HasPrefix(to, b.Root+"/") || strings.HasPrefix(to, b.Home+"/") {
		return os.Chmod(to, 0o700)
	}
	return nil
}

// takeBackOnClose undoes a write to path. The file that is there now is put back, since it is not the box's to lose.
func takeBackOnClose(b *box.Box, path string) error {
	var former []byte
	info, err := os.Lstat(path)
	had := err == nil && info.Mode().IsRegular()
	if had {
		if info.Size() > maxSensitive {
			return fmt.Errorf("%s could not be put back: %w", path, tooLarge(maxSensitive))
		}
		if former, err = os.ReadFile(path); err != nil {
			return err
		}
	}
	b.OnClose(func(context.Context) {
		if os.Remove(path) == nil && had { // else a step has removed it, or the write failed
			_ = os.WriteFile(path, former, info.Mode().Perm()) // its folder was writable a moment ago
		}
	})
	return nil
}

// resolve gives the whole of a path that is under the project, or under the home with "~/".
func resolve(b *box.Box, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(b.Home, path[1:])
	}
	return filepath.Clean(b.Path(path))
}
