package process

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// exitPoll is how soon an exit is noticed while something else holds the pipes open.
const exitPoll = 10 * time.Millisecond

// lateOutput is how long after the exit those pipes are still read, for a `tee` that has yet to write.
const lateOutput = 200 * time.Millisecond

// maxLateBytes bounds what is read after the exit, since a background child could write for ever.
// It is enough to empty two full pipes.
const maxLateBytes = 2 << 20

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// Run runs a program to its end, and copies its output. A nil stdin is /dev/null.
//
// If ctx ends first, Run ends the program and all that it started, and nothing
// else. If the program exits by itself, what it started keeps running, and does
// not delay Run by having inherited its pipes.
func Run(ctx context.Context, spec Spec, stdin []byte, stdout, stderr io.Writer) (Exit, error) {
	input, closeInput, err := openInput(stdin)
	if err != nil {
		return Exit{}, err
	}
	defer closeInput()
	if spec.Stdin != nil {
		input = spec.Stdin.Fd()
	}
	const readEnd, writeEnd = 0, 1
	var outPipe, errPipe [2]int
	if err := pipe(&outPipe); err != nil {
		return Exit{}, err
	}
	if err := pipe(&errPipe); err != nil {
		closeAll(outPipe[:]...)
		return Exit{}, err
	}
	earlier := Descendants()
	fds := []uintptr{input, uintptr(outPipe[writeEnd]), uintptr(errPipe[writeEnd])}
	if spec.Terminal != nil && spec.Terminal != spec.Stdin {
		fds = append(fds, spec.Terminal.Fd()) // A process can take only a terminal that it has open.
	}
	pid, err := spawn(spec, fds)
	closeAll(outPipe[writeEnd], errPipe[writeEnd])
	if err != nil {
		closeAll(outPipe[readEnd], errPipe[readEnd])
		return Exit{}, err
	}
	terminated := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		terminate(func() []Info { return startedBy(pid, earlier) })
		close(terminated)
	})
	exit, err := copyOutputAndWait(pid, [2]int{outPipe[readEnd], errPipe[readEnd]}, [2]io.Writer{stdout, stderr})
	if !stop() {
		<-terminated
	}
	return exit, err
}

// openInput returns a descriptor from which stdin can be read, and a function that closes it.
func openInput(stdin []byte) (fd uintptr, done func(), err error) {
	if stdin == nil {
		null, err := syscall.Open(os.DevNull, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
		return uintptr(null), func() { closeAll(null) }, err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return 0, nil, err
	}
	go func() {
		_, _ = w.Write(stdin) // a program need not read all of its input
		w.Close()
	}()
	return r.Fd(), func() {
		r.Close()
		w.Close()
	}, nil
}

// copyOutputAndWait copies each pipe to its writer, and waits for pid. It returns the first error
// of a writer. It polls both pipes from one thread, which costs far less than a goroutine for each.
func copyOutputAndWait(pid int, fds [2]int, writers [2]io.Writer) (exit Exit, writeErr error) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	polls := []unix.PollFd{{Fd: int32(fds[0]), Events: unix.POLLIN}, {Fd: int32(fds[1]), Events: unix.POLLIN}}
	var (
		openPipes = len(polls)
		exited    bool
		lateBytes int
		lastCheck = time.Now() // of whether pid has exited; after the exit, when that was noticed
	)
	for openPipes > 0 && lateBytes < maxLateBytes {
		timeout := exitPoll
		if exited {
			timeout = max(0, lateOutput-time.Since(lastCheck))
		}
		ready, err := unix.Poll(polls, int(timeout.Milliseconds()))
		if err != nil {
			continue // EINTR
		}
		if ready == 0 && exited {
			break
		}
		for i := range polls {
			n, atEnd := readPolled(polls[i], buffer[:])
			if atEnd {
				closeAll(fds[i])
				polls[i].Fd = -1 // poll ignores a negative descriptor
				openPipes--
			}
			if n == 0 {
				continue
			}
			if exited {
				lateBytes += n
			}
			_, err := writers[i].Write(buffer[:n])
			if writeErr == nil {
				writeErr = err
			}
		}
		if !exited && time.Since(lastCheck) >= exitPoll {
			exit, exited = wait(pid, syscall.WNOHANG)
			lastCheck = time.Now()
		}
	}
	if exited {
		exit.Overtime = time.Since(lastCheck)
	} else {
		exit, _ = wait(pid, 0)
	}
	for i, p := range polls {
		if p.Fd >= 0 {
			exit.WrittenLater[i] = new(atomic.Bool)
			go discard(int(p.Fd), exit.WrittenLater[i])
		}
	}
	return exit, writeErr
}

// readPolled reads from a pipe if poll found it ready, and reports whether the pipe is at its end.
func readPolled(p unix.PollFd, buffer []byte) (n int, atEnd bool) {
	if p.Revents == 0 {
		return 0, false
	}
	if p.Revents&unix.POLLIN == 0 {
		return 0, true
	}
	n, err := syscall.Read(int(p.Fd), buffer)
	if errors.Is(err, syscall.EINTR) {
		return 0, false
	}
	return max(n, 0), n <= 0
}

// discard drains a pipe for as long as a background child writes to it, so that the child gets no SIGPIPE.
func discard(fd int, written *atomic.Bool) {
	_ = syscall.SetNonblock(fd, true) // a blocking read would only cost a thread
	file := os.NewFile(uintptr(fd), "pipe")
	defer file.Close()
	n, _ := file.Read(make([]byte, 1))
	written.Store(n > 0)
	_, _ = io.Copy(io.Discard, file)
}

func closeAll(fds ...int) {
	for _, fd := range fds {
		syscall.Close(fd)
	}
}
