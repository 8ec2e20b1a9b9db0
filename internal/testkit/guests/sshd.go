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
	Target  string   // the destination to give to ssh
	Options []string // the options that make ssh read this server's configuration instead of the user's
	Home    string
	Tmp     string // its TMPDIR, where boxes go

	dir      string
	settings []string
	server   *exec.Cmd
	ended    chan struct{} // closed when the server has exited
}

// StartSSHD starts the server, and waits until it listens. Each setting is one more line of its configuration.
func StartSSHD(settings ...string) (*SSHD, error) {
	dir, err := os.MkdirTemp("", "sshd")
	if err != nil {
		return nil, err
	}
	s := &SSHD{Target: "guest", Options: []string{"-F", dir + "/ssh_config"}, Home: dir + "/home", Tmp: dir + "/t", dir: dir, settings: settings}
	if err := s.start(); err != nil {
		return nil, errors.Join(fmt.Errorf("starting sshd: %w\n%s", err, s.Log()), s.Stop())
	}
	return s, nil
}

func (s *SSHD) start() error {
	if os.Getuid() == 0 {
		// Run as root, sshd does not start without this folder.
		if err := os.MkdirAll("/run/sshd", 0o755); err != nil {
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
	s.server = server
	s.ended = make(chan struct{})
	go func() {
		_ = server.Wait() // Its log says why it ended.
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

// configure writes the keys, and the configurations of server and client.
func (s *SSHD) configure(port int) error {
	me, err := user.Current()
	if err != nil {
		return err
	}
	for _, key := range []string{"host_key", "user_key"} {
		if _, err := output(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(s.dir, key))); err != nil {
			return err
		}
	}
	hostKey, err := os.ReadFile(s.dir + "/host_key.pub")
	if err != nil {
		return err
	}
	placeholders := strings.NewReplacer(
		"{dir}", s.dir, "{port}", strconv.Itoa(port), "{user}", me.Username, "{home}", s.Home, "{tmp}", s.Tmp)
	for name, text := range map[string]string{
		"known_hosts": "[127.0.0.1]:{port} " + string(hostKey),
		"sshd_config": serverConfig + strings.Join(s.settings, "\n"),
		"ssh_config":  clientConfig,
	} {
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte(placeholders.Replace(text)), 0o600); err != nil {
			return err
		}
	}
	return errors.Join(os.Mkdir(s.Home, 0o700), os.Mkdir(s.Tmp, 0o700))
}

const serverConfig = `ListenAddress 127.0.0.1:{port}
HostKey {dir}/host_key
AuthorizedKeysFile {dir}/user_key.pub
AuthenticationMethods publickey
PidFile none
StrictModes no
UsePAM no
PrintMotd no
SetEnv HOME={home} TMPDIR={tmp}
`

const clientConfig = `Host guest
HostName 127.0.0.1
Port {port}
User {user}
IdentityFile {dir}/user_key
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile {dir}/known_hosts
GlobalKnownHostsFile /dev/null
`

// Config returns the table of journey.toml that reaches the server.
func (s *SSHD) Config() string {
	return fmt.Sprintf("[drivers.ssh]\ntarget = %q\noptions = [%q, %q]\n", s.Target, s.Options[0], s.Options[1])
}

// Log returns what the server has logged.
func (s *SSHD) Log() string {
	text, _ := os.ReadFile(s.dir + "/log") // There is no log at first.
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
