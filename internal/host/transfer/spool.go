package transfer

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// spool holds a stream so that it can be read more than once. It keeps a sensitive one in
// memory, and any other in a temporary file that is already unlinked and so cannot be left behind.
type spool struct {
	memory      bytes.Buffer
	file        *os.File // nil for a stream in memory
	size, limit int64
}

func newSpool(inMemory bool) (*spool, error) {
	if inMemory {
		return &spool{limit: maxSensitiveBytes}, nil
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
	s.size += int64(len(data))
	if s.size > s.limit {
		return 0, errTooLarge(s.limit)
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
