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

// backlogLimit bounds the output that is kept for a turn that has not looked at it yet.
const backlogLimit = 8 << 20

var (
	exitPattern = lazy.Regexp(`\x1b\]7770;(\d+);(\d+)\a`)
	unfinished  = lazy.Regexp(`^\x1b(\[[0-?]{0,40}|\][0-9;]{0,40})?$`)
	// repaints take the cursor back to lines that were written before, and wipes start a whole screen again.
	repaints = lazy.Regexp(`\x1b(\[[0-9;]*[AFHfdrSTLMu]|\[[123]J|\[\?(1049|1047|47)[hl]|[8Mc])`)
	wipes    = lazy.Regexp(`\x1b(\[[01]?(;[01]?)?[Hf]|\[[23]J|c)`)
)

// position is how far a terminal's output has come. All but lines count bytes.
type position struct {
	offset, lines    int64
	repainted, wiped int64 // the offsets at which those last happened
	exited           bool
}

// stream is what a program writes to its terminal, as tmux reports it.
type stream struct {
	changed chan struct{}
	exited  chan struct{}

	mu       sync.Mutex
	at       position
	exit     process.Exit
	held     []byte // the start of a character or an escape sequence
	backlog  []byte // the bytes just before at.offset
	recorder *recorder
}

func newStream(r *recorder) *stream {
	return &stream{changed: make(chan struct{}, 1), exited: make(chan struct{}), recorder: r}
}

func (s *stream) write(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data = append(s.held, data...)
	whole := wholePrefix(data)
	data, s.held = data[:whole], slices.Clone(data[whole:])
	if bytes.IndexByte(data, '\x1b') >= 0 {
		data = s.readEscapes(data)
	}
	s.at.offset += int64(len(data))
	s.at.lines += int64(bytes.Count(data, []byte("\n")))
	if s.backlog = append(s.backlog, data...); len(s.backlog) > backlogLimit {
		s.backlog = s.backlog[len(s.backlog)-backlogLimit:]
	}
	s.recorder.write(data)
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// readEscapes notes what the escape sequences in data do, and gives it without the launcher's reports.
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
	if end := s.at.offset + int64(len(data)); repaints().Match(data) {
		if s.at.repainted = end; wipes().Match(data) {
			s.at.wiped = end
		}
	}
	return data
}

// wholePrefix gives the length of data without an unfinished character or escape sequence at its end.
func wholePrefix(data []byte) int {
	if escape := bytes.LastIndexByte(data, '\x1b'); escape >= 0 && unfinished().Match(data[escape:]) {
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

// between gives what is still kept of the output between two offsets, and forgets all before it.
func (s *stream) between(from, to int64) (text string, start int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := s.at.offset - int64(len(s.backlog))
	start = max(from, first)
	s.backlog = s.backlog[start-first:]
	return string(s.backlog[:max(0, to-start)]), start
}

var (
	// lineStarts leave the cursor at the start of a line, or of a screen.
	lineStarts = lazy.Regexp(`\r*\n|\r|\x1b(\[\d*(;[01]?)?[Hf]|\[[01]?G|\[\d*[EF]|\[[23]J|\[\?(1049|1047|47)[hl]|c)`)
	jumps      = lazy.Regexp(`\x08|\x1b(\[[0-9;]*[ABCDGHfd@PXbu]|[8M])`)
	escapes    = lazy.Regexp(`\x1b(\[[0-?]*[ -/]*[@-~]|[\]P_^k][^\a\x1b]*(\a|\x1b\\)?|[ -/]*[0-~])|[\x00-\x08\x0b-\x1f\x7f]`)
)

// writtenLines gives the lines of raw output that were written from left to right in one go.
// What a line with a jump of the cursor came to look like, only the screen can tell.
func writtenLines(raw string) []string {
	raw = strings.ReplaceAll(raw, "\r\n", "\n")
	if !strings.ContainsAny(raw, "\x1b\r\b\a") {
		return strings.Split(raw, "\n")
	}
	lines := slices.DeleteFunc(lineStarts().Split(raw, -1), jumps().MatchString)
	for i, line := range lines {
		lines[i] = escapes().ReplaceAllString(line, "")
	}
	return lines
}
