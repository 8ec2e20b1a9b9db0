package standin

import (
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const (
	// pollMillis is how long a tap is read after the product has ended, while a child of the product holds it open.
	pollMillis = 50
	// maxLateReads bounds that, since such a child could write for ever.
	maxLateReads = 64
)

// taps sit between the product and this process's standard output and error.
type taps struct {
	files   [2]uintptr // what the product gets in their place
	all     []*tap
	visit   func(isStderr bool, data []byte)
	copying sync.WaitGroup
	ended   atomic.Bool
}

// tap is a pipe, or a terminal if it stands for one, whose bytes are passed on.
type tap struct {
	isStderr     bool
	ours, theirs *os.File
	to           *os.File
	modes        *unix.Termios // those of a terminal, as they were last seen
}

// tapOutput returns taps that call visit, which may change the bytes, before they pass them on.
func tapOutput(visit func(isStderr bool, data []byte)) (*taps, error) {
	t := &taps{visit: visit}
	outputs := [2]fileID{idOf(os.Stdout.Stat()), idOf(os.Stderr.Stat())}
	for i, fd := range []int{syscall.Stdout, syscall.Stderr} {
		switch {
		case outputs[i] == idOf(os.Stat(os.DevNull)): // No test can check what it throws away.
			t.files[i] = uintptr(fd)
		case i == 1 && outputs[0] == outputs[1]: // Two taps would mix up the order of the lines.
			t.files[1] = t.files[0]
		default:
			added, err := newTap(fd)
			if err != nil {
				return nil, err
			}
			t.all = append(t.all, added)
			t.files[i] = added.theirs.Fd()
		}
	}
	return t, nil
}

func newTap(fd int) (*tap, error) {
	// The original is closed when the product has started.
	to, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	t := &tap{isStderr: fd == syscall.Stderr, to: os.NewFile(uintptr(to), "output")}
	if !term.IsTerminal(fd) {
		t.ours, t.theirs, err = os.Pipe()
		return t, err
	}
	if t.ours, t.theirs, err = pty.Open(); err != nil {
		return nil, err
	}
	if t.modes, err = unix.IoctlGetTermios(fd, getTermios); err != nil {
		return nil, err
	}
	t.modes.Oflag &^= unix.OPOST // The real terminal does that.
	t.resize()
	return t, unix.IoctlSetTermios(int(t.theirs.Fd()), setTermios, t.modes)
}

// resize gives the tap the size of the real terminal, unless that has gone.
func (t *tap) resize() { _ = pty.InheritSize(t.to, t.ours) }

// passModesOn gives the real terminal the modes that the product has set on the tap, as curses does.
func (t *tap) passModesOn() {
	modes, err := unix.IoctlGetTermios(int(t.ours.Fd()), getTermios)
	if err != nil || *modes == *t.modes {
		return
	}
	*t.modes = *modes
	modes.Oflag |= unix.OPOST
	_ = unix.IoctlSetTermios(int(t.to.Fd()), setTermios, modes) // A terminal that has gone needs none.
}

// start begins to pass the output on, once the product has started.
func (t *taps) start() {
	for _, one := range t.all {
		one.theirs.Close()
		t.copying.Go(func() { t.copy(one) })
	}
}

// finish waits for the last output, once the product has ended.
func (t *taps) finish() {
	t.ended.Store(true)
	t.copying.Wait()
}

func (t *taps) copy(from *tap) {
	defer from.ours.Close() // If our reader has gone, the product then finds that its own has.
	buffer := make([]byte, 64<<10)
	for late := 0; late < maxLateReads; {
		ended := t.ended.Load()
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(from.ours.Fd()), Events: unix.POLLIN}}, pollMillis)
		if from.modes != nil {
			from.resize()
			from.passModesOn()
		}
		if err != nil || ready == 0 && !ended {
			continue
		}
		if ready == 0 {
			return
		}
		n, _ := from.ours.Read(buffer)
		if n == 0 {
			return
		}
		t.visit(from.isStderr, buffer[:n])
		if _, err := from.to.Write(buffer[:n]); err != nil {
			return
		}
		if ended {
			late++
		}
	}
}
