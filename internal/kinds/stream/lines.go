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

// Line is one line of a log, without its LF or CRLF.
type Line struct {
	Text       string // empty when TooLong
	TooLong    bool
	Start, End int64
	At         time.Time // when its last byte came
}

// Lines reads a log line by line, while it grows.
type Lines struct {
	log     *Log
	start   int64  // of the line that is being gathered
	line    []byte // as much of it as fits the limit
	next    int64  // the first byte that has not been looked at
	ahead   []byte // read from next on
	buffer  []byte
	partial bool // the line began before the offset that was asked for
}

// Lines gives the lines that begin at offset or later.
func (l *Log) Lines(offset int64) *Lines {
	r := &Lines{log: l, start: offset, next: offset, buffer: make([]byte, 64<<10)}
	if offset > 0 {
		end, whole := l.segment(offset - 1)
		_, _ = l.ReadAt(r.buffer[:1], offset-1) // Next reports a log that cannot be read
		r.partial = r.buffer[0] != '\n' && (!whole || end > offset)
	}
	return r
}

// Next gives the next line, or false when no whole one has come. The end of a source ends a line too.
func (r *Lines) Next() (Line, bool, error) {
	for {
		if len(r.ahead) == 0 {
			from := r.start
			if r.partial {
				from--
			}
			end, whole := r.log.segment(from)
			if r.next == end {
				if !whole {
					return Line{}, false, nil
				}
				if line, wanted := r.finish(); wanted {
					return line, true, nil
				}
				continue
			}
			n, err := r.log.ReadAt(r.buffer[:min(int64(len(r.buffer)), end-r.next)], r.next)
			if n == 0 {
				return Line{}, false, fmt.Errorf("reading back what arrived (is the disk full?): %w", err)
			}
			r.ahead = r.buffer[:n]
		}
		part, rest, ended := bytes.Cut(r.ahead, []byte("\n"))
		if len(r.line) <= LineLimit {
			r.line = append(r.line, part...)
		}
		r.next, r.ahead = r.next+int64(len(r.ahead)-len(rest)), rest
		if ended {
			if line, wanted := r.finish(); wanted {
				return line, true, nil
			}
		}
	}
}

func (r *Lines) finish() (line Line, wanted bool) {
	line = Line{Start: r.start, End: r.next, At: r.log.arrival(r.next - 1), TooLong: len(r.line) > LineLimit}
	if wanted = !r.partial; wanted && !line.TooLong {
		line.Text = string(bytes.TrimSuffix(r.line, []byte("\r")))
	}
	r.start, r.line, r.partial = r.next, r.line[:0], false
	return line, wanted
}

// Unfinished gives what has come of a line that has not ended.
func (r *Lines) Unfinished() string { return string(r.line) }

// Last gives up to count of the last lines that begin at offset or later, an unfinished one included.
func (l *Log) Last(offset int64, count int) []string {
	const window = 64 << 10
	var last []string
	lines := l.Lines(max(offset, l.Flush()-window))
	for budget := window; budget > 0; budget-- {
		line, found, _ := lines.Next()
		if !found {
			break
		}
		last = append(last, line.Text)
	}
	if rest := lines.Unfinished(); rest != "" && !lines.partial {
		last = append(last, rest)
	}
	return slices.Clone(last[max(0, len(last)-count):])
}

// Quote sets lines below a message. It masks before it shortens, which could cut a secret in two.
func Quote(lines []string, mask func(string) string) string {
	var quoted strings.Builder
	for line := range strings.Lines(mask(strings.Join(lines, "\n"))) {
		quoted.WriteString("\n  " + values.Shorten(strings.TrimSuffix(line, "\n")))
	}
	return quoted.String()
}
