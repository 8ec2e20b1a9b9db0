// Package stream records everything that a pipe or connection delivers during a row.
//
// A Log follows one Source at a time, and continues when a restart or a reconnection
// replaces it. It remembers when bytes arrived and how large it was when each step began.
// Lines reads a Log line by line while it grows, and Messages message by message.
package stream

import (
	"cmp"
	"io"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
)

// Source is a pipe or a connection.
type Source interface {
	syscall.Conn
	io.Closer
}

// arrival records when the bytes from an offset on were received.
type arrival struct {
	offset int64
	at     time.Time
}

// Log holds the bytes read from a series of sources. A long log is kept on disk. It is safe for concurrent
// use.
type Log struct {
	out *box.Collector

	mu         sync.Mutex
	buffer     []byte
	source     Source
	ended      bool // the current source has ended, or there is none
	size       int64
	sourceEnds []int64          // the offsets at which sources ended
	arrivals   []arrival        // at most one for each millisecond
	stepStarts map[string]int64 // offsets by step id
	changed    chan struct{}    // closed and replaced when size or ended changes
}

// NewLog returns an empty log that lasts for the row.
func NewLog(b *box.Box) *Log {
	l := &Log{
		out:        b.NewOutput(),
		buffer:     make([]byte, 64<<10),
		ended:      true,
		stepStarts: map[string]int64{},
		changed:    make(chan struct{}),
	}
	b.OnStep(l.markStep)
	return l
}

// markStep records the offset at which a step began. A step that ran in another box is reported afterwards,
// with ago set to the time since it began.
func (l *Log) markStep(id string, ago time.Duration) {
	began := time.Now().Add(-ago)
	size := l.Flush()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stepStarts[id] = size
	since, _ := slices.BinarySearchFunc(l.arrivals, began, func(s arrival, t time.Time) int { return s.at.Compare(t) })
	if ago > 0 && since < len(l.arrivals) {
		l.stepStarts[id] = l.arrivals[since].offset
	}
}

// Follow closes the previous source, and reads the new one in the background until Close.
func (l *Log) Follow(source Source) error {
	raw, err := source.SyscallConn()
	if err != nil {
		return err
	}
	l.Close()
	l.mu.Lock()
	l.source = source
	l.ended = false
	l.mu.Unlock()
	go func() {
		// Read calls this function whenever the source is readable, until it returns true.
		_ = raw.Read(func(fd uintptr) bool {
			for {
				if more, ended := l.readOnce(source, fd); !more {
					return ended
				}
			}
		})
	}()
	return nil
}

// readOnce does one non-blocking read, and reports whether more may be ready and whether the source has ended.
// It holds the lock throughout, so that Flush cannot miss bytes that were read but not yet stored.
func (l *Log) readOnce(source Source, fd uintptr) (more, ended bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.source != source {
		return false, true
	}
	n, err := syscall.Read(int(fd), l.buffer)
	switch {
	case err == syscall.EINTR:
		return true, false
	case err == syscall.EAGAIN:
		return false, false
	case n <= 0:
		l.endLocked()
		return false, true
	}
	l.writeLocked(l.buffer[:n])
	return true, false
}

// write appends to a log that follows no source, and returns the offset of data.
func (l *Log) write(data []byte) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.writeLocked(data)
	return l.size - int64(len(data))
}

// setEnded says whether more may come to a log that follows no source.
func (l *Log) setEnded(ended bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended = ended
	l.notifyLocked()
}

func (l *Log) writeLocked(data []byte) {
	now := time.Now()
	if len(l.arrivals) == 0 || now.Sub(l.arrivals[len(l.arrivals)-1].at) >= time.Millisecond {
		l.arrivals = append(l.arrivals, arrival{l.size, now})
	}
	_, _ = l.out.Write(data) // a full disk marks the output as cut
	l.size += int64(len(data))
	l.notifyLocked()
}

func (l *Log) endLocked() {
	if !l.ended {
		l.ended = true
		l.sourceEnds = append(l.sourceEnds, l.size)
		l.notifyLocked()
	}
}

func (l *Log) notifyLocked() {
	close(l.changed)
	l.changed = make(chan struct{})
}

// Flush reads what the source has ready now, and returns the log's size.
func (l *Log) Flush() int64 {
	l.mu.Lock()
	source := l.source
	l.mu.Unlock()
	if source != nil {
		if raw, err := source.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) {
				// This empties any kernel buffer, but still ends if the writer never pauses.
				const maxReads = 128
				for range maxReads {
					if more, _ := l.readOnce(source, fd); !more {
						return
					}
				}
			})
		}
	}
	size, _, _ := l.State()
	return size
}

// End marks the source as ended. Call it when the writer has exited, since its children may keep the source
// open.
func (l *Log) End() {
	l.Flush()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endLocked()
}

// Close ends and closes the source. The log stays readable.
func (l *Log) Close() {
	l.End()
	l.mu.Lock()
	source := l.source
	l.source = nil
	l.mu.Unlock()
	if source != nil {
		source.Close()
	}
}

// State returns the size, whether the source has ended, and a channel that closes when either changes.
func (l *Log) State() (size int64, ended bool, changed <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.size, l.ended, l.changed
}

// Mark returns the size that the log had when a step began.
func (l *Log) Mark(step string) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stepStarts[step]
}

// Output returns everything received so far.
func (l *Log) Output() result.Output {
	l.Flush()
	return l.out.Output()
}

// ReadAt implements io.ReaderAt over the bytes received so far.
func (l *Log) ReadAt(p []byte, offset int64) (int, error) { return l.out.ReadAt(p, offset) }

// arrivalTime returns when the byte at offset was received.
func (l *Log) arrivalTime(offset int64) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	after, _ := slices.BinarySearchFunc(l.arrivals, offset+1, func(s arrival, offset int64) int { return cmp.Compare(s.offset, offset) })
	return l.arrivals[after-1].at
}

// sourceEnd returns the end of the bytes from the source that delivered offset, and reports whether that
// source has ended.
func (l *Log) sourceEnd(offset int64) (end int64, final bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i, _ := slices.BinarySearch(l.sourceEnds, offset+1); i < len(l.sourceEnds) {
		return l.sourceEnds[i], true
	}
	return l.size, false
}
