package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/kinds/desktop"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/variables"
)

// Health is how one thing that journeys need stands.
type Health string

// The healths. Only Broken keeps every journey from running.
const (
	Ready   Health = "ok"
	Untried Health = "untried" // it is installed, and was not asked
	Absent  Health = "missing"
	Broken  Health = "broken"
)

// Finding is one line of what doctor says.
type Finding struct {
	Area   string `json:"area"` // tools, drivers, desktops or project
	Name   string `json:"name"`
	Status Health `json:"status"`
	Detail string `json:"detail,omitempty"`
	Fix    string `json:"fix,omitempty"`
}

// ExamineMachine says what this machine can run with those drivers. It reaches no other machine.
func ExamineMachine(ctx context.Context, config drivers.Config) []Finding {
	all := []Finding{
		examineTool(ctx, "git", "--version", "--changed-since, sync and repositories in checkpoints need it"),
		examineTmux(ctx),
		examineLocal(ctx),
	}
	set := drivers.Open(config, "", func(string) {})
	for _, name := range drivers.Names()[1:] {
		all = append(all, examineDriver(ctx, set, name))
	}
	for _, kind := range desktop.Kinds() {
		f := Finding{Area: "desktops", Name: string(kind), Status: Ready}
		if err := kind.Check(os.Environ()); err != nil {
			f.fail(Absent, err)
		}
		all = append(all, f)
	}
	return all
}

// fail takes an error apart, since ours say what is wrong and then, after a colon, what to do.
func (f *Finding) fail(status Health, err error) {
	f.Status = status
	f.Detail, f.Fix, _ = strings.Cut(err.Error(), ": ")
}

func examineTool(ctx context.Context, name, flag, use string) Finding {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	out, err := exec.CommandContext(ctx, name, flag).Output()
	if err == nil {
		return Finding{Area: "tools", Name: name, Status: Ready, Detail: strings.TrimSpace(string(out))}
	}
	detail := "it is not on PATH"
	if !errors.Is(err, exec.ErrNotFound) {
		detail = fmt.Sprintf("%s %s gave %v", name, flag, err)
	}
	return Finding{"tools", name, Absent, detail + "; " + use, fmt.Sprintf("apt-get install %s, or brew install %[1]s", name)}
}

func examineTmux(ctx context.Context) Finding {
	f := examineTool(ctx, "tmux", "-V", "terminal steps and capture-refresh need it")
	var major, minor int
	if n, _ := fmt.Sscanf(f.Detail, "tmux %d.%d", &major, &minor); n == 2 && major*100+minor < 303 {
		f.Status, f.Detail, f.Fix = Absent, f.Detail+" is too old", "install tmux 3.3 or later"
	}
	return f
}

// examineLocal runs a command in a real box, for a project of its own that it then removes.
func examineLocal(ctx context.Context) Finding {
	f := Finding{Area: "drivers", Name: drivers.Local, Status: Ready, Detail: "a command ran in a box"}
	if err := tryLocalBox(ctx); err != nil {
		f.Status, f.Detail, f.Fix = Broken, err.Error(), "set JOURNEY_BOXES to a short path that you can write to"
	}
	return f
}

func tryLocalBox(ctx context.Context) (err error) {
	root, err := os.MkdirTemp("", "journey-doctor-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	s, err := Open(&catalogue.Catalogue{Root: root, Dir: root, Names: variables.Builtin(), Expressions: expression.NewCache()}, Options{})
	if err != nil {
		return err
	}
	done, err := s.Exec(ctx, Command{Argv: []string{"/bin/sh", "-c", ": >file"}, Timeout: probeTimeout, Stdout: io.Discard, Stderr: io.Discard})
	if err == nil && !done.OK {
		err = errors.New(strings.TrimSpace("sh failed in a box: " + done.Stderr))
	}
	return errors.Join(err, s.Close())
}

func examineDriver(ctx context.Context, set *drivers.Set, name string) Finding {
	ctx, cancel := context.WithTimeoutCause(ctx, 30*time.Second, errors.New("no answer in 30s"))
	defer cancel()
	f := Finding{Area: "drivers", Name: name, Status: Ready}
	r, err := set.Check(ctx, name)
	if err != nil {
		f.fail(Absent, err)
		return f
	}
	f.Detail, f.Fix = r.Detail, r.Fix
	if !r.Tried {
		f.Status = Untried
	}
	return f
}
