package stub

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/platform"
)

const (
	chunkSize   = 64 << 10
	countUnread = unix.TIOCINQ
)

// stdinRelay records exactly the input that the program reads. It copies pending input, without consuming it,
// into a second pipe or socket that the program reads from. It then consumes only as much of the real input as
// the program has read.
type stdinRelay struct {
	record            io.Writer
	isSocket          bool
	readEnd, writeEnd int
	buffer            []byte
}

// relayStdin prepares a stdinRelay, and reports whether standard input can be relayed.
func relayStdin(record io.Writer) (programInput, bool) {
	if !platform.Current().PeeksPipes {
		return programInput{}, false
	}
	r := &stdinRelay{record: record, isSocket: stdinType() == unix.S_IFSOCK, buffer: make([]byte, chunkSize)}
	var stop [2]int // closing this pipe stops the relay
	if !r.open() || unix.Pipe2(stop[:], unix.O_CLOEXEC) != nil {
		return programInput{}, false
	}
	done := make(chan struct{})
	return programInput{
		fd: r.readEnd,
		started: func() {
			if !r.isSocket {
				_ = unix.Close(r.readEnd)
			}
			go func() {
				defer close(done)
				r.run(unix.PollFd{Fd: int32(stop[0]), Events: unix.POLLIN})
			}()
		},
		ended: func() {
			_ = unix.Close(stop[1])
			<-done
		},
	}, true
}

// open creates the pipe or socket pair that the program reads from, and reports whether it could.
func (r *stdinRelay) open() bool {
	var pair [2]int
	if r.isSocket {
		if !stdinIsSocketPair() {
			return false
		}
		var err error
		pair, err = unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return false
		}
	} else {
		if err := unix.Pipe2(pair[:], unix.O_CLOEXEC); err != nil {
			return false
		}
		// A pipe with room for one page is writable only when the program has emptied it.
		if _, err := unix.FcntlInt(uintptr(pair[1]), unix.F_SETPIPE_SZ, os.Getpagesize()); err != nil {
			return false
		}
	}
	r.readEnd, r.writeEnd = pair[0], pair[1]
	flags, _ := unix.FcntlInt(0, unix.F_GETFL, 0)
	return unix.SetNonblock(r.readEnd, flags&unix.O_NONBLOCK != 0) == nil
}

// stdinIsSocketPair reports whether standard input is an unnamed socket that is used like a pipe, as Node
// does. It is false for a server's connection, which has an address or is also standard output.
func stdinIsSocketPair() bool {
	kind, _ := unix.GetsockoptInt(0, unix.SOL_SOCKET, unix.SO_TYPE)
	name, _ := unix.Getsockname(0)
	address, isUnix := name.(*unix.SockaddrUnix)
	in, _ := os.Stdin.Stat()
	out, _ := os.Stdout.Stat()
	return kind == unix.SOCK_STREAM && isUnix && len(address.Name) <= 1 && !os.SameFile(in, out)
}

// run relays input until it ends, the program closes its side, or stop becomes readable.
func (r *stdinRelay) run(stop unix.PollFd) {
	defer replaceWithNull(0) // so that the writer learns when the program has closed its input
	defer func() { _ = unix.Close(r.writeEnd) }()
	for {
		events := poll(-1, stop, unix.PollFd{Fd: int32(r.writeEnd)}, unix.PollFd{Fd: 0, Events: unix.POLLIN})
		if events[0].Revents|events[1].Revents != 0 {
			return
		}
		offered, err := r.offer()
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
			continue
		}
		if offered <= 0 {
			return
		}
		left := r.awaitRead(stop)
		if offered > left {
			n, _ := unix.Read(0, r.buffer[:offered-left])
			_, _ = r.record.Write(r.buffer[:max(n, 0)])
		}
		if left > 0 {
			return
		}
	}
}

// offer copies pending input to the program without consuming it, and returns its length.
func (r *stdinRelay) offer() (int, error) {
	if !r.isSocket {
		n, err := unix.Tee(0, r.writeEnd, chunkSize, unix.SPLICE_F_NONBLOCK)
		return int(n), err
	}
	n, _, err := unix.Recvfrom(0, r.buffer, unix.MSG_PEEK|unix.MSG_DONTWAIT)
	if n <= 0 {
		return n, err
	}
	return unix.SendmsgN(r.writeEnd, r.buffer[:n], nil, nil, unix.MSG_DONTWAIT)
}

// awaitRead waits until the program has read the offered input or has stopped reading. It returns the number
// of unread bytes.
func (r *stdinRelay) awaitRead(stop unix.PollFd) int {
	if !r.isSocket {
		poll(-1, stop, unix.PollFd{Fd: int32(r.writeEnd), Events: unix.POLLOUT})
		return unreadBytes(r.writeEnd)
	}
	// A socket has no event for being empty.
	for millis := 1; unreadBytes(r.readEnd) > 0; millis = min(2*millis, 16) {
		stopped := poll(millis, stop)[0].Revents != 0
		if stopped {
			break
		}
	}
	return unreadBytes(r.readEnd)
}

// peekStream waits until the writer closes standard input or goes idle, and records the input without
// consuming it. Input that might fill the pipe is consumed, because the writer would otherwise block forever.
func peekStream(record io.Writer) (ended bool) {
	if !platform.Current().PeeksPipes {
		return consumeStream(record)
	}
	const (
		tickMillis      = 5
		minPipeCapacity = 16 << 10
	)
	size := 0
	for idle := 0; idle < idleMillis; idle += tickMillis {
		ended = poll(tickMillis, unix.PollFd{Fd: 0, Events: unix.POLLRDHUP})[0].Revents != 0
		now := unreadBytes(0)
		if now > minPipeCapacity {
			return consumeStream(record)
		}
		if ended {
			break
		}
		if now != size {
			idle, size = 0, now
		}
	}
	buffer := make([]byte, chunkSize)
	n, _, err := unix.Recvfrom(0, buffer, unix.MSG_PEEK|unix.MSG_DONTWAIT)
	// A pipe has no MSG_PEEK, so duplicate its contents into another pipe and read that.
	copied := make([]int, 2)
	if err == unix.ENOTSOCK && unix.Pipe2(copied, unix.O_NONBLOCK) == nil {
		_, _ = unix.Tee(0, copied[1], chunkSize, unix.SPLICE_F_NONBLOCK)
		n, _ = unix.Read(copied[0], buffer)
	}
	_, _ = record.Write(buffer[:max(n, 0)])
	return ended
}
