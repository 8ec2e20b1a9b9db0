package drivers

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/host/box"
)

// maxSocketPath keeps a socket's path within the system's limit, with room for the temporary suffix that ssh adds.
const maxSocketPath = 85

// connection is an ssh control master, which carries all of a run's sessions to one machine.
// It lasts while its standard input is open, so it ends with this process however that ends.
type connection struct {
	guestShell
	target  string
	options []string
	socket  string

	master *exec.Cmd
	input  io.Closer     // the master's standard input
	ended  chan struct{} // closed once the master has exited
}

// dial starts a control master, and waits until it has logged in.
func dial(ctx context.Context, target string, options []string) (*connection, error) {
	c := &connection{target: target, options: options, socket: newSocketPath(), ended: make(chan struct{})}
	c.argv = c.sessionArgv

	argv := c.sshArgv("echo; echo "+answerMark+"ready; cat >/dev/null", "-T", "-o", "ControlMaster=yes")
	var stderr strings.Builder
	stdout, stdoutWriter := io.Pipe()
	c.master = exec.Command(argv[0], argv[1:]...)
	c.master.Stdout, c.master.Stderr = stdoutWriter, &stderr
	c.master.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	c.master.WaitDelay = time.Second
	input, err := c.master.StdinPipe()
	if err != nil {
		return nil, err
	}
	c.input = input
	if err := c.master.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = c.master.Wait() // its standard error tells more than its exit code
		stdoutWriter.Close()
		close(c.ended)
	}()

	stop := context.AfterFunc(ctx, func() { _ = c.master.Process.Signal(syscall.SIGTERM) })
	defer stop()
	lines := bufio.NewScanner(stdout)
	for lines.Scan() {
		if strings.HasPrefix(lines.Text(), answerMark) {
			go func() { _, _ = io.Copy(io.Discard, stdout) }()
			return c, nil
		}
	}
	stdout.Close()
	c.close()
	return nil, errors.New(strings.TrimSpace(stderr.String()))
}

// newSocketPath returns a path for a control socket. It avoids % and $, which ssh would expand.
func newSocketPath() string {
	name := "journey-ssh-" + box.NewID()
	path := filepath.Join(os.TempDir(), name)
	if len(path) > maxSocketPath || strings.ContainsAny(path, "%$") {
		return "/tmp/" + name
	}
	return path
}

// sessionArgv returns the command that runs script through the master.
func (c *connection) sessionArgv(script string, terminal bool) []string {
	if terminal {
		return c.sshArgv(script, "-t", "-o", "ControlMaster=no", "-o", "ClearAllForwardings=yes", "-o", "LogLevel=ERROR")
	}
	return c.sshArgv(script, "-T", "-o", "ControlMaster=no", "-o", "ClearAllForwardings=yes")
}

func (c *connection) sshArgv(script string, flags ...string) []string {
	return slices.Concat([]string{"ssh"}, flags, c.options, []string{"-S", c.socket, "--", c.target, "sh -c " + shellword.Quote(script)})
}

func (c *connection) alive() bool {
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

func (c *connection) close() {
	c.input.Close()
	timer := time.AfterFunc(5*time.Second, func() { _ = c.master.Process.Kill() })
	defer timer.Stop()
	<-c.ended
	_ = os.Remove(c.socket) // ssh has done so, unless it was killed
}
