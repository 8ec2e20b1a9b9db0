package worker

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

const (
	greeting = "journey-worker "
	protocol = "1"

	// maxFrame bounds what a guest can make the runner allocate.
	maxFrame = 64 << 20
	// dataChunk is the most that one data frame carries.
	dataChunk = 128 << 10
	// headerSize covers a frame's type and length.
	headerSize = 5
)

type frameType byte

const (
	frameCall    frameType = iota + 1 // a byte of length, the op's name, its request
	frameData                         // a part of a stream
	frameEnd                          // the runner's stream is complete
	frameCancel                       // the runner wants the call to end
	frameReply                        // a byte of flags, the response
	frameFailure                      // a byte of flags, the error's text
)

// The flags of a reply.
const (
	flagHasHooks    = 1 << iota // the box has checks or failure hooks
	flagUnavailable             // the error is result.ErrUnavailable
	flagNotExist                // the error is fs.ErrNotExist
)

// wireTags marks a json.Number, which would otherwise arrive as a string.
func wireTags() cbor.TagSet {
	const numberTag = 80_000 // Both ends are this program, so any unassigned tag will do.
	tags := cbor.NewTagSet()
	options := cbor.TagOptions{EncTag: cbor.EncTagRequired, DecTag: cbor.DecTagRequired}
	if err := tags.Add(options, reflect.TypeFor[json.Number](), numberTag); err != nil {
		panic(err) // the options are constants
	}
	return tags
}

// decoding decodes integers as int64 and maps as map[string]any, as variables have them.
// It accepts strings that are not UTF-8, since programs print those.
var decoding = sync.OnceValue(func() cbor.DecMode {
	mode, err := cbor.DecOptions{
		IntDec:           cbor.IntDecConvertSignedOrBigInt,
		BigIntDec:        cbor.BigIntDecodePointer, // Only the pointer is written as a number in JSON.
		UTF8:             cbor.UTF8DecodeInvalid,
		DefaultMapType:   reflect.TypeFor[map[string]any](),
		MaxNestedLevels:  1024,
		MaxArrayElements: maxFrame,
		MaxMapPairs:      maxFrame,
	}.DecModeWithTags(wireTags())
	if err != nil {
		panic(err) // the options are constants
	}
	return mode
})

var encoding = sync.OnceValue(func() cbor.EncMode {
	mode, err := cbor.EncOptions{Time: cbor.TimeRFC3339Nano}.EncModeWithTags(wireTags())
	if err != nil {
		panic(err) // the options are constants
	}
	return mode
})

// Marshal encodes a value as it is sent between the runner and a worker.
func Marshal(value any) ([]byte, error) { return encoding().Marshal(value) }

// Unmarshal decodes what Marshal returned.
func Unmarshal(data []byte, into any) error { return decoding().Unmarshal(data, into) }

// frameWriter sends whole frames, from any goroutine.
type frameWriter struct {
	mu     sync.Mutex
	w      io.Writer
	buffer []byte
}

func (f *frameWriter) send(kind frameType, parts ...[]byte) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	frame := append(f.buffer[:0], byte(kind), 0, 0, 0, 0)
	for _, part := range parts {
		frame = append(frame, part...)
	}
	if len(frame) > maxFrame {
		return errTooLarge
	}
	binary.BigEndian.PutUint32(frame[1:], uint32(len(frame)-headerSize))
	if len(frame) <= 2*dataChunk {
		f.buffer = frame // a larger one is not worth keeping
	}
	_, err := f.w.Write(frame)
	return err
}

var errTooLarge = fmt.Errorf("a step or its result is larger than the limit of %d MiB", maxFrame>>20)

// frameReader reads frames. The data of each is valid until the next is read.
type frameReader struct {
	r      *bufio.Reader
	buffer []byte
}

func (f *frameReader) next() (frameType, []byte, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(f.r, header[:]); err != nil {
		return 0, nil, err
	}
	kind, size := frameType(header[0]), int(binary.BigEndian.Uint32(header[1:]))
	if kind < frameCall || kind > frameFailure || size > maxFrame {
		return 0, nil, fmt.Errorf("%q is not the start of a frame", header)
	}
	data := f.buffer
	if cap(data) < size {
		data = make([]byte, size)
		if size <= dataChunk {
			f.buffer = data
		}
	}
	_, err := io.ReadFull(f.r, data[:size])
	return kind, data[:size], err
}

// chunkWriter is a writer that calls its function with pieces of at most dataChunk bytes.
type chunkWriter func(data []byte) error

func (send chunkWriter) Write(p []byte) (int, error) {
	for at := 0; at < len(p); at += dataChunk {
		if err := send(p[at:min(at+dataChunk, len(p))]); err != nil {
			return at, err
		}
	}
	return len(p), nil
}
