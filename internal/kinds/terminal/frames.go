package terminal

import (
	"bytes"
	"slices"
	"sync"
	"time"
)

// A program that uses synchronised output puts each frame between these.
const (
	frameStart = "\x1b[?2026h"
	frameEnd   = "\x1b[?2026l"
)

// A frame that has not ended after this long, or at this size, is shown as it is.
const (
	frameTimeout = 2 * time.Second
	maxFrame     = 4 << 20
)

// frames holds back a frame of synchronised output until it is whole, so that nothing sees it half drawn.
type frames struct {
	show func(data []byte, framed bool)
	lock sync.Locker // held by the callers of write and flush

	held  []byte // an open frame, or else the start of an escape sequence
	open  bool
	timer *time.Timer
}

func (f *frames) write(data []byte) {
	searched := max(0, len(f.held)-len(frameEnd))
	f.held = append(f.held, data...)
	for {
		if !f.open {
			start := bytes.Index(f.held, []byte(frameStart))
			if start < 0 {
				f.release(completeLength(f.held))
				return
			}
			f.release(start)
			f.begin()
			searched = 0
		}
		end := bytes.Index(f.held[searched:], []byte(frameEnd))
		if end < 0 {
			if len(f.held) > maxFrame {
				f.flush()
			}
			return
		}
		f.release(searched + end + len(frameEnd))
	}
}

func (f *frames) begin() {
	var timer *time.Timer
	timer = time.AfterFunc(frameTimeout, func() {
		f.lock.Lock()
		defer f.lock.Unlock()
		if f.open && f.timer == timer {
			f.flush()
		}
	})
	f.open, f.timer = true, timer
}

// flush shows all that is held.
func (f *frames) flush() { f.release(len(f.held)) }

// release shows the first size bytes that are held, and ends any frame.
func (f *frames) release(size int) {
	if size > 0 {
		f.show(slices.Clip(f.held[:size]), f.open)
		f.held = f.held[size:]
	}
	if f.open {
		f.open = false
		f.timer.Stop()
	}
}
