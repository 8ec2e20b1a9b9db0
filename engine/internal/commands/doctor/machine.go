package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/kinds/desktop"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

// driverTimeout bounds the check of one driver.
const driverTimeout = 30 * time.Second

// ExamineMachine returns what this machine can run with drivers so configured. It reaches no other machine.
func ExamineMachine(ctx context.Context, config drivers.Config) []Finding {
	all := []Finding{
		examineTool(ctx, "git", "--version", "--changed-since, sync and repositories in checkpoints need it"),
		examineTmux(ctx),
	}
	all = append(all, examineLocal(ctx)...)
	set := drivers.Open(config, "", func(string) {})
	for _, name := range drivers.Names()[1:] { // the first is the local driver
		all = append(all, examineDriver(ctx, set, name))
	}
	for _, kind := range desktop.Kinds() {
		f := Finding{Area: "desktops", Name: string(kind), Status: Ready}
		if err := kind.Check(os.Environ()); err != nil {
			f.setError(Absent, err)
		}
		all = append(all, f)
	}
	return all
}

func examineTool(ctx context.Context, name, versionFlag, neededBy string) Finding {
	ctx, cancel := context.WithTimeout(ctx, run.ProbeTimeout)
	defer cancel()
	out, err := exec.CommandContext(ctx, name, versionFlag).Output()
	if err == nil {
		return Finding{Area: "tools", Name: name, Status: Ready, Detail: strings.TrimSpace(string(out))}
	}
	problem := "it is not on PATH"
	if !errors.Is(err, exec.ErrNotFound) {
		problem = fmt.Sprintf("%s %s gave %v", name, versionFlag, err)
	}
	return Finding{
		Area:   "tools",
		Name:   name,
		Status: Absent,
		Detail: problem + "; " + neededBy,
		Fix:    fmt.Sprintf("apt-get install %s, or brew install %[1]s", name),
	}
}

func examineTmux(ctx context.Context) Finding {
	f := examineTool(ctx, "tmux", "-V", "tmux and pty_runner steps need it")
	var major, minor int
	_, err := fmt.Sscanf(f.Detail, "tmux %d.%d", &major, &minor)
	if err == nil && (major < 3 || major == 3 && minor < 3) {
		f.Status = Absent
		f.Detail += " is too old"
		f.Fix = "install tmux 3.3 or later"
	}
	return f
}

// examineLocal returns whether local boxes work and, if they do, whether they can be traced.
func examineLocal(ctx context.Context) []Finding {
	tracing := Finding{Area: "tools", Name: "tracing", Status: Ready, Detail: "checkpoints are rebuilt when what their builds read has changed"}
	local := Finding{Area: "drivers", Name: drivers.Local, Status: Ready, Detail: "a command ran in a box"}
	whyUntraced, err := tryLocalBox(ctx)
	if err != nil {
		local.Status = Broken
		local.Detail = err.Error()
		local.Fix = "set JOURNEY_BOXES to a short path that you can write to"
		return []Finding{local}
	}
	if whyUntraced != "" {
		tracing.Status = Absent
		tracing.Detail = whyUntraced + "; checkpoints follow the declared rule, and ran needs a stub"
		tracing.Fix = "list what scripts read under inputs, or use Linux with ptrace allowed"
	}
	return []Finding{tracing, local}
}

// tryLocalBox runs a command in a real box, for a temporary project that it then removes.
func tryLocalBox(ctx context.Context) (whyUntraced string, err error) {
	root, err := os.MkdirTemp("", "journey-doctor-")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	cat := &catalogue.Catalogue{Root: root, Dir: root, Names: variables.Builtin(), Expressions: expression.NewCache()}
	s, err := run.Open(cat, run.Options{})
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	e, err := s.Fork(ctx, run.Origin{})
	if err != nil {
		return "", err
	}
	res, err := steps.Command(ctx, e.Worker(), []string{"/bin/sh", "-c", ": >file"}, steps.Request{Timeout: run.ProbeTimeout})
	if err == nil && res.Returncode != 0 {
		err = errors.New(strings.TrimSpace("sh failed in a box: " + string(res.Stderr.Data)))
	}
	_, closeErr := e.Close(ctx, row.CloseOptions{})
	return s.WhyBuildsAreUntraced(ctx), errors.Join(err, closeErr)
}

func examineDriver(ctx context.Context, set *drivers.Set, name string) Finding {
	ctx, cancel := context.WithTimeoutCause(ctx, driverTimeout, fmt.Errorf("no answer in %s", driverTimeout))
	defer cancel()
	f := Finding{Area: "drivers", Name: name, Status: Ready}
	readiness, err := set.Check(ctx, name)
	if err != nil {
		f.setError(Absent, err)
		return f
	}
	f.Detail, f.Fix = readiness.Detail, readiness.Fix
	if !readiness.Tried {
		f.Status = Untried
	}
	return f
}
