package guests

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
)

// SSHD is a private server on loopback, with throwaway keys. It lets this user in, with a home of its own.
type SSHD struct {
	Target  string   // as ssh takes it, given Options
	Options []string // name a configuration in place of the user's
	Home    string
	Tmp     string // its TMPDIR, where boxes go

	dir    string
	server *exec.Cmd
	ended  chan struct{}
}

// StartSSHD starts the server, and waits until it listens.
func StartSSHD() (*SSHD, error) {
	dir, err := os.MkdirTemp("", "sshd")
	if err != nil {
		return nil, err
	}
	s := &SSHD{Target: "guest", Options: []string{"-F", dir + "/ssh_config"}, Home: dir + "/home", Tmp: dir + "/t", dir: dir}
	if err := s.start(); err != nil {
		return nil, errors.Join(fmt.Errorf("starting sshd: %w\n%s", err, s.Log()), s.Stop())
	}
	return s, nil
}

func (s *SSHD) start() error {
	if os.Getuid() == 0 {
		if err := os.MkdirAll("/run/sshd", 0o755); err != nil { // root's sshd does not start without it
			return err
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	port := listener.Addr().(*net.TCPAddr).Port
	if err := errors.Join(listener.Close(), s.configure(port)); err != nil {
		return err
	}
	server := exec.Command("/usr/sbin/sshd", "-D", "-f", s.dir+"/sshd_config", "-E", s.dir+"/log")
	if err := server.Start(); err != nil {
		return err
	}
	s.server, s.ended = server, make(chan struct{})
	go func() {
		_ = server.Wait() // its log says why
		close(s.ended)
	}()
	for !strings.Contains(s.Log(), "Server listening") {
		select {
		case <-s.ended:
			return errors.New("it ended")
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

func (s *SSHD) configure(port int) error {
	me, err := user.Current()
	if err != nil {
		return err
	}
	for _, key := range []string{"host_key", "user_key"} {
		if _, err := run(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(s.dir, key))); err != nil {
			return err
		}
	}
	hostKey, err := os.ReadFile(s.dir + "/host_key.pub")
	fill := strings.NewReplacer("DIR", s.dir+"/", "PORT", strconv.Itoa(port), "USER", me.Username, "GUEST", "HOME="+s.Home+" TMPDIR="+s.Tmp).Replace
	return errors.Join(err, os.Mkdir(s.Home, 0o700), os.Mkdir(s.Tmp, 0o700),
		os.WriteFile(s.dir+"/known_hosts", append([]byte(fill("[127.0.0.1]:PORT ")), hostKey...), 0o600),
		os.WriteFile(s.dir+"/sshd_config", []byte(fill(serverConfig)), 0o600),
		os.WriteFile(s.dir+"/ssh_config", []byte(fill(clientConfig)), 0o600))
}

const serverConfig = `ListenAddress 127.0.0.1:PORT
HostKey DIRhost_key
AuthorizedKeysFile DIRuser_key.pub
AuthenticationMethods publickey
PidFile none
StrictModes no
UsePAM no
PrintMotd no
SetEnv GUEST
`

const clientConfig = `Host guest
HostName 127.0.0.1
Port PORT
User USER
IdentityFile DIRuser_key
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile DIRknown_hosts
GlobalKnownHostsFile /dev/null
`

// Config gives the table of journey.toml that reaches the server.
func (s *SSHD) Config() string {
	return fmt.Sprintf("[drivers.ssh]\ntarget = %q\noptions = [%q, %q]\n", s.Target, s.Options[0], s.Options[1])
}

// Log gives what the server has logged.
func (s *SSHD) Log() string {
	text, _ := os.ReadFile(s.dir + "/log") // there is none at first
	return string(text)
}

// Stop ends the server with its sessions, and removes its files.
func (s *SSHD) Stop() error {
	if s.server != nil {
		select {
		case <-s.ended:
		default:
			if info, found := process.Inspect(s.server.Process.Pid); found {
				process.EndRecorded([]process.Info{info})
			}
			<-s.ended
		}
	}
	return box.RemoveAll(s.dir)
}
