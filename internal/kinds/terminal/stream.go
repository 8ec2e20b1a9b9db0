package terminal

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/host/process"
)

// backlogLimit is the most raw output that is kept for turns to search.
const backlogLimit = 8 << 20

var (
	exitPattern      = lazy.Regexp(`\x1b\]7770;(\d+);(\d+)\a`)
	incompleteEscape = lazy.Regexp(`^\x1b(\[[0-?]{0,40}|\][0-9;]{0,40})?$`)
	// repaintPattern matches sequences that return to earlier lines, and clearPattern those that start the
	// whole screen again.
	repaintPattern = lazy.Regexp(`\x1b(\[[0-9;]*[AFHfdrSTLMu]|\[[123]J|\[\?(1049|1047|47)[hl]|[8Mc])`)
	clearPattern   = lazy.Regexp(`\x1b(\[[01]?(;[01]?)?[Hf]|\[[23]J|c)`)
)

// position describes how much output a terminal has produced.
type position struct {
	offset    int64 // bytes so far
	lines     int64 // newlines so far
	repainted int64 // the offset after the last match of repaintPattern
	cleared   int64 // the offset after the last match of clearPattern
	exited    bool
}

// stream is the raw output of a terminal's program, as tmux reports it.
type stream struct {
	changed chan struct{} // receives a value after a write
	exited  chan struct{} // closed when the launcher's exit report arrives

	mu         sync.Mutex
	at         position
	exit       process.Exit
	incomplete []byte // the start of a character or an escape sequence
	backlog    []byte // the bytes just before at.offset
	recorder   *recorder
}

func newStream(r *recorder) *stream {
	return &stream{changed: make(chan struct{}, 1), exited: make(chan struct{}), recorder: r}
}

func (s *stream) write(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data = append(s.incomplete, data...)
	whole := completeLength(data)
	s.incomplete = slices.Clone(data[whole:])
	data = data[:whole]
	if bytes.IndexByte(data, '\x1b') >= 0 {
		data = s.readEscapes(data)
	}
	s.at.offset += int64(len(data))
	s.at.lines += int64(bytes.Count(data, []byte("\n")))
	s.backlog = append(s.backlog, data...)
	if len(s.backlog) > backlogLimit {
		s.backlog = s.backlog[len(s.backlog)-backlogLimit:]
	}
	s.recorder.write(data)
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// readEscapes records the exits, repaints and clears in data. It returns data without the launcher's exit
// reports.
func (s *stream) readEscapes(data []byte) []byte {
	if report := exitPattern().FindSubmatch(data); report != nil {
		if !s.at.exited {
			s.exit.Code, _ = strconv.Atoi(string(report[1]))
			s.exit.MaxRSS, _ = strconv.ParseInt(string(report[2]), 10, 64)
			s.at.exited = true
			close(s.exited)
		}
		data = exitPattern().ReplaceAll(data, nil)
	}
	if repaintPattern().Match(data) {
		end := s.at.offset + int64(len(data))
		s.at.repainted = end
		if clearPattern().Match(data) {
			s.at.cleared = end
		}
	}
	return data
}

// completeLength returns the length of data without an unfinished character or escape sequence at its end.
func completeLength(data []byte) int {
	escape := bytes.LastIndexByte(data, '\x1b')
	if escape >= 0 && incompleteEscape().Match(data[escape:]) {
		return escape
	}
	for start := len(data) - 1; start >= max(0, len(data)-utf8.UTFMax); start-- {
		if utf8.RuneStart(data[start]) {
			if !utf8.FullRune(data[start:]) {
				return start
			}
			break
		}
	}
	return len(data)
}

func (s *stream) position() position {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.at
}

// takeRange returns the output between two offsets, and discards everything before it. start is later than
// from if the backlog no longer reaches back that far.
func (s *stream) takeRange(from, to int64) (text string, start int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := s.at.offset - int64(len(s.backlog))
	start = max(from, first)
	s.backlog = s.backlog[start-first:]
	return string(s.backlog[:max(0, to-start)]), start
}

var (
	// lineStartPattern matches whatever moves the cursor to the start of a line or of the screen.
	lineStartPattern  = lazy.Regexp(`\r*\n|\r|\x1b(\[\d*(;[01]?)?[Hf]|\[[01]?G|\[\d*[EF]|\[[23]J|\[\?(1049|1047|47)[hl]|c)`)
	cursorJumpPattern = lazy.Regexp(`\x08|\x1b(\[[0-9;]*[ABCDGHfd@PXbu]|[8M])`)
	escapePattern     = lazy.Regexp(`\x1b(\[[0-?]*[ -/]*[@-~]|[\]P_^k][^\a\x1b]*(\a|\x1b\\)?|[ -/]*[0-~])|[\x00-\x08\x0b-\x1f\x7f]`)
)

// writtenLines splits raw output into lines, without escape sequences. It drops lines in which the cursor
// jumps, because only the screen shows how those ended up.
func writtenLines(raw string) []string {
	raw = strings.ReplaceAll(raw, "\r\n", "\n")
	if !strings.ContainsAny(raw, "\x1b\r\b\a") {
		return strings.Split(raw, "\n")
	}
	lines := slices.DeleteFunc(lineStartPattern().Split(raw, -1), cursorJumpPattern().MatchString)
	for i, line := range lines {
		lines[i] = escapePattern().ReplaceAllString(line, "")
	}
	return lines
}
