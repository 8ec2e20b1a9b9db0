package drivers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/host/box"
)

const (
	limactl tool = "limactl"
	// keptFile is the file in a kept machine's folder that holds its Term.
	keptFile = "journey-kept"
	// limaBootTime is how long limactl waits for a machine. A first boot installs packages, and may need it all.
	limaBootTime = 10 * time.Minute
)

// lima drives limactl. Lima has no labels, so ours is stored as the machine's message.
// That is set when the machine is created, and `limactl list` prints it.
type lima struct {
	shellLauncher
	config   LimaConfig
	builds   *builds
	label    func() label
	repoRoot string
	shells   lazy.Map[string, *guestShell] // by shellKey

	platforms   lazy.Map[string, string] // by image
	notice      func(string)
	toldOfPlain sync.Once
}

// machine is one line of `limactl list --json`.
type machine struct{ Name, Status, Dir, Message string }

func newLima(d deps) Driver {
	l := &lima{config: d.config.Lima, builds: d.builds, label: d.label, notice: d.notice, repoRoot: d.builds.repoRoot}
	l.shellOf = l.shell
	return l
}

func (*lima) readiness(context.Context) (Readiness, error) { return untried(Lima, ""), nil }

func (l *lima) check(context.Context) error {
	if _, err := exec.LookPath(string(limactl)); err != nil {
		return errors.New("limactl is not on PATH: install Lima (https://lima-vm.io)")
	}
	return nil
}

func shellKey(guest Guest) string { return guest.ID + " " + guest.User }

// shell returns the shell of a machine. On first use it uploads the worker.
func (l *lima) shell(ctx context.Context, guest Guest) (*guestShell, error) {
	argv := func(script string, _ bool) []string {
		argv := []string{string(limactl), "shell", "--workdir", "/", guest.ID}
		if guest.User != "" {
			argv = append(argv, "sudo", "-n", "-H", "-u", guest.User)
		}
		return append(argv, "sh", "-c", script)
	}
	return l.shells.Get(ctx, shellKey(guest), func() (*guestShell, error) {
		// Boxes go below the home folder: the temporary one may not survive a stop, and a lab's files must.
		shell := &guestShell{dir: ".cache/journey", argv: argv}
		return shell, shell.installWorker(ctx, l.builds)
	})
}

func (l *lima) Create(ctx context.Context, spec Spec) (Guest, error) {
	if len(spec.Command) > 0 {
		return Guest{}, errors.New("a Lima lab takes no command: start its services in the template, or with a service step")
	}
	if spec.Lab == "" && spec.Image == "" && l.config.Instance != "" {
		return l.Attach(ctx, l.config.Instance, "")
	}
	settings, err := l.settings(spec)
	if err != nil {
		return Guest{}, err
	}
	guest := Guest{Driver: Lima, ID: "journey-" + box.NewID()}
	args := []string{"create", "--tty=false", "--name", guest.ID, "--set", settings}
	args = append(args, l.config.Options...)
	args = append(args, l.template(spec.Image))
	_, err = limactl.run(ctx, args...)
	if err == nil {
		err = l.Start(ctx, guest)
	}
	if err != nil {
		return Guest{}, errors.Join(err, l.Remove(ctx, guest))
	}
	return guest, nil
}

func (l *lima) machines(ctx context.Context) (all []machine, _ error) {
	text, err := limactl.run(ctx, "list", "--json")
	lines := json.NewDecoder(strings.NewReader(text))
	for err == nil && lines.More() {
		var one machine
		err = lines.Decode(&one)
		all = append(all, one)
	}
	return all, err
}

// find returns the machine of that name, or the zero machine if there is none.
func (l *lima) find(ctx context.Context, name string) (machine, error) {
	all, err := l.machines(ctx)
	if at := slices.IndexFunc(all, func(m machine) bool { return m.Name == name }); at >= 0 {
		return all[at], err
	}
	return machine{}, err
}

func (l *lima) Attach(ctx context.Context, target, user string) (Guest, error) {
	found, err := l.find(ctx, target)
	if err == nil && found.Status != "Running" {
		err = fmt.Errorf("no Lima machine %q is running: see `limactl list`", target)
	}
	guest := Guest{Driver: Lima, ID: target, User: user, Foreign: true}
	l.shells.Delete(shellKey(guest)) // the name may now be that of a new machine, which has no worker
	return guest, err
}

func (l *lima) Status(ctx context.Context, guest Guest) (Status, error) {
	found, err := l.find(ctx, guest.ID)
	status := Status{State: Stopped, Host: "lima-" + guest.ID + ".internal"}
	owner, ours := parseLabel(found.Message)
	if ours && owner.process.PID != os.Getpid() {
		status.InUse = !l.label().outlives(owner)
	}
	if found.Name == "" {
		status.State = Absent
	} else if found.Status == "Running" {
		status.State = Running
	}
	return status, err
}

func (l *lima) Stop(ctx context.Context, guest Guest) error {
	status, err := l.Status(ctx, guest)
	if err == nil && status.State == Running && !guest.Foreign {
		_, err = limactl.run(ctx, "stop", guest.ID)
	}
	return err
}

func (l *lima) Start(ctx context.Context, guest Guest) (err error) {
	if !guest.Foreign {
		_, err = limactl.run(ctx, "start", "--tty=false", guest.ID)
	}
	return err
}

func (l *lima) Keep(ctx context.Context, guest Guest, term Term) error {
	found, err := l.find(ctx, guest.ID)
	if err != nil || guest.Foreign {
		return err
	}
	if found.Dir == "" {
		return fmt.Errorf("the Lima machine %s is gone", guest.ID)
	}
	return os.WriteFile(filepath.Join(found.Dir, keptFile), []byte(term), 0o600)
}

func (l *lima) Remove(ctx context.Context, guest Guest) error {
	if guest.Foreign {
		return nil
	}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	found, err := l.find(ctx, guest.ID)
	if _, ours := parseLabel(found.Message); ours {
		_, err = limactl.run(ctx, "delete", "--force", guest.ID)
	} else if found.Name != "" {
		err = errors.New("it lacks our label")
	}
	if err != nil {
		return fmt.Errorf("the Lima machine %s %w: %w; remove it with `limactl delete --force %[1]s`", guest.ID, ErrNotRemoved, err)
	}
	return nil
}

func (l *lima) list(ctx context.Context) (ours []labelledGuest, _ error) {
	all, err := l.machines(ctx)
	for _, one := range all {
		if owner, labelled := parseLabel(one.Message); labelled {
			term, _ := os.ReadFile(filepath.Join(one.Dir, keptFile)) // most have none
			ours = append(ours, labelledGuest{Guest: Guest{Driver: Lima, ID: one.Name}, label: owner, term: Term(term)})
		}
	}
	return ours, err
}
