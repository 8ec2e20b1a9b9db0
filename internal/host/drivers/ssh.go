package drivers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/worker"
)

// sshDriver puts boxes on a machine that is there already, so it has nothing to make, stop or remove.
type sshDriver struct {
	shellLauncher
	config SSHConfig
	builds *builds
	logins *logins

	mu    sync.Mutex // guards only the map
	slots map[Guest]*connectionSlot
}

// connectionSlot holds the one connection to a guest.
type connectionSlot struct {
	lock lazy.Mutex  // held while connecting
	conn *connection // nil if there is none
}

func newSSH(d deps) Driver {
	config := d.config.ssh()
	config.Target = cmp.Or(os.Getenv("JOURNEY_SSH_TARGET"), config.Target)
	s := &sshDriver{config: config, builds: d.builds, logins: newLogins(), slots: map[Guest]*connectionSlot{}}
	s.shellOf = s.shell
	return s
}

func (s *sshDriver) readiness(context.Context) (Readiness, error) {
	if s.config.Target == "" {
		return Readiness{
			Detail: "ssh is installed; no machine is named",
			Fix:    "set target under [drivers.ssh], or JOURNEY_SSH_TARGET",
		}, nil
	}
	return untried(SSH, s.config.Target), nil
}

func (s *sshDriver) check(context.Context) error {
	if _, err := exec.LookPath("ssh"); err != nil {
		return errors.New("ssh is not on PATH: install OpenSSH's client")
	}
	return nil
}

// shell returns the shell of a guest. It connects on first use, and again if the connection was dropped.
func (s *sshDriver) shell(ctx context.Context, guest Guest) (*guestShell, error) {
	slot := s.slot(guest)
	if err := slot.lock.Lock(ctx); err != nil {
		return nil, err
	}
	defer slot.lock.Unlock()
	if slot.conn == nil || !slot.conn.alive() {
		slot.disconnect()
		conn, err := s.connect(ctx, guest)
		if err != nil {
			return nil, err
		}
		slot.conn = conn
	}
	return &slot.conn.guestShell, nil
}

// Worker waits for its turn, since a session past the server's MaxSessions is a login of its own.
func (s *sshDriver) Worker(ctx context.Context, guest Guest) (client *worker.Client, err error) {
	shell, err := s.shell(ctx, guest)
	if err != nil {
		return nil, err
	}
	err = s.logins.try(ctx, func() (err error) {
		client, err = shell.binary.connect(ctx, shell.journeyArgv(false, WorkerMode))
		return err
	})
	return client, err
}

func (s *sshDriver) slot(guest Guest) *connectionSlot {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.slots[guest] == nil {
		s.slots[guest] = new(connectionSlot)
	}
	return s.slots[guest]
}

// disconnect closes the connection, if there is one. The caller holds the slot's lock.
func (s *connectionSlot) disconnect() {
	if s.conn != nil {
		s.conn.close()
		s.conn = nil
	}
}

// connect logs in to a guest, and uploads the worker if the guest lacks it.
func (s *sshDriver) connect(ctx context.Context, guest Guest) (*connection, error) {
	if err := rejectFlagLike("a machine's name", guest.ID); err != nil {
		return nil, err
	}
	// ssh takes the first value of an option. So the user's options
	// cannot make it prompt, but they can change the timeouts.
	options := []string{"-o", "BatchMode=yes", "-o", "RemoteCommand=none", "-o", "ControlPersist=no"}
	if guest.User != "" {
		options = append(options, "-l", guest.User)
	}
	options = slices.Concat(options, s.config.Options, []string{"-o", "ConnectTimeout=20", "-o", "ServerAliveInterval=10"})
	var c *connection
	err := s.logins.try(ctx, func() (err error) {
		c, err = dial(ctx, guest.ID, options)
		return err
	})
	if err != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, result.Unavailable(fmt.Errorf("cannot reach %s: %w\njourney never prompts: see that `ssh %s true` works with no question, with your key loaded and the host's key known",
			guest.ID, err, strings.Join(append(slices.Clone(s.config.Options), guest.ID), " ")))
	}
	c.dir = guest.Dir
	if err := c.installWorker(ctx, s.builds); err != nil {
		c.close()
		return nil, fmt.Errorf("%s: %w", guest.ID, err)
	}
	return c, nil
}

// close ends every connection. It waits for one that is being made, which ends with its own caller's context.
func (s *sshDriver) close() {
	s.mu.Lock()
	slots := maps.Clone(s.slots)
	s.mu.Unlock()
	for _, slot := range slots {
		_ = slot.lock.Lock(context.Background()) // it fails only when its context ends
		slot.disconnect()
		slot.lock.Unlock()
	}
}

func (s *sshDriver) Platform(ctx context.Context, image string) (string, error) {
	guest, err := s.Create(ctx, Spec{Image: image})
	if err != nil {
		return "", err
	}
	shell, err := s.shell(ctx, guest)
	if err != nil {
		return "", err
	}
	return strings.Join(slices.Concat([]string{SSH, guest.ID, shell.binary.platform}, s.config.Options), " "), nil
}

func (s *sshDriver) Create(_ context.Context, spec Spec) (Guest, error) {
	switch {
	case spec.Image != "" || len(spec.Mounts) > 0 || len(spec.Command) > 0:
		return Guest{}, errors.New(`a lab over ssh is a folder there, and takes no image, mounts or command: use driver = "docker"`)
	case s.config.Target == "":
		return Guest{}, result.Unavailable(errors.New("no machine is named: set target under [drivers.ssh] in journey.toml, or JOURNEY_SSH_TARGET"))
	}
	return Guest{Driver: SSH, ID: s.config.Target, Dir: s.config.Dir, Foreign: true}, nil
}

func (s *sshDriver) Attach(_ context.Context, target, user string) (Guest, error) {
	if user != "" {
		// The given user replaces one in the target.
		target = target[strings.LastIndex(target, "@")+1:]
	}
	return Guest{Driver: SSH, ID: target, User: user, Dir: s.config.Dir, Foreign: true}, nil
}

func (s *sshDriver) Status(ctx context.Context, guest Guest) (Status, error) {
	_, err := s.shell(ctx, guest)
	return Status{State: Running, Host: "localhost"}, err
}

func (*sshDriver) Stop(context.Context, Guest) error       { return nil }
func (*sshDriver) Start(context.Context, Guest) error      { return nil }
func (*sshDriver) Keep(context.Context, Guest, Term) error { return nil }
func (*sshDriver) Remove(context.Context, Guest) error     { return nil }
