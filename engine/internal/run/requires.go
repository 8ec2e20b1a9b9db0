package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/engine/internal/scope"
	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

// ProbeTimeout bounds a command that only asks what a machine has.
const ProbeTimeout = time.Minute

// Requirements returns the `requires` keys of a row's journey and checkpoints, with their placeholders replaced.
func (s *Session) Requirements(r *plan.Row) ([]string, error) {
	written := slices.Clone(r.Journey.Requires)
	for _, cp := range s.Catalogue.Chain(r.CheckpointName) {
		written = append(written, cp.Requires...)
	}
	return s.expandList(r, "requires", written)
}

// expandList replaces the placeholders in a key of a journey that is read before the row has a box.
func (s *Session) expandList(r *plan.Row, key string, written []string) ([]string, error) {
	if len(written) == 0 {
		return nil, nil
	}
	vars, _ := s.Project.ForRow(r.Journey, r.Params) // planning has reported a --var of the wrong type
	resolver := scope.Resolver{Scope: vars, Names: r.Journey.Names}
	if s.Pool.Product != nil {
		resolver.Stage = s.Pool.Product.Stage
	}
	list, err := resolver.Placeholders().Argv(written)
	if unset, ok := errors.AsType[*variables.UnsetError](err); ok && !strings.HasPrefix(unset.Name, "env.") {
		err = fmt.Errorf("it is read before the row has a box, where {%s} has no value", unset.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", r.Journey.Path, key, err)
	}
	return slices.DeleteFunc(list, func(name string) bool { return name == "" }), nil
}

// Prober finds out which requirements hold, in an empty box on the session's driver.
type Prober struct {
	session *Session
	tier1   bool
	answers map[string]string

	opened  bool
	exec    *row.Execution // nil if no box was needed, or if it could not be opened
	openErr error
}

// NewProber returns a prober that opens its box when it first needs one. The caller must close it.
func (s *Session) NewProber(tier1 bool) *Prober {
	return &Prober{session: s, tier1: tier1, answers: map[string]string{}}
}

// Close removes the prober's box.
func (p *Prober) Close(ctx context.Context) {
	if p.exec == nil {
		return
	}
	if _, err := p.exec.Close(ctx, row.CloseOptions{Recycle: true}); err != nil {
		p.session.Events.Notice("after looking at what rows require: " + err.Error())
	}
}

// Err returns the error that kept the prober's box from opening, if any. A run leaves it to its rows to report.
func (p *Prober) Err() error { return p.openErr }

// missing returns a description of each of a row's requirements that does not hold.
func (p *Prober) missing(ctx context.Context, r *plan.Row) ([]string, error) {
	names, err := p.session.Requirements(r)
	if err != nil {
		return nil, err
	}
	var missing []string
	for _, name := range names {
		why := p.WhyMissing(ctx, name)
		if why != "" && !p.isOnJourneysPath(ctx, r, name) && !slices.Contains(missing, why) {
			missing = append(missing, why)
		}
	}
	return missing, nil
}

// WhyMissing returns why a requirement does not hold, or "" if it does. It also returns "" if
// the driver does not work, so that the row meets that as an ERROR and does not quietly skip.
func (p *Prober) WhyMissing(ctx context.Context, name string) string {
	why, known := p.answers[name]
	if !known {
		why = p.probe(ctx, name)
		p.answers[name] = why
	}
	return why
}

func (p *Prober) probe(ctx context.Context, name string) string {
	command, isCapability := p.session.Catalogue.Project.Capabilities[name]
	if name == "tier1" && !isCapability {
		if p.tier1 {
			return ""
		}
		return "tier1: give --tier 1, or use the ssh driver"
	}
	if !p.openBox(ctx) {
		return ""
	}
	system := p.exec.Worker().Hello.OS
	program := name
	switch {
	case isCapability:
		return p.probeCapability(ctx, name, command)
	case name == system || name == "macos" && system == "darwin":
		return ""
	case slices.Contains([]string{"linux", "darwin", "macos", "windows", runtime.GOOS}, name):
		return name + ", and this is " + system
	case name == "cli" && len(p.exec.Product()) == 0:
		return "cli, and journey.toml names no product"
	case name == "cli":
		program = p.exec.Product()[0]
	}
	if path, err := p.exec.Worker().LookPath(ctx, program); err == nil && path == "" {
		return program + ", which is not on the box's PATH"
	}
	return ""
}

// openBox opens the box the first time, and reports whether there is one.
func (p *Prober) openBox(ctx context.Context) bool {
	if !p.opened {
		p.opened = true
		vars := p.session.Project.Base()
		vars.SeesSecrets = true
		p.exec, p.openErr = row.Open(ctx, p.session.Deps(), row.OpenOptions{Label: "requires", Scope: vars})
	}
	return p.exec != nil
}

func (p *Prober) probeCapability(ctx context.Context, name string, command []string) string {
	argv, err := p.exec.Resolver(ctx).Placeholders().Argv(command)
	if err != nil {
		return fmt.Sprintf("%s, whose probe could not run: %v", name, err)
	}
	res, err := steps.Command(ctx, p.exec.Worker(), argv, steps.Request{Timeout: ProbeTimeout})
	if err != nil {
		return fmt.Sprintf("%s, whose probe could not run: %v", name, err)
	}
	if res.Returncode != 0 {
		return fmt.Sprintf("%s, and `%s` gave returncode %d", name, shellword.Join(command...), res.Returncode)
	}
	return ""
}

// isOnJourneysPath reports whether a program is in a folder that the journey's own [env] puts on PATH.
func (p *Prober) isOnJourneysPath(ctx context.Context, r *plan.Row, program string) bool {
	if p.exec == nil || p.session.Catalogue.Project.Capabilities[program] != nil {
		return false
	}
	vars, _ := p.session.Project.ForRow(r.Journey, r.Params) // planning has reported a --var of the wrong type
	placeholders := p.exec.ResolverFor(ctx, vars, r.Journey.Names).Placeholders()
	path, _ := placeholders.Text(r.Journey.Env["PATH"]) // a PATH that needs its checkpoint finds nothing yet
	return slices.ContainsFunc(filepath.SplitList(path), func(folder string) bool {
		found, _ := p.exec.Worker().LookPath(ctx, filepath.Join(folder, program))
		return found != ""
	})
}
