package transfer

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/journey/journey/internal/host/worker"
)

// Place is a path in a worker's open box, or with no worker on the host.
type Place struct {
	Worker *worker.Client
	Path   string
}

// Copy is one file or folder on its way into a box.
type Copy struct {
	From, To  Place
	Replace   bool
	MergeKeys []string
	// Secret is set for a sensitive copy, and is told each value that must be masked.
	Secret func(value string)
	// Lent says that sensitive files outside the box's folders are taken back when it closes, since its guest may be kept.
	Lent bool
}

// Refusal is a copy that the state of a box's files does not allow.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Run reads the whole source and checks it before it writes anything.
func (c Copy) Run(ctx context.Context) error {
	held, err := newSpool(c.Secret != nil)
	if err != nil {
		return err
	}
	defer held.close()
	if err := c.read(ctx, held); err != nil {
		return err
	}
	request := putRequest{To: c.To.Path, Name: filepath.Base(c.From.Path), Sensitive: c.Secret != nil, Lent: c.Lent, Replace: c.Replace, MergeKeys: c.MergeKeys}
	stream := held.reader()
	if len(c.MergeKeys) > 0 {
		chosen, mode, err := onlyFields(stream, c.From.Path, c.MergeKeys)
		if err != nil {
			return Refusal(err.Error())
		}
		if stream, err = chosen.stream(mode); err != nil {
			return err
		}
	}
	if err := c.inspect(stream, &request); err != nil {
		return Refusal(err.Error())
	}
	if _, err := stream.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return refused(putOp.Stream(ctx, c.To.Worker, request, stream, nil))
}

func (c Copy) read(ctx context.Context, held *spool) error {
	if c.From.Worker == nil {
		return pack(ctx, held, c.From.Path, nil)
	}
	return refused(getOp.Stream(ctx, c.From.Worker, c.From.Path, nil, held))
}

func (c Copy) inspect(stream io.Reader, request *putRequest) error {
	leavesGuest := c.From.Worker != nil && c.From.Worker.Remote && !c.To.Worker.Remote
	limit := int64(maxBytes)
	if c.Secret != nil {
		limit = maxSensitive
	}
	return eachEntry(stream, limit, func(header *tar.Header, content io.Reader) error {
		if header.Typeflag == tar.TypeDir {
			request.Folder = true
			return nil
		}
		if header.Typeflag == tar.TypeSymlink && leavesGuest && !staysInside(header.Name, header.Linkname) {
			return fmt.Errorf("refusing the guest's symlink %q, which leads out of what was copied, to %q", header.Name, header.Linkname)
		}
		if !c.Replace && len(c.MergeKeys) == 0 {
			request.Absent = append(request.Absent, header.Name)
		}
		if c.Secret == nil {
			return nil
		}
		data, err := io.ReadAll(content)
		for _, value := range secretValues(data) {
			c.Secret(value)
		}
		return err
	})
}

func refused(reason string, err error) error {
	if err == nil && reason != "" {
		return Refusal(reason)
	}
	return err
}

// spool holds a stream in memory, or in a file that has no name and so cannot be left behind.
type spool struct {
	memory      bytes.Buffer
	file        *os.File
	size, limit int64
}

func newSpool(inMemory bool) (*spool, error) {
	if inMemory {
		return &spool{limit: maxSensitive}, nil
	}
	file, err := os.CreateTemp("", "journey-copy-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &spool{file: file, limit: maxBytes}, nil
}

func (s *spool) Write(data []byte) (int, error) {
	if s.size += int64(len(data)); s.size > s.limit {
		return 0, tooLarge(s.limit)
	}
	if s.file == nil {
		return s.memory.Write(data)
	}
	return s.file.Write(data)
}

func (s *spool) reader() io.ReadSeeker {
	if s.file == nil {
		return bytes.NewReader(s.memory.Bytes())
	}
	return io.NewSectionReader(s.file, 0, s.size)
}

func (s *spool) close() {
	if s.file != nil {
		s.file.Close()
	}
}
