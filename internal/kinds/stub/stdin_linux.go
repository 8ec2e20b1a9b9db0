package stub

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

const chunk = 64 << 10

// relay shows the program a copy of the head of standard input, through a pipe
// or socket of the same kind, and takes from the real one only what it has read.
type relay struct {
	record       io.Writer
	socket       bool
	theirs, ours int
	buffer       []byte
}

func relayStdin(record io.Writer) (input, bool) {
	r := &relay{record: record, socket: stdinType() == unix.S_IFSOCK, buffer: make([]byte, chunk)}
	var stop [2]int
	if !r.open() || unix.Pipe2(stop[:], unix.O_CLOEXEC) != nil {
		return input{}, false
	}
	done := make(chan struct{})
	return input{
		fd: r.theirs,
		started: func() {
			if !r.socket {
				_ = unix.Close(r.theirs)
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

func (r *relay) open() bool {
	var pair [2]int
	var err error
	if r.socket {
		if !plainSocket() {
			return false
		}
		pair, err = unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	} else if err = unix.Pipe2(pair[:], unix.O_CLOEXEC); err == nil {
		// With room for one page, the pipe is writable just when the program has read it all.
		_, err = unix.FcntlInt(uintptr(pair[1]), unix.F_SETPIPE_SZ, os.Getpagesize())
	}
	if err != nil {
		return false
	}
	r.theirs, r.ours = pair[0], pair[1]
	flags, _ := unix.FcntlInt(0, unix.F_GETFL, 0)
	return unix.SetNonblock(r.theirs, flags&unix.O_NONBLOCK != 0) == nil
}

// plainSocket says whether standard input is a socket that stands in for a pipe, as
// Node's are. One that a server handed over, with an address or for output too, is left alone.
func plainSocket() bool {
	kind, _ := unix.GetsockoptInt(0, unix.SOL_SOCKET, unix.SO_TYPE)
	name, _ := unix.Getsockname(0)
	address, isUnix := name.(*unix.SockaddrUnix)
	in, _ := os.Stdin.Stat()
	out, _ := os.Stdout.Stat()
	return kind == unix.SOCK_STREAM && isUnix && len(address.Name) <= 1 && !os.SameFile(in, out)
}

func (r *relay) run(stop unix.PollFd) {
	defer release(0) // so that the writer learns when the program has closed its input
	defer func() { _ = unix.Close(r.ours) }()
	for {
		events := poll(-1, stop, unix.PollFd{Fd: int32(r.ours)}, unix.PollFd{Fd: 0, Events: unix.POLLIN})
		if events[0].Revents|events[1].Revents != 0 {
			return
		}
		shown, err := r.show()
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
			continue
		}
		if shown <= 0 {
			return
		}
		left := r.awaitRead(stop)
		if shown > left {
			n, _ := unix.Read(0, r.buffer[:shown-left])
			_, _ = r.record.Write(r.buffer[:max(n, 0)])
		}
		if left > 0 {
			return
		}
	}
}

// show copies the head of standard input to the program without taking it.
func (r *relay) show() (int, error) {
	if !r.socket {
		n, err := unix.Tee(0, r.ours, chunk, unix.SPLICE_F_NONBLOCK)
		return int(n), err
	}
	n, _, err := unix.Recvfrom(0, r.buffer, unix.MSG_PEEK|unix.MSG_DONTWAIT)
	if n <= 0 {
		return n, err
	}
	return unix.SendmsgN(r.ours, r.buffer[:n], nil, nil, unix.MSG_DONTWAIT)
}

// awaitRead waits until the program has read what it was shown, or never will, and gives what is left.
func (r *relay) awaitRead(stop unix.PollFd) int {
	if !r.socket {
		poll(-1, stop, unix.PollFd{Fd: int32(r.ours), Events: unix.POLLOUT})
		return unread(r.ours)
	}
	// A socket has no event for being empty.
	for millis := 1; unread(r.theirs) > 0 && poll(millis, stop)[0].Revents == 0; {
		millis = min(2*millis, 16)
	}
	return unread(r.theirs)
}

func unread(fd int) int {
	n, _ := unix.IoctlGetUint32(fd, unix.TIOCINQ)
	return int(n)
}

// glanceAtStream waits for the writer to finish or fall silent, and copies what
// it wrote. More than a pipe surely holds has to be taken, or the writer would wait for ever.
func glanceAtStream(record io.Writer) {
	const tick, surelyHeld = 5, 16 << 10
	for silent, size := 0, 0; silent < patienceMillis; silent += tick {
		closed := poll(tick, unix.PollFd{Fd: 0, Events: unix.POLLRDHUP})[0].Revents != 0
		now := unread(0)
		if now > surelyHeld {
			takeStream(record)
			return
		}
		if closed {
			break
		}
		if now != size {
			silent, size = 0, now
		}
	}
	buffer := make([]byte, chunk)
	n, _, err := unix.Recvfrom(0, buffer, unix.MSG_PEEK|unix.MSG_DONTWAIT)
	if copied := make([]int, 2); err == unix.ENOTSOCK && unix.Pipe2(copied, unix.O_NONBLOCK) == nil {
		_, _ = unix.Tee(0, copied[1], chunk, unix.SPLICE_F_NONBLOCK)
		n, _ = unix.Read(copied[0], buffer)
	}
	_, _ = record.Write(buffer[:max(n, 0)])
}
