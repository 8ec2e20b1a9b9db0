package checkpoints

import (
	"cmp"
	"errors"
	"io"
)

// piped runs write and read at the two ends of a pipe, and returns the error of the end that failed first.
func piped(write func(io.Writer) error, read func(io.Reader) error) error {
	reader, writer := io.Pipe()
	writeResult := make(chan error, 1)
	go func() {
		err := write(writer)
		writeResult <- err // It is sent before the pipe closes, so it is there when read sees the end.
		writer.CloseWithError(err)
	}()
	readErr := read(reader)
	select {
	case writeErr := <-writeResult:
		// The writer ended first.
		return cmp.Or(writeErr, readErr)
	default:
	}
	// The reader ended first. Closing the pipe stops the writer, and the error that this causes does not count.
	reader.Close()
	writeErr := <-writeResult
	if errors.Is(writeErr, io.ErrClosedPipe) {
		return readErr
	}
	return cmp.Or(readErr, writeErr)
}
