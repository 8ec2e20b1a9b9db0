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
	// tmuxTimeout limits a wait for tmux itself. It only expires if tmux is broken.
	tmuxTimeout = time.Minute

	// These are relative to the server's folder, whose absolute path may be too long for a socket.
	socketName = "socket"
	configName = "config"
	logName    = "log"
)

// config is tmux's configuration. scroll-on-clear is off, because each redraw would otherwise copy old output
// into the scrollback.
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

// NewServer returns a server that keeps its files in dir and finds tmux on env's PATH. self is the path of a
// binary that calls Launch when its first argument is LaunchMode.
func NewServer(dir, self string, env []string) *Server {
	return &Server{dir: dir, self: self, env: env}
}

// tmux starts a tmux process that uses this server's socket, configuration and log.
func (s *Server) tmux(stdin, stdout *os.File, args ...string) (*process.Process, error) {
	log, err := os.OpenFile(filepath.Join(s.dir, logName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	argv := append([]string{"tmux", "-u", "-S", socketName, "-f", configName}, args...)
	p, err := process.Start(process.Spec{Argv: argv, Env: s.env, Dir: s.dir, Stdin: stdin, Stdout: stdout, Stderr: log})
	if errors.Is(err, process.ErrNotFound) {
		return nil, result.Unavailable(fmt.Errorf("this step needs tmux 3.3 or later, so install it where the box is, or use type = \"terminal\": %s", err.Error()))
	}
	return p, err
}

// startError wraps err, and adds whatever tmux has logged.
func (s *Server) startError(err error) error {
	log, _ := os.ReadFile(filepath.Join(s.dir, logName)) // a missing log adds nothing
	return fmt.Errorf("starting tmux (3.3 or later is needed): %w", errors.Join(err, logError(log)))
}

func logError(log []byte) error {
	if text := strings.TrimSpace(string(log)); text != "" {
		return errors.New(text)
	}
	return nil
}

// start starts the tmux server unless it is running, and waits for its socket.
func (s *Server) start(ctx context.Context) (err error) {
	if slices.ContainsFunc(s.terminals, func(t *Terminal) bool { return !isClosed(t.lost) }) {
		return nil
	}
	s.Close() // tmux exits with its last terminal, so clean up after it
	socket := filepath.Join(s.dir, socketName)
	if err := os.RemoveAll(socket); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.dir, configName), fmt.Appendf(nil, config, Scrollback), 0o600); err != nil {
		return err
	}
	s.process, err = s.tmux(nil, nil, "-D")
	if err != nil {
		return err
	}
	for {
		if _, err := os.Lstat(socket); err == nil {
			return nil
		}
		select {
		case <-s.process.Done():
			return s.startError(fmt.Errorf("it exited with code %d", s.process.Exit().Code))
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
	session := &tmuxSession{output: newStream(newRecorder(o, TmuxType))}
	if err := s.connect(session, o); err != nil {
		session.close()
		return nil, s.startError(err)
	}
	t := newTerminal(session, session.output, session.tty)
	t.lost, t.lag = session.client.done, shortQuiet
	s.terminals = append(s.terminals, t)
	return t, nil
}

// connect creates t's tmux session, and starts the program in it.
func (s *Server) connect(t *tmuxSession, o Options) (err error) {
	pipePath := filepath.Join(s.dir, "requests-"+strconv.Itoa(s.opened))
	t.requests, err = createRequestPipe(pipePath)
	if err != nil {
		return err
	}
	// The socket's file appears a moment before tmux listens on it, so a first client can be refused.
	for try := 0; t.client == nil; try++ {
		t.client, err = startClient(s, t.output, "new-session", "-x", strconv.Itoa(o.Cols), "-y", strconv.Itoa(o.Rows), s.self, LaunchMode, pipePath)
		canRetry := errors.Is(err, errGone) && try < 20
		if err != nil && !canRetry {
			return err
		}
		time.Sleep(time.Duration(try) * time.Millisecond)
	}
	// With these options the server exits when our clients do, even if we are killed.
	reply, err := t.client.run("set -s exit-empty on", "set -s exit-unattached on", `display -p "#{pane_pid} #{pane_tty}"`)
	if err != nil {
		return err
	}
	pid, tty, _ := strings.Cut(strings.Join(reply.blocks[2], ""), " ")
	return t.startProgram(pid, tty, o.Program)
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
