package result

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

const (
	// MemoryLimit is how much of one stream stays in memory. A longer one goes to disk.
	MemoryLimit = 4 << 20
	// TextLimit is the longest stream that an expression or a JSON assertion reads whole.
	TextLimit = 16 << 20
	// EdgeSize is how much of each end of a stream on disk is also kept in the result.
	EdgeSize = 32 << 10
)

// ErrCut is the error for reading output whose end is missing. A check on such output fails.
var ErrCut = errors.New("the output was cut, so it cannot be checked: raise max_bytes, or print less")

// Output is one stream of a result. A short stream is held in Data. A long one is in
// the file Spill, and only its two ends are held here.
type Output struct {
	Data  []byte `cbor:",omitempty"` // the whole stream, or its first EdgeSize bytes if Spill is set
	Tail  []byte `cbor:",omitempty"` // the last EdgeSize bytes if Spill is set
	Size  int64  `cbor:",omitempty"` // the length of the whole stream
	Spill string `cbor:",omitempty"` // the path, in the box, of the file with the whole stream
	Cut   bool   `cbor:",omitempty"` // part of the stream was not kept
	// Unreadable, if set with Cut, says why the stream is not what the product said.
	Unreadable string `cbor:",omitempty"`

	// Uncollected, if set, says that the step has no such stream. Reading it is then an error with this text.
	Uncollected string `cbor:"-"`

	// Fetch copies the first size bytes of a file in the box to w. The runner sets it.
	Fetch func(path string, size int64, w io.Writer) error `cbor:"-"`
}

// Bytes returns an Output that holds data in memory.
func Bytes(data []byte) Output { return Output{Data: data, Size: int64(len(data))} }

// Text returns an Output that holds text in memory.
func Text(text string) Output { return Bytes([]byte(text)) }

// Copy writes the whole stream to w, however long it is.
func (o Output) Copy(w io.Writer) error {
	if o.Uncollected != "" {
		return errors.New(o.Uncollected)
	}
	if o.Unreadable != "" {
		return errors.New(o.Unreadable)
	}
	if o.Cut {
		return ErrCut
	}
	if o.Spill == "" {
		_, err := w.Write(o.Data)
		return err
	}
	if o.Fetch == nil {
		return errors.New("the output is on disk in a box that is closed")
	}
	return o.Fetch(o.Spill, o.Size, w)
}

// Whole returns the stream as text, unless it was cut or is longer than TextLimit.
func (o Output) Whole() (string, error) {
	if o.Spill == "" && !o.Cut && o.Uncollected == "" {
		return string(o.Data), nil
	}
	if o.Size > TextLimit {
		return "", fmt.Errorf("the output is %d MiB, and at most %d MiB is read whole: check it with a _contains or _regex assertion", o.Size>>20, TextLimit>>20)
	}
	var all bytes.Buffer
	err := o.Copy(&all)
	return all.String(), err
}
