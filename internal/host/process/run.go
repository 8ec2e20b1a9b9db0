package process

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// exitPoll is how soon an exit is noticed while something else holds the pipes open.
const exitPoll = 10 * time.Millisecond

// lateOutput is how long after the exit those pipes are still read, for a `tee` that has yet to write.
const lateOutput = 200 * time.Millisecond

// pipeCapacity bounds what is read after the exit: a child that lives on could write for ever.
const pipeCapacity = 1 << 20

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// Run runs a program to its end, and copies its output. A nil stdin is /dev/null.
//
// When ctx ends, so does all that the program started, and nothing else. When
// the program exits by itself, what it started lives on, and does not hold Run
// up by having inherited its pipes.
func Run(ctx context.Context, spec Spec, stdin []byte, stdout, stderr io.Writer) (Exit, error) {
	input, closeInput, err := openInput(stdin)
	if err != nil {
		return Exit{}, err
	}
	defer closeInput()
	var out, errs [2]int
	if err := pipe(&out); err != nil {
		return Exit{}, err
	}
	if err := pipe(&errs); err != nil {
		closeAll(out[0], out[1])
		return Exit{}, err
	}
	earlier := Descendants()
	pid, err := spawn(spec, []uintptr{input, uintptr(out[1]), uintptr(errs[1])})
	closeAll(out[1], errs[1])
	if err != nil {
		closeAll(out[0], errs[0])
		return Exit{}, err
	}
	ended := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		end(func() []Info { return startedBy(pid, earlier) })
		close(ended)
	})
	exit, err := pump(pid, [2]int{out[0], errs[0]}, [2]io.Writer{stdout, stderr})
	if !stop() {
		<-ended
	}
	return exit, err
}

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
	return r.Fd(), func() { r.Close(); w.Close() }, nil
}

// pump copies both pipes from one thread, which costs far less than a goroutine for each.
func pump(pid int, fds [2]int, writers [2]io.Writer) (exit Exit, failure error) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	polls := []unix.PollFd{{Fd: int32(fds[0]), Events: unix.POLLIN}, {Fd: int32(fds[1]), Events: unix.POLLIN}}
	open, exited, afterExit, checked := 2, false, 0, time.Now()
	for open > 0 && afterExit < 2*pipeCapacity {
		timeout := exitPoll
		if exited {
			timeout = max(0, lateOutput-time.Since(checked))
		}
		ready, err := unix.Poll(polls, int(timeout.Milliseconds()))
		if err != nil {
			continue // EINTR
		}
		if ready == 0 && exited {
			break
		}
		for i := range polls {
			if polls[i].Revents == 0 {
				continue
			}
			n := 0
			if polls[i].Revents&unix.POLLIN != 0 {
				if n, err = syscall.Read(fds[i], buffer[:]); errors.Is(err, syscall.EINTR) {
					continue
				}
			}
			if n <= 0 {
				closeAll(fds[i])
				polls[i].Fd = -1
				open--
				continue
			}
			if exited {
				afterExit += n
			}
			if _, err := writers[i].Write(buffer[:n]); err != nil && failure == nil {
				failure = err
			}
		}
		if !exited && time.Since(checked) >= exitPoll {
			exit, exited = wait(pid, syscall.WNOHANG)
			checked = time.Now()
		}
	}
	if exited {
		exit.Overtime = time.Since(checked)
	} else {
		exit, _ = wait(pid, 0)
	}
	for _, p := range polls {
		if p.Fd >= 0 {
			go discard(int(p.Fd))
		}
	}
	return exit, failure
}

// discard keeps a pipe open for as long as a background child writes to it, which spares that child SIGPIPE.
func discard(fd int) {
	_ = syscall.SetNonblock(fd, true) // a blocking read would only cost a thread
	file := os.NewFile(uintptr(fd), "pipe")
	defer file.Close()
	_, _ = io.Copy(io.Discard, file)
}

func closeAll(fds ...int) {
	for _, fd := range fds {
		syscall.Close(fd)
	}
}
