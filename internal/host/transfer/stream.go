package transfer

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/journey/journey/internal/host/untar"
)

// streamBuffer is the size of the buffer that gathers tar's small writes into fewer messages.
const streamBuffer = 256 << 10

// The limits of one stream.
const (
	maxBytes          = 16 << 30
	maxEntries        = 1_000_000
	maxSensitiveBytes = 16 << 20 // A sensitive copy is held in memory.
)

// eachEntry calls visit for each entry of a stream that holds at most limit bytes.
// It refuses a stream that could write anywhere but below its first entry.
func eachEntry(r io.Reader, limit int64, visit func(untar.Entry) error) error {
	entries := untar.NewReader(r, untar.Rules{Strict: true})
	remaining := limit
	for count := 0; ; count++ {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) && count > 0 {
			return nil
		}
		if err != nil {
			return explainReadError(err)
		}
		if entry.Header.Size > remaining {
			return errTooLarge(limit)
		}
		if count == maxEntries {
			return fmt.Errorf("one copy takes at most %d files", maxEntries)
		}
		remaining -= entry.Header.Size
		if err := visit(entry); err != nil {
			return err
		}
	}
}

// explainReadError words an error of untar.Reader for a user who asked for a copy and knows of no archive.
func explainReadError(err error) error {
	refused, isRefusal := errors.AsType[*untar.RefusedError](err)
	switch {
	case !isRefusal:
		return fmt.Errorf("reading the copied files: %w", err)
	case errors.Is(err, untar.ErrUnsupportedType):
		return fmt.Errorf("refusing the entry %q, which is not a file, a folder or a symlink", refused.Name)
	default:
		return fmt.Errorf("refusing the entry %q, which is not a new name inside what was copied", refused.Name)
	}
}

func errTooLarge(limit int64) error { return fmt.Errorf("this copy takes at most %d MiB", limit>>20) }

// piped runs write and read at the two ends of a pipe, and returns what read returns.
// If both fail it returns the writer's error, which is the cause of the reader's.
func piped[T any](write func(io.Writer) error, read func(io.Reader) (T, error)) (T, error) {
	in, out := io.Pipe()
	writeResult := make(chan error, 1)
	go func() {
		buffered := bufio.NewWriterSize(out, streamBuffer)
		err := errors.Join(write(buffered), buffered.Flush())
		out.CloseWithError(err)
		writeResult <- err
	}()
	value, err := read(in)
	in.Close()
	writeErr := <-writeResult
	if writeErr != nil && !errors.Is(writeErr, io.ErrClosedPipe) {
		return value, writeErr
	}
	return value, err
}
