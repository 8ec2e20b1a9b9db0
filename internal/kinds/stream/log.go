// Package stream keeps all that a pipe or a connection delivers during a row,
// and knows how much had come when each step began.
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

// stamp says when the bytes from an offset on arrived.
type stamp struct {
	offset int64
	at     time.Time
}

// Log is the bytes of one source after another. It goes to disk when it is long.
type Log struct {
	out *box.Collector

	mu      sync.Mutex
	buffer  []byte
	source  Source
	ended   bool
	size    int64
	breaks  []int64 // where a source ended, and with it a line
	stamps  []stamp
	marks   map[string]int64
	changed chan struct{}
}

// NewLog gives an empty log that lasts for the row.
func NewLog(b *box.Box) *Log {
	l := &Log{out: b.NewOutput(), buffer: make([]byte, 64<<10), ended: true, marks: map[string]int64{}, changed: make(chan struct{})}
	b.OnStep(l.mark)
	return l
}

// mark notes where a step begins. One that ran in another box is only heard of afterwards.
func (l *Log) mark(id string, ago time.Duration) {
	began := time.Now().Add(-ago)
	size := l.Flush()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.marks[id] = size
	since, _ := slices.BinarySearchFunc(l.stamps, began, func(s stamp, t time.Time) int { return s.at.Compare(t) })
	if ago > 0 && since < len(l.stamps) {
		l.marks[id] = l.stamps[since].offset
	}
}

// Follow reads source in the background, in place of the last one, until Close.
func (l *Log) Follow(source Source) error {
	raw, err := source.SyscallConn()
	if err != nil {
		return err
	}
	l.Close()
	l.mu.Lock()
	l.source, l.ended = source, false
	l.mu.Unlock()
	go func() {
		_ = raw.Read(func(fd uintptr) bool {
			for {
				if more, ended := l.pull(source, fd); !more {
					return ended
				}
			}
		})
	}()
	return nil
}

// pull reads once without waiting. It holds the lock meanwhile, so that no byte is between the kernel and the log.
func (l *Log) pull(source Source, fd uintptr) (more, ended bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.source != source {
		return false, true
	}
	n, err := syscall.Read(int(fd), l.buffer)
	switch {
	case err == syscall.EINTR || err == syscall.EAGAIN:
		return err == syscall.EINTR, false
	case n <= 0:
		l.end()
		return false, true
	}
	if now := time.Now(); len(l.stamps) == 0 || now.Sub(l.stamps[len(l.stamps)-1].at) >= time.Millisecond {
		l.stamps = append(l.stamps, stamp{l.size, now})
	}
	_, _ = l.out.Write(l.buffer[:n]) // a full disk marks the output as cut
	l.size += int64(n)
	l.wake()
	return true, false
}

func (l *Log) end() {
	if !l.ended {
		l.ended, l.breaks = true, append(l.breaks, l.size)
		l.wake()
	}
}

func (l *Log) wake() {
	close(l.changed)
	l.changed = make(chan struct{})
}

// Flush takes in what the source has delivered up to now, and gives the log's size.
func (l *Log) Flush() int64 {
	l.mu.Lock()
	source := l.source
	l.mu.Unlock()
	if source != nil {
		if raw, err := source.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) {
				// More than any kernel buffer holds, but bounded, for a writer that never pauses.
				for more, reads := true, 0; more && reads < 128; reads++ {
					more, _ = l.pull(source, fd)
				}
			})
		}
	}
	size, _, _ := l.State()
	return size
}

// End says that the writer is gone, though a child of it may hold the source open.
func (l *Log) End() {
	l.Flush()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.end()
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

// State gives the size, whether the source has ended, and a channel that closes when either changes.
func (l *Log) State() (size int64, ended bool, changed <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.size, l.ended, l.changed
}

// Mark gives the size that the log had when a step began.
func (l *Log) Mark(step string) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.marks[step]
}

// Output gives all that has come so far.
func (l *Log) Output() result.Output {
	l.Flush()
	return l.out.Output()
}

// ReadAt reads what has come.
func (l *Log) ReadAt(p []byte, offset int64) (int, error) { return l.out.ReadAt(p, offset) }

// arrival says when the byte at offset came.
func (l *Log) arrival(offset int64) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	after, _ := slices.BinarySearchFunc(l.stamps, offset+1, func(s stamp, offset int64) int { return cmp.Compare(s.offset, offset) })
	return l.stamps[after-1].at
}

// segment gives the end of what the source that delivered offset has delivered, and whether that is all.
func (l *Log) segment(offset int64) (end int64, whole bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i, _ := slices.BinarySearch(l.breaks, offset+1); i < len(l.breaks) {
		return l.breaks[i], true
	}
	return l.size, false
}
