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
	// EdgeSize is how much of each end of a stream on disk travels with the result.
	EdgeSize = 32 << 10
)

// ErrCut is why a check on output that was cut does not pass.
var ErrCut = errors.New("the output was cut, so it cannot be checked: raise max_bytes, or print less")

// Output is one stream of a result.
type Output struct {
	Data  []byte `cbor:",omitempty"` // all of it, or its first EdgeSize bytes when Spill is set
	Tail  []byte `cbor:",omitempty"` // its last EdgeSize bytes when Spill is set
	Size  int64  `cbor:",omitempty"`
	Spill string `cbor:",omitempty"` // the file in the box that holds all of it
	Cut   bool   `cbor:",omitempty"` // the rest was never read

	// Fetch copies the first size bytes of a file of the box. The runner sets it.
	Fetch func(path string, size int64, w io.Writer) error `cbor:"-"`
}

// Bytes is an output that is all in memory.
func Bytes(data []byte) Output { return Output{Data: data, Size: int64(len(data))} }

// Text is an output that is all in memory.
func Text(text string) Output { return Bytes([]byte(text)) }

// Copy writes the whole stream to w, however long it is.
func (o Output) Copy(w io.Writer) error {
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

// Whole gives the stream as text, unless it was cut or is longer than TextLimit.
func (o Output) Whole() (string, error) {
	if o.Spill == "" && !o.Cut {
		return string(o.Data), nil
	}
	if o.Size > TextLimit {
		return "", fmt.Errorf("the output is %d MiB, and at most %d MiB is read whole: check it with a _contains or _regex assertion", o.Size>>20, TextLimit>>20)
	}
	var all bytes.Buffer
	err := o.Copy(&all)
	return all.String(), err
}
