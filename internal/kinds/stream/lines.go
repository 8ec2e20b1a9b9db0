package stream

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/values"
)

// LineLimit is the longest line that is read.
const LineLimit = result.TextLimit

// Line is one line of a log, without its LF or CRLF, or one message.
type Line struct {
	Text       string // empty when TooLong
	TooLong    bool
	Name, ID   string    // of a server-sent event
	Start, End int64     // offsets in the log; End is past the line ending
	At         time.Time // when its last byte arrived
}

// Lines reads a log line by line, while it grows.
type Lines struct {
	log      *Log
	start    int64  // the offset of the current line
	line     []byte // the current line so far; it stops growing once it is over LineLimit
	next     int64  // the offset of the first byte that has not been scanned
	unread   []byte // the part of buffer that starts at next
	buffer   []byte
	skipLine bool // the current line began before the requested offset
}

// Lines returns a reader of the lines that begin at offset or later.
func (l *Log) Lines(offset int64) *Lines {
	r := &Lines{log: l, start: offset, next: offset, buffer: make([]byte, 64<<10)}
	if offset > 0 {
		end, final := l.sourceEnd(offset - 1)
		_, _ = l.ReadAt(r.buffer[:1], offset-1) // Next reports a log that cannot be read
		afterNewline := r.buffer[0] == '\n'
		afterSource := final && end <= offset
		r.skipLine = !afterNewline && !afterSource
	}
	return r
}

// Next returns the next line, or false if no complete line has arrived yet. It does not block. The end of a
// source also ends a line.
func (r *Lines) Next() (Line, bool, error) {
	for {
		if len(r.unread) == 0 {
			from := r.start
			if r.skipLine {
				from--
			}
			end, final := r.log.sourceEnd(from)
			if r.next == end {
				if !final {
					return Line{}, false, nil
				}
				if line, wanted := r.finishLine(); wanted {
					return line, true, nil
				}
				continue
			}
			n, err := r.log.ReadAt(r.buffer[:min(int64(len(r.buffer)), end-r.next)], r.next)
			if n == 0 {
				return Line{}, false, fmt.Errorf("reading back what arrived (is the disk full?): %w", err)
			}
			r.unread = r.buffer[:n]
		}
		part, rest, ended := bytes.Cut(r.unread, []byte("\n"))
		if len(r.line) <= LineLimit {
			r.line = append(r.line, part...)
		}
		r.next += int64(len(r.unread) - len(rest))
		r.unread = rest
		if ended {
			if line, wanted := r.finishLine(); wanted {
				return line, true, nil
			}
		}
	}
}

// finishLine returns the current line and starts the next. wanted is false for a line that must be skipped.
func (r *Lines) finishLine() (line Line, wanted bool) {
	line = Line{Start: r.start, End: r.next, At: r.log.arrivalTime(r.next - 1), TooLong: len(r.line) > LineLimit}
	wanted = !r.skipLine
	if wanted && !line.TooLong {
		line.Text = string(bytes.TrimSuffix(r.line, []byte("\r")))
	}
	r.start = r.next
	r.line = r.line[:0]
	r.skipLine = false
	return line, wanted
}

// Unfinished returns the text read so far of a line that has not ended.
func (r *Lines) Unfinished() string { return string(r.line) }

// Last returns up to count of the last lines that begin at offset or later, an unfinished one included.
func (l *Log) Last(offset int64, count int) []string {
	const window = 64 << 10
	var last []string
	lines := l.Lines(max(offset, l.Flush()-window))
	for range window { // bounded, because the log may keep growing
		line, found, _ := lines.Next()
		if !found {
			break
		}
		last = append(last, line.Text)
	}
	if rest := lines.Unfinished(); rest != "" && !lines.skipLine {
		last = append(last, rest)
	}
	return slices.Clone(last[max(0, len(last)-count):])
}

// Quote formats lines as an indented block to follow a message. It masks them before it shortens them, because
// shortening could cut a secret in two.
func Quote(lines []string, mask func(string) string) string {
	var quoted strings.Builder
	for line := range strings.Lines(mask(strings.Join(lines, "\n"))) {
		quoted.WriteString("\n  " + values.Shorten(strings.TrimSuffix(line, "\n")))
	}
	return quoted.String()
}
