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
	"github.com/journey/journey/internal/kinds/emulator"
)

// backlogLimit is the most raw output that is kept for turns to search.
const backlogLimit = 8 << 20

var (
	exitPattern      = lazy.Regexp(`\x1b\]7770;(\d+);(\d+);(\d+)\a`)
	incompleteEscape = lazy.Regexp(`^\x1b(\[[0-?]{0,40}[ -/]?|\][0-9;]{0,40})?$`)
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
	framed    int64 // the offset after the last frame of synchronised output
	resizes   int
	drawing   bool // a frame has begun, and is held back
	exited    bool
}

// stream is the raw output of a terminal's program.
type stream struct {
	changed chan struct{} // receives a value after a write
	exited  chan struct{} // closed once the program has exited, and all its output is here

	mu         sync.Mutex
	at         position
	exit       process.Exit
	incomplete []byte // the start of a character or an escape sequence
	backlog    []byte // the bytes just before at.offset
	recorder   *recorder
	modes      emulator.Modes
}

func newStream(r *recorder) *stream {
	return &stream{changed: make(chan struct{}, 1), exited: make(chan struct{}), recorder: r}
}

// write takes output from tmux, in which the launcher reports the program's exit.
func (s *stream) write(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data = append(s.incomplete, data...)
	whole := completeLength(data)
	s.incomplete = slices.Clone(data[whole:])
	data = data[:whole]
	report := exitPattern().FindSubmatch(data)
	if report == nil {
		s.add(data)
		return
	}
	s.add(exitPattern().ReplaceAll(data, nil))
	var exit process.Exit
	exit.Code, _ = strconv.Atoi(string(report[1]))
	exit.MaxRSS, _ = strconv.ParseInt(string(report[2]), 10, 64)
	exit.Killed = string(report[3]) != "0"
	s.exitWith(exit)
}

// writeFrom takes output from a pseudo-terminal. framed is true for a frame of synchronised output.
func (s *stream) writeFrom(data []byte, framed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(data)
	if framed {
		s.at.framed = s.at.offset
	}
}

// add appends output that does not end inside a character or an escape sequence. The caller holds s.mu.
func (s *stream) add(data []byte) {
	s.at.offset += int64(len(data))
	s.at.lines += int64(bytes.Count(data, []byte("\n")))
	if bytes.IndexByte(data, '\x1b') >= 0 {
		s.modes.Observe(string(data))
		if repaintPattern().Match(data) {
			s.at.repainted = s.at.offset
			if clearPattern().Match(data) {
				s.at.cleared = s.at.offset
			}
		}
	}
	s.backlog = append(s.backlog, data...)
	if len(s.backlog) > backlogLimit {
		s.backlog = s.backlog[len(s.backlog)-backlogLimit:]
	}
	s.recorder.write(data)
	s.notify()
}

func (s *stream) notify() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *stream) setExit(exit process.Exit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.exitWith(exit)
}

// exitWith records the program's exit, unless it has been recorded. The caller holds s.mu.
func (s *stream) exitWith(exit process.Exit) {
	if !s.at.exited {
		s.exit, s.at.exited = exit, true
		close(s.exited)
		s.notify()
	}
}

func (s *stream) resized(cols, rows int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.at.resizes++
	s.recorder.resize(cols, rows)
}

// currentModes returns a copy of what the program has asked of its terminal.
func (s *stream) currentModes() *emulator.Modes {
	s.mu.Lock()
	defer s.mu.Unlock()
	return new(s.modes)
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

// between returns the output between two offsets. start is later than from if the backlog no longer reaches
// back that far.
func (s *stream) between(from, to int64) (text string, start int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := s.at.offset - int64(len(s.backlog))
	start = max(from, first)
	return string(s.backlog[start-first:][:max(0, to-start)]), start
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
