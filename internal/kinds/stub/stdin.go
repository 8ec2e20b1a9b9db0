package stub

import (
	"io"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// input is the standard input of a program that is spied on.
type input struct {
	fd      int    // what the program gets
	started func() // to call once it has that
	ended   func() // to call at its end; returns when all that it read is recorded
}

// watchStdin records what the program reads, and leaves the rest for whoever reads next.
// A terminal is handed over as it is, and not recorded.
func watchStdin(record io.Writer) input {
	direct := input{started: func() {}, ended: func() {}}
	switch stdinType() {
	case unix.S_IFREG:
		from := stdinOffset()
		direct.ended = func() { _, _ = io.Copy(record, io.NewSectionReader(os.Stdin, from, max(0, stdinOffset()-from))) }
	case unix.S_IFIFO, unix.S_IFSOCK:
		if relayed, ok := relayStdin(record); ok {
			return relayed
		}
	}
	return direct
}

// glanceAtStdin records what a fake was offered, and where it can leaves it
// unread: a fake inside `while read` must not eat the loop's lines.
func glanceAtStdin(record io.Writer) {
	switch stdinType() {
	case unix.S_IFREG:
		from := stdinOffset()
		_, _ = io.Copy(record, io.NewSectionReader(os.Stdin, from, math.MaxInt64-from))
	case unix.S_IFIFO, unix.S_IFSOCK:
		glanceAtStream(record)
	}
}

// patienceMillis is how long a fake waits on input that is open and silent.
const patienceMillis = 1000

// takeStream reads standard input until it ends or falls silent.
func takeStream(record io.Writer) {
	buffer := make([]byte, 64<<10)
	for poll(patienceMillis, unix.PollFd{Fd: 0, Events: unix.POLLIN})[0].Revents != 0 {
		n, _ := unix.Read(0, buffer)
		if n <= 0 {
			return
		}
		_, _ = record.Write(buffer[:n])
	}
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

// poll waits at most millis, or for ever when that is negative.
func poll(millis int, fds ...unix.PollFd) []unix.PollFd {
	for {
		if _, err := unix.Poll(fds, millis); err != unix.EINTR {
			return fds
		}
	}
}
