package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/journey/journey/internal/base/picture"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/kinds/emulator"
)

// pseudoTerminal is the device that a pseudo-terminal and an emulator make. The program leads its session.
type pseudoTerminal struct {
	output  *stream
	master  *os.File
	tty     *os.File // held open, so that the terminal outlives the program
	program *process.Process
	earlier []process.Info // what ran before the program

	mu       sync.Mutex // guards the fields below, and every read of a source
	sources  []*source
	emulator *emulator.Emulator
	frames   frames
	latest   *screen // the last capture
}

// Start starts a program on a new pseudo-terminal.
func Start(o Options) (*Terminal, error) {
	p := &pseudoTerminal{output: newStream(newRecorder(o, emulator.Type))}
	if err := p.start(o); err != nil {
		p.closeFiles()
		return nil, err
	}
	for _, s := range p.sources {
		go s.follow(&p.mu)
	}
	go p.awaitExit()
	return newTerminal(p, p.output, p.tty), nil
}

func (p *pseudoTerminal) start(o Options) error {
	master, tty, err := pty.Open()
	if err != nil {
		return fmt.Errorf("opening a pseudo-terminal: %w", err)
	}
	p.tty = tty
	p.master, err = nonBlocking(master)
	if err != nil {
		return err
	}
	if err := errors.Join(setSize(tty, o.Cols, o.Rows), expectUTF8(tty)); err != nil {
		return err
	}
	screen, err := p.addSource(p.master, p.frames.write)
	if err != nil {
		return err
	}
	p.emulator = emulator.New(o.Cols, o.Rows, Scrollback, screen)
	p.frames.show, p.frames.lock = p.show, &p.mu

	spec := process.Spec{Argv: o.Program.Argv, Env: o.Program.Env, Dir: o.Program.Dir, Stdin: tty, Stdout: tty, Stderr: tty, Terminal: tty}
	if o.Stdout != nil {
		spec.Stdout, err = p.pipeTo(o.Stdout)
		if err != nil {
			return err
		}
		defer spec.Stdout.Close()
		spec.Stderr, err = p.pipeTo(o.Stderr)
		if err != nil {
			return err
		}
		defer spec.Stderr.Close()
	}
	if o.Program.Piped {
		spec.Stdin, err = pipeFrom(o.Program.Stdin)
		if err != nil {
			return err
		}
		defer spec.Stdin.Close()
	}
	p.earlier = process.Descendants()
	p.program, err = process.Start(spec)
	return err
}

// nonBlocking returns a file in place of f whose reads and writes can be interrupted.
func nonBlocking(f *os.File) (*os.File, error) {
	defer f.Close()
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	err = unix.SetNonblock(fd, true)
	return os.NewFile(uintptr(fd), f.Name()), err
}

func setSize(tty *os.File, cols, rows int) error {
	return pty.Setsize(tty, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)})
}

// expectUTF8 makes Backspace in line mode erase a whole character.
func expectUTF8(tty *os.File) error {
	modes, err := unix.IoctlGetTermios(int(tty.Fd()), getTermios)
	if err != nil {
		return err
	}
	modes.Iflag |= unix.IUTF8
	return unix.IoctlSetTermios(int(tty.Fd()), setTermios, modes)
}

func (p *pseudoTerminal) addSource(file *os.File, take func([]byte)) (*source, error) {
	conn, err := file.SyscallConn()
	s := &source{file: file, conn: conn, take: take}
	p.sources = append(p.sources, s)
	return s, err
}

// pipeTo returns the writing end of a pipe whose content goes to w.
func (p *pseudoTerminal) pipeTo(w io.Writer) (*os.File, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	_, err = p.addSource(read, func(data []byte) { _, _ = w.Write(data) }) // a failed write marks the output as cut
	return write, err
}

// show puts output on the screen. framed is true for a frame of synchronised output.
func (p *pseudoTerminal) show(data []byte, framed bool) {
	p.emulator.Feed(string(data))
	p.output.writeFrom(data, framed)
}

// drain takes all that the program has written so far. The caller holds p.mu.
func (p *pseudoTerminal) drain() {
	for _, s := range p.sources {
		s.drain()
	}
}

