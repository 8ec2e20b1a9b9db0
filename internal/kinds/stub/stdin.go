package stub

import (
	"io"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// programInput is the standard input that a spy passes to the real program.
type programInput struct {
	fd      int    // the descriptor to pass
	started func() // call this once the program has started
	ended   func() // call this after it exits; it returns once the input is recorded
	missed  bool   // it is a pipe or a socket that cannot be recorded
}

// watchStdin arranges to record the input that the program reads, and leaves the rest for the next reader. A
// terminal is passed on unrecorded.
func watchStdin(record io.Writer) programInput {
	direct := programInput{started: func() {}, ended: func() {}}
	switch stdinType() {
	case unix.S_IFREG:
		from := stdinOffset()
		direct.ended = func() {
			length := max(0, stdinOffset()-from)
			_, _ = io.Copy(record, io.NewSectionReader(os.Stdin, from, length))
		}
	case unix.S_IFIFO, unix.S_IFSOCK:
		if relayed, ok := relayStdin(record); ok {
			return relayed
		}
		direct.missed = !StdinIsSpent()
	}
	return direct
}

// StdinIsSpent reports whether standard input, a pipe or a socket, is empty and has been closed by its writer.
func StdinIsSpent() bool {
	return poll(0, unix.PollFd{Fd: 0, Events: unix.POLLIN})[0].Revents != 0 && unreadBytes(0) == 0
}

func unreadBytes(fd int) int {
	n, _ := unix.IoctlGetInt(fd, countUnread)
	return n
}

// peekStdin records a fake's input, without consuming it if possible. A fake inside `while read` must not
// swallow the loop's lines. It reports whether the input has ended.
func peekStdin(record io.Writer) (ended bool) {
	switch stdinType() {
	case unix.S_IFREG:
		from := stdinOffset()
		_, _ = io.Copy(record, io.NewSectionReader(os.Stdin, from, math.MaxInt64-from))
	case unix.S_IFIFO, unix.S_IFSOCK:
		return peekStream(record)
	}
	return true
}

// idleMillis is how long a fake waits for more input on a pipe that stays open.
const idleMillis = 1000

// consumeStream reads standard input until it ends or has been idle for idleMillis, and reports whether it ended.
func consumeStream(record io.Writer) (ended bool) {
	buffer := make([]byte, 64<<10)
	for poll(idleMillis, unix.PollFd{Fd: 0, Events: unix.POLLIN})[0].Revents != 0 {
		n, _ := unix.Read(0, buffer)
		if n <= 0 {
			return true
		}
		_, _ = record.Write(buffer[:n])
	}
	return false
}

func stdinType() uint32 {
	var stat unix.Stat_t
	_ = unix.Fstat(0, &stat)
	return uint32(stat.Mode & unix.S_IFMT) //nolint:unconvert // 16 bits on macOS
}

func stdinOffset() int64 {
	offset, _ := unix.Seek(0, 0, io.SeekCurrent)
	return offset
}

// poll waits for an event on fds, and returns them with Revents set. A negative timeout waits forever.
func poll(millis int, fds ...unix.PollFd) []unix.PollFd {
	for {
		if _, err := unix.Poll(fds, millis); err != unix.EINTR {
			return fds
		}
	}
}
