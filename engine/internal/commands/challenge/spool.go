package challenge

import (
	"bytes"
	"io"
	"os"
	"sync"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/rewrite"
)

// spool holds the recorded streams that are too long for memory. They share one file,
// which is unlinked at once so that it cannot be left behind. The zero value is ready to use.
type spool struct {
	mu   sync.Mutex
	file *os.File
	size int64
}

// store returns an output as a recorded stream. A short one stays in memory.
func (s *spool) store(output result.Output) (recordedStream, error) {
	if output.Spill == "" && !output.Cut && len(output.Data) <= 2*result.EdgeSize {
		return recordedStream{source: bytes.NewReader(output.Data), size: int64(len(output.Data))}, nil
	}
	offset, err := s.reserve(output.Size)
	if err != nil {
		return recordedStream{}, err
	}
	err = output.Copy(io.NewOffsetWriter(s.file, offset))
	return recordedStream{source: s.file, offset: offset, size: output.Size}, err
}

// reserve returns the offset of size unused bytes in the file, which it creates the first time.
func (s *spool) reserve(size int64) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		file, err := os.CreateTemp("", "journey-challenge-")
		if err != nil {
			return 0, err
		}
		s.file = file
		if err := os.Remove(file.Name()); err != nil {
			return 0, err
		}
	}
	offset := s.size
	s.size += size
	return offset, nil
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // Nothing reads it any more.
	}
}

// recordedStream is a step's stdout or stderr. Any number of lies may read it at once.
type recordedStream struct {
	source       io.ReaderAt
	offset, size int64
}

// output returns the stream, rewritten, as a step's output. A long one stays on disk, and is rewritten whenever it is read.
func (s recordedStream) output(rewriter *rewrite.Rewriter) (result.Output, error) {
	writeTo := func(w io.Writer) error { return rewriter.Copy(w, io.NewSectionReader(s.source, s.offset, s.size)) }
	if s.size <= result.MemoryLimit {
		var whole bytes.Buffer
		err := writeTo(&whole)
		return result.Bytes(whole.Bytes()), err
	}
	var edges edgeWriter
	err := writeTo(&edges)
	return result.Output{
		Data:  edges.head,
		Tail:  edges.tail,
		Size:  edges.size,
		Spill: "recorded",
		Fetch: func(_ string, _ int64, w io.Writer) error { return writeTo(w) },
	}, err
}

// edgeWriter keeps the two ends of a stream, and its size.
type edgeWriter struct {
	head, tail []byte
	size       int64
}

func (e *edgeWriter) Write(p []byte) (int, error) {
	e.size += int64(len(p))
	e.head = append(e.head, p[:min(len(p), result.EdgeSize-len(e.head))]...)
	e.tail = append(e.tail, p...)
	e.tail = e.tail[max(0, len(e.tail)-result.EdgeSize):]
	return len(p), nil
}
