// Package terminal runs interactive programs on tmux, and plays turns with them.
//
// A box has one private tmux server. Each terminal is a session of it, driven by
// a client in control mode, so that what is typed travels over a pipe and never
// on a command line. The session's process is this binary (see Launch), which
// starts the program and outlives it, so its last screen and exit code are never lost.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/process"
)

const (
	// Scrollback is how many lines a terminal keeps above its screen.
	Scrollback = 250_000
	// patience bounds a wait for tmux itself, which only runs out when tmux is broken.
	patience = time.Minute

	// These are relative to the server's folder, whose path may be too long for a socket.
	socketName = "socket"
	configName = "config"
	logName    = "log"
)

// With scroll-on-clear, every redraw would leave a second copy of old output in the scrollback.
const config = `set -g status off
set -g history-limit %d
set -gw automatic-rename off
set -gwq scroll-on-clear off
`

// Server is a box's tmux server. It starts with the first terminal.
type Server struct {
	dir, self string
	env       []string

	process   *process.Process
	terminals []*Terminal
	opened    int
}

// NewServer prepares a server that keeps its files in dir, and finds tmux on env's PATH.
// self is the binary that serves Launch.
func NewServer(dir, self string, env []string) *Server {
	return &Server{dir: dir, self: self, env: env}
}

func (s *Server) tmux(stdin, stdout *os.File, args ...string) (*process.Process, error) {
	log, err := os.OpenFile(filepath.Join(s.dir, logName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	argv := append([]string{"tmux", "-u", "-S", socketName, "-f", configName}, args...)
	p, err := process.Start(process.Spec{Argv: argv, Env: s.env, Dir: s.dir, Stdin: stdin, Stdout: stdout, Stderr: log})
	if errors.Is(err, process.ErrNotFound) {
		return nil, result.Unavailable(fmt.Errorf("a terminal needs tmux 3.3 or later, so install it where the box is: %s", err.Error()))
	}
	return p, err
}

// blame adds what tmux has complained of to an error.
func (s *Server) blame(err error) error {
	log, _ := os.ReadFile(filepath.Join(s.dir, logName)) // no log adds nothing
	return fmt.Errorf("starting tmux (3.3 or later is needed): %w", errors.Join(err, complaint(log)))
}

func complaint(log []byte) error {
	if text := strings.TrimSpace(string(log)); text != "" {
		return errors.New(text)
	}
	return nil
}

func (s *Server) start(ctx context.Context) (err error) {
	if slices.ContainsFunc(s.terminals, func(t *Terminal) bool { return !t.client.gone() }) {
		return nil
	}
	s.Close() // a server leaves with its last terminal
	socket := filepath.Join(s.dir, socketName)
	if err := errors.Join(os.RemoveAll(socket), os.WriteFile(filepath.Join(s.dir, configName), fmt.Appendf(nil, config, Scrollback), 0o600)); err != nil {
		return err
	}
	if s.process, err = s.tmux(nil, nil, "-D"); err != nil {
		return err
	}
	for {
		if _, err := os.Lstat(socket); err == nil {
			return nil
		}
		select {
		case <-s.process.Done():
			return s.blame(fmt.Errorf("it exited with code %d", s.process.Exit().Code))
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Millisecond):
		}
	}
}

// Open starts a program in a new terminal.
func (s *Server) Open(ctx context.Context, o Options) (*Terminal, error) {
	if err := s.start(ctx); err != nil {
		return nil, err
	}
	s.opened++
	t := &Terminal{output: newStream(newRecorder(o))}
	if err := s.connect(t, o); err != nil {
		t.Close()
		return nil, s.blame(err)
	}
	s.terminals = append(s.terminals, t)
	return t, nil
}

func (s *Server) connect(t *Terminal, o Options) (err error) {
	orders := filepath.Join(s.dir, "orders-"+strconv.Itoa(s.opened))
	if t.orders, err = createOrders(orders); err != nil {
		return err
	}
	// The socket's file appears a moment before tmux listens on it, so a first client can be refused.
	for try := 0; t.client == nil; try++ {
		t.client, err = dial(s, t.output, "new-session", "-x", strconv.Itoa(o.Cols), "-y", strconv.Itoa(o.Rows), s.self, LaunchMode, orders)
		if err != nil && (!errors.Is(err, errGone) || try == 20) {
			return err
		}
		time.Sleep(time.Duration(try) * time.Millisecond)
	}
	// From here on the server leaves by itself when we do, even when we are killed.
	reply, err := t.client.run("set -s exit-empty on", "set -s exit-unattached on", `display -p "#{pane_pid} #{pane_tty}"`)
	if err != nil {
		return err
	}
	pid, tty, _ := strings.Cut(strings.Join(reply.blocks[2], ""), " ")
	return t.begin(pid, tty, o.Program)
}

// Close hangs up every terminal, and ends the server.
func (s *Server) Close() {
	var closing sync.WaitGroup
	for _, t := range s.terminals {
		closing.Go(t.Close)
	}
	closing.Wait()
	if s.process != nil {
		s.process.End()
	}
	s.terminals, s.process = nil, nil
}
