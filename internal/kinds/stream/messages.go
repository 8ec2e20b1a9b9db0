package stream

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Reader reads a log piece by piece, while it grows.
type Reader interface {
	// Next returns the next piece, or false if no complete one has arrived yet. It does not block.
	Next() (Line, bool, error)
	// Unfinished returns the start of a piece that is not complete.
	Unfinished() string
}

// Messages divides a log into messages, which unlike lines may hold any bytes.
type Messages struct {
	log    *Log
	framed bool // the log's bytes are to be parsed; otherwise Add fills the log

	mu      sync.Mutex
	index   []message
	parsed  int64 // where the first message that is not in index starts
	writers int
}

// message is where one message is in the log.
type message struct {
	start, body, end int64
	name, id         string
	fault            error // if set, these bytes are no message
}

// Framed returns the messages of a log in which each has a Content-Length header, as the Language Server
// Protocol has it.
func Framed(log *Log) *Messages { return &Messages{log: log, framed: true} }

// Added returns messages that Add puts in an empty log.
func Added(log *Log) *Messages { return &Messages{log: log} }

// Open announces a writer. The log counts as ended while there is none. Call done once, after its last Add.
func (m *Messages) Open() (done func()) {
	m.countWriters(1)
	return func() { m.countWriters(-1) }
}

func (m *Messages) countWriters(change int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.writers += change
	m.log.setEnded(m.writers == 0)
}

// Add appends a message. name and id are those of a server-sent event.
func (m *Messages) Add(text, name, id string) { m.add(text, message{name: name, id: id}) }

// Fail appends a fault, which a reader gets in place of a message.
func (m *Messages) Fail(fault error) { m.add("", message{fault: fault}) }

func (m *Messages) add(text string, added message) {
	m.mu.Lock() // A reader that the write wakes must find the message in the index.
	defer m.mu.Unlock()
	added.start = m.log.write([]byte("\n" + text)) // The first byte gives an empty message an offset of its own.
	added.body = added.start + 1
	added.end = added.body + int64(len(text))
	m.index = append(m.index, added)
}

// at returns the first message that starts at offset or later, or a fault that reaches beyond offset.
func (m *Messages) at(offset int64) (message, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for {
		i, _ := slices.BinarySearchFunc(m.index, offset, func(known message, offset int64) int {
			if known.start >= offset || known.fault != nil && known.end > offset {
				return 1
			}
			return -1
		})
		if i < len(m.index) {
			return m.index[i], true
		}
		end, final := m.log.sourceEnd(m.parsed)
		if !m.framed || m.parsed == end {
			return message{}, false
		}
		next, err := m.parse(end)
		switch {
		case errors.Is(err, errIncomplete) && !final:
			return message{}, false
		case err != nil:
			// Nothing marks where the next message starts, so the rest of this source is lost.
			next = message{start: m.parsed, body: m.parsed, end: end, fault: err}
			if !final {
				return next, true
			}
		}
		m.index = append(m.index, next)
		m.parsed = next.end
	}
}

var errIncomplete = errors.New("the peer closed the connection in the middle of a message")

// parse reads the header of the first message that is not in the index. The bytes of its source reach to end.
func (m *Messages) parse(end int64) (message, error) {
	const headerLimit = 4096
	header := bufio.NewReader(io.NewSectionReader(m.log, m.parsed, min(end-m.parsed, headerLimit)))
	body, length := m.parsed, int64(-1)
	for {
		line, err := header.ReadString('\n')
		body += int64(len(line))
		name, value, isField := strings.Cut(line, ":")
		isStray := length < 0 && !mayStartHeader(line)
		switch {
		case err != nil && body-m.parsed < headerLimit && !isStray:
			return message{}, errIncomplete
		case line == "\r\n" && length > end-body:
			return message{}, errIncomplete
		case line == "\r\n" && length >= 0:
			return message{start: m.parsed, body: body, end: body + length}, nil
		case !isField || !strings.HasSuffix(line, "\r\n") || strings.ContainsAny(name, " {\"") || isStray:
			return message{}, errors.New("the peer sent something other than a Content-Length header and an empty line, each ending in CRLF")
		case strings.EqualFold(name, "Content-Length"):
			length, err = strconv.ParseInt(strings.TrimSpace(value), 10, 64)
			if err != nil || length < 0 {
				return message{}, errors.New("the peer sent a Content-Length that is not a number of bytes")
			}
			if length > LineLimit {
				return message{}, ErrMessageTooLong
			}
		}
	}
}

// mayStartHeader reports whether text can be the start of a header. A log line such as "error: x" looks like a field too.
func mayStartHeader(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc([]string{"content-", "x-", "\r\n"}, func(start string) bool {
		return strings.HasPrefix(text, start) || strings.HasPrefix(start, text)
	})
}

// ErrMessageTooLong is the fault of a message over LineLimit.
var ErrMessageTooLong = fmt.Errorf("a message is longer than the limit of %d MiB", LineLimit>>20)

// From returns a reader of the messages that begin at offset or later.
func (m *Messages) From(offset int64) Reader { return &messageReader{messages: m, next: offset} }

type messageReader struct {
	messages *Messages
	next     int64
	faulty   message // what Next last refused
}

func (r *messageReader) Next() (Line, bool, error) {
	found, ok := r.messages.at(r.next)
	if !ok {
		return Line{}, false, nil
	}
	r.next, r.faulty = found.end, message{}
	if found.fault != nil {
		r.faulty = found
		return Line{}, false, found.fault
	}
	log := r.messages.log
	text := make([]byte, found.end-found.body)
	if n, err := log.ReadAt(text, found.body); n < len(text) {
		return Line{}, false, fmt.Errorf("reading back what arrived (is the disk full?): %w", err)
	}
	return Line{Text: string(text), Name: found.name, ID: found.id, Start: found.start, End: found.end, At: log.arrivalTime(found.end - 1)}, true, nil
}

func (r *messageReader) Unfinished() string {
	const shown = 64 << 10
	m := r.messages
	start, end := r.faulty.body, r.faulty.end
	if r.faulty.fault == nil && m.framed {
		m.mu.Lock()
		start = m.parsed
		m.mu.Unlock()
		end, _ = m.log.sourceEnd(start)
		if _, unread := m.at(r.next); unread {
			return ""
		}
	}
	text := make([]byte, min(end-start, shown))
	n, _ := m.log.ReadAt(text, start) // This text is only shown.
	return string(text[:n])
}
