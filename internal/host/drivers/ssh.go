package drivers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/journey/journey/internal/base/result"
)

// sshDriver puts boxes on a machine that is there already, so it has nothing to make, stop or remove.
type sshDriver struct {
	logins
	config SSHConfig
	builds *builds

	mu          sync.Mutex
	connections map[Guest]*connection
}

func newSSH(d deps) Driver {
	config := d.config.ssh()
	config.Target = cmp.Or(os.Getenv("JOURNEY_SSH_TARGET"), config.Target)
	s := &sshDriver{config: config, builds: d.builds, connections: map[Guest]*connection{}}
	s.reach = s.login
	return s
}

func (s *sshDriver) readiness(context.Context) (Readiness, error) {
	return Readiness{Guest: s.config.Target}, nil
}

func (s *sshDriver) check(context.Context) error {
	if _, err := exec.LookPath("ssh"); err != nil {
		return errors.New("ssh is not on PATH: install OpenSSH's client")
	}
	return nil
}

// login gives the one connection to a guest, and opens it again if it was dropped.
func (s *sshDriver) login(ctx context.Context, guest Guest) (*login, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.connections[guest]; c != nil && c.alive() {
		return &c.login, nil
	} else if c != nil {
		c.close()
		delete(s.connections, guest)
	}
	if err := notAnOption("a machine's name", guest.ID); err != nil {
		return nil, err
	}
	// The first value of an option wins: nothing can make ssh prompt, and the user's can shorten the waits.
	options := []string{"-o", "BatchMode=yes", "-o", "RemoteCommand=none", "-o", "ControlPersist=no"}
	if guest.User != "" {
		options = append(options, "-l", guest.User)
	}
	options = slices.Concat(options, s.config.Options, []string{"-o", "ConnectTimeout=20", "-o", "ServerAliveInterval=10"})
	c, err := dial(ctx, guest.ID, options)
	if err != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, result.Unavailable(fmt.Errorf("cannot reach %s: %w\njourney never prompts: see that `ssh %s true` works with no question, with your key loaded and the host's key known",
			guest.ID, err, strings.Join(append(slices.Clone(s.config.Options), guest.ID), " ")))
	}
	c.dir = guest.Dir
	if err := c.prepare(ctx, s.builds); err != nil {
		c.close()
		return nil, fmt.Errorf("%s: %w", guest.ID, err)
	}
	s.connections[guest] = c
	return &c.login, nil
}

func (s *sshDriver) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.connections {
		c.close()
	}
	clear(s.connections)
}

func (s *sshDriver) Platform(ctx context.Context, image string) (string, error) {
	guest, err := s.Create(ctx, Spec{Image: image})
	if err != nil {
		return "", err
	}
	in, err := s.login(ctx, guest)
	if err != nil {
		return "", err
	}
	return strings.Join(slices.Concat([]string{SSH, guest.ID, in.binary.platform}, s.config.Options), " "), nil
}

func (s *sshDriver) Create(_ context.Context, spec Spec) (Guest, error) {
	switch {
	case spec.Image != "" || len(spec.Mounts)+len(spec.Command) > 0:
		return Guest{}, errors.New(`a lab over ssh is a folder there, and takes no image, mounts or command: use driver = "docker"`)
	case s.config.Target == "":
		return Guest{}, result.Unavailable(errors.New("no machine is named: set target under [drivers.ssh] in journey.toml, or JOURNEY_SSH_TARGET"))
	}
	return Guest{Driver: SSH, ID: s.config.Target, Dir: s.config.Dir, Foreign: true}, nil
}

func (s *sshDriver) Attach(_ context.Context, target, user string) (Guest, error) {
	if at := strings.LastIndex(target, "@"); user != "" {
		target = target[at+1:]
	}
	return Guest{Driver: SSH, ID: target, User: user, Dir: s.config.Dir, Foreign: true}, nil
}

func (s *sshDriver) Status(ctx context.Context, guest Guest) (Status, error) {
	_, err := s.login(ctx, guest)
	return Status{State: Running, Host: "localhost"}, err
}

func (*sshDriver) Stop(context.Context, Guest) error       { return nil }
func (*sshDriver) Start(context.Context, Guest) error      { return nil }
func (*sshDriver) Keep(context.Context, Guest, Term) error { return nil }
func (*sshDriver) Remove(context.Context, Guest) error     { return nil }
