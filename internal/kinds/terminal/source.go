package terminal

import (
	"errors"
	"os"
	"sync"
	"syscall"
)

// maxDrained is more than a terminal or a pipe holds, so a drain ends although the program goes on writing.
const maxDrained = 128 << 10

// source is a non-blocking file that a program's output comes from. Unlike a plain reader, it can be drained:
// then all that the program wrote before has been taken.
type source struct {
	file   *os.File
	conn   syscall.RawConn
	take   func([]byte)
	buffer [16 << 10]byte
}

// follow takes output as it comes, while it holds lock, until the file ends or is closed.
func (s *source) follow(lock sync.Locker) {
	for {
		var readErr error
		err := s.conn.Read(func(fd uintptr) (done bool) {
			lock.Lock()
			defer lock.Unlock()
			_, readErr = s.read(fd)
			return !errors.Is(readErr, syscall.EAGAIN)
		})
		if err != nil || readErr != nil {
			return
		}
	}
}

// drain takes the output that is waiting. The caller holds the lock that follow was given.
func (s *source) drain() {
	_ = s.conn.Control(func(fd uintptr) { // a closed file has nothing to take
		for total := 0; total < maxDrained; {
			n, err := s.read(fd)
			if err != nil {
				return
			}
			total += n
		}
	})
}

func (s *source) read(fd uintptr) (int, error) {
	n, err := syscall.Read(int(fd), s.buffer[:])
	switch {
	case errors.Is(err, syscall.EINTR):
		return 0, nil
	case err != nil:
		return 0, err
	case n == 0:
		return 0, os.ErrClosed
	}
	s.take(s.buffer[:n])
	return n, nil
}

// Write sends the answer to a query. It never waits, so a program that asks without reading loses its answers.
func (s *source) Write(answer []byte) (n int, err error) {
	closedErr := s.conn.Control(func(fd uintptr) { n, err = syscall.Write(int(fd), answer) })
	return max(n, 0), errors.Join(err, closedErr)
}
