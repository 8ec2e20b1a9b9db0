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

	"github.com/journey/journey/internal/host/box"
)

// longestSocket leaves room in a socket's path for the suffix that ssh gives it at first.
const longestSocket = 85

// connection is one ssh that carries all of a run's sessions to a machine. It lasts while
// its standard input is open, so it ends with this process however that ends.
type connection struct {
	login
	master *exec.Cmd
	socket string
	input  io.Closer
	ended  chan struct{}
}

func dial(ctx context.Context, target string, options []string) (*connection, error) {
	name := "journey-ssh-" + box.NewID()
	c := &connection{socket: filepath.Join(os.TempDir(), name), ended: make(chan struct{})}
	if len(c.socket) > longestSocket || strings.ContainsAny(c.socket, "%$") {
		c.socket = "/tmp/" + name
	}
	argv := func(script string, flags ...string) []string {
		return slices.Concat([]string{"ssh"}, flags, options, []string{"-S", c.socket, "--", target, "sh -c " + quote(script)})
	}
	c.argv = func(script string, terminal bool) []string {
		if terminal {
			return argv(script, "-t", "-o", "ControlMaster=no", "-o", "ClearAllForwardings=yes", "-o", "LogLevel=ERROR")
		}
		return argv(script, "-T", "-o", "ControlMaster=no", "-o", "ClearAllForwardings=yes")
	}
	master := argv("echo; echo "+answerMark+"ready; cat >/dev/null", "-T", "-o", "ControlMaster=yes")
	c.master = exec.Command(master[0], master[1:]...)
	var said strings.Builder
	ready, out := io.Pipe()
	c.master.Stdout, c.master.Stderr = out, &said
	c.master.SysProcAttr, c.master.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	input, err := c.master.StdinPipe()
	if err == nil {
		c.input, err = input, c.master.Start()
	}
	if err != nil {
		return nil, err
	}
	go func() {
		_ = c.master.Wait() // what it said tells more than its exit code
		out.Close()
		close(c.ended)
	}()
	defer context.AfterFunc(ctx, func() { _ = c.master.Process.Signal(syscall.SIGTERM) })()
	for lines := bufio.NewScanner(ready); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), answerMark) {
			go func() { _, _ = io.Copy(io.Discard, ready) }()
			return c, nil
		}
	}
	ready.Close()
	c.close()
	return nil, errors.New(strings.TrimSpace(said.String()))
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