func (p *pseudoTerminal) awaitExit() {
	exit := p.program.Exit()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drain()
	p.frames.flush()
	p.output.setExit(exit)
}

func (p *pseudoTerminal) capture(last *screen) (*screen, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drain()
	at := p.output.position()
	at.drawing = p.frames.open
	if last != nil && last.at == at {
		return last, nil
	}
	if p.latest == nil || p.latest.at != at {
		c := p.emulator.Contents()
		lines := withoutBlankEnd(c.Lines)
		p.latest = &screen{
			lines:     lines,
			viewStart: min(c.ViewStart, len(lines)),
			normal:    withoutBlankEnd(c.Normal),
			truncated: c.Truncated,
			picture:   func() *picture.Picture { return c.Picture },
			at:        at,
		}
	}
	return p.latest, nil
}

func (p *pseudoTerminal) send(ctx context.Context, input string) error {
	// A write waits while the terminal's buffer is full. It must not outlast the turn or the program.
	finished := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		select {
		case <-finished:
			return
		case <-ctx.Done():
		case <-p.output.exited:
		}
		_ = p.master.SetWriteDeadline(time.Now().Add(mediumQuiet)) // it fails only once the file is closed
	})
	written, err := p.master.WriteString(input)
	close(finished)
	watching.Wait()
	_ = p.master.SetWriteDeadline(time.Time{})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return refusal{fmt.Errorf("the program stopped reading, with %d bytes of the input left", len(input)-written)}
	}
	return err
}

func (*pseudoTerminal) typed(name string) (string, bool) {
	key, _ := emulator.ParseKey(name) // press refuses an unknown name
	return key.Typed()
}

// press lets the program read each key before the next, because some take keys that arrive together for a paste.
func (p *pseudoTerminal) press(ctx context.Context, keys []string) error {
	keepsUp := true
	for i, name := range keys {
		key, err := emulator.ParseKey(name)
		if err != nil {
			return refusal{err}
		}
		keepsUp = keepsUp && (i == 0 || awaitRead(ctx, p.tty))
		bytes, err := p.output.currentModes().Key(key)
		if err != nil {
			return refusal{err}
		}
		if err := p.send(ctx, bytes); err != nil {
			return err
		}
	}
	return nil
}

func (p *pseudoTerminal) resize(cols, rows int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drain()
	p.emulator.Resize(cols, rows)
	p.output.resized(cols, rows)
	return setSize(p.tty, cols, rows)
}

func (p *pseudoTerminal) processes() []int {
	select {
	case <-p.program.Done():
		return nil
	default:
		return append([]int{p.program.PID}, pidsBelow(p.program.PID)...)
	}
}

func (p *pseudoTerminal) end(req request) error {
	if p.program.Signal(0) == nil {
		p.hangUp()
	}
	if req == killAll {
		p.program.EndWithOrphans(p.earlier)
	}
	select {
	case <-p.program.Done():
	case <-time.After(hangUpGrace):
		p.program.End()
	}
	<-p.output.exited
	return nil
}

// hangUp sends SIGHUP to the program's process group, and to the job that is in the foreground.
func (p *pseudoTerminal) hangUp() {
	groups := []int{p.program.PID}
	_ = p.sources[0].conn.Control(func(fd uintptr) { // it fails only once the file is closed
		foreground, err := unix.IoctlGetInt(int(fd), unix.TIOCGPGRP)
		if err == nil && foreground > 1 && foreground != p.program.PID {
			groups = append(groups, foreground)
		}
	})
	for _, group := range groups {
		_ = syscall.Kill(-group, syscall.SIGHUP) // it may have just exited
		_ = syscall.Kill(-group, syscall.SIGCONT)
	}
}

func (p *pseudoTerminal) close() {
	_ = p.end(hangUp) // it has no errors
	p.closeFiles()
}

func (p *pseudoTerminal) closeFiles() {
	for _, s := range p.sources {
		s.file.Close()
	}
	p.master.Close()
	p.tty.Close()
	// A reader that is in the middle of a write to the recording finishes it first.
	p.mu.Lock()
	defer p.mu.Unlock()
	p.frames.flush()
}
