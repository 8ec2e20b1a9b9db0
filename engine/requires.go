package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/steps"
)

const probeTimeout = time.Minute

// prober finds out what holds, in an empty box on the session's driver that it opens when first needed.
type prober struct {
	s       *Session
	t       *trial
	failure error
	lacks   map[string]string
}

// skipUnmet marks the rows whose requirements, or those of their checkpoints, do not hold.
func (s *Session) skipUnmet(ctx context.Context, rows []*Row) error {
	p := &prober{s: s, lacks: map[string]string{}}
	defer p.close(ctx)
	for _, row := range rows {
		if row.skip != "" {
			continue
		}
		names, err := s.requirements(row)
		if err != nil {
			return err
		}
		var missing []string
		for _, name := range names {
			if why := p.lacking(ctx, name); why != "" && !p.onOwnPath(ctx, row, name) && !slices.Contains(missing, why) {
				missing = append(missing, why)
			}
		}
		if len(missing) > 0 {
			row.skip, row.outcome = "it requires "+strings.Join(missing, "; "), report.OutcomeSkipped
		}
	}
	return nil
}

func (s *Session) requirements(row *Row) ([]string, error) {
	written := slices.Clone(row.journey.Requires)
	for _, cp := range s.cat.Chain(row.base) {
		written = append(written, cp.Requires...)
	}
	return s.listOf(row, "requires", written)
}

// listOf replaces the placeholders of one of a row's lists that is read before it has a box.
func (s *Session) listOf(row *Row, key string, written []string) ([]string, error) {
	if len(written) == 0 {
		return nil, nil
	}
	stage := ""
	if s.product != nil {
		stage = s.product.Stage
	}
	list, err := s.hostScope(row, stage).Argv(written)
	if unset, ok := errors.AsType[*variables.UnsetError](err); ok && !strings.HasPrefix(unset.Name, "env.") {
		err = fmt.Errorf("it is read before the row has a box, where {%s} has no value", unset.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", row.journey.Path, key, err)
	}
	return slices.DeleteFunc(list, func(name string) bool { return name == "" }), nil
}

// lacking says why a requirement does not hold. Where the driver cannot tell it says
// nothing, and the row then meets the driver's fault as an ERROR, not a quiet SKIP.
func (p *prober) lacking(ctx context.Context, name string) string {
	why, known := p.lacks[name]
	if !known {
		why = p.probe(ctx, name)
		p.lacks[name] = why
	}
	return why
}

// onOwnPath looks for a program in the folders that a journey's own [env] puts on PATH.
func (p *prober) onOwnPath(ctx context.Context, row *Row, name string) bool {
	if p.t == nil || p.failure != nil || p.s.cat.Project.Capabilities[name] != nil {
		return false
	}
	vars, _ := p.s.rowScope(row.journey, row.params) // Plan has refused a --var of the wrong type
	scope := view{scope: vars, ctx: ctx, names: row.journey.Names, box: p.t.box}.placeholders()
	path, _ := scope.Text(row.journey.Env["PATH"]) // one that needs its checkpoint finds nothing yet
	return slices.ContainsFunc(filepath.SplitList(path), func(folder string) bool {
		found, _ := p.t.box.worker.LookPath(ctx, filepath.Join(folder, name))
		return found != ""
	})
}

func (p *prober) probe(ctx context.Context, name string) string {
	command, isCapability := p.s.cat.Project.Capabilities[name]
	if name == "tier1" && !isCapability {
		if p.s.tier1 {
			return ""
		}
		return "tier1: give --tier 1, or use the ssh driver"
	}
	if p.t == nil {
		p.t = p.s.newTrial("requires", p.s.newScope(), p.s.cat.Names)
		p.t.vars.secrets = true
		p.failure = p.t.start(ctx, opening{})
	}
	if p.failure != nil {
		return ""
	}
	b, program := p.t.box, name
	switch system := b.worker.Hello.OS; {
	case isCapability:
		res, err := p.run(ctx, command)
		if err != nil {
			return fmt.Sprintf("%s, whose probe could not run: %v", name, err)
		} else if res.Returncode != 0 {
			return fmt.Sprintf("%s, and `%s` gave returncode %d", name, shellLine(command), res.Returncode)
		}
		return ""
	case name == system || name == "macos" && system == "darwin":
		return ""
	case slices.Contains([]string{"linux", "darwin", "macos", "windows", runtime.GOOS}, name):
		return name + ", and this is " + system
	case name == "cli" && len(b.product) == 0:
		return "cli, and journey.toml names no product"
	case name == "cli":
		program = b.product[0]
	}
	if path, err := b.worker.LookPath(ctx, program); err == nil && path == "" {
		return program + ", which is not on the box's PATH"
	}
	return ""
}

func (p *prober) run(ctx context.Context, command []string) (*result.Result, error) {
	argv, err := p.t.top.view(ctx, p.t.box).placeholders().Argv(command)
	if err != nil {
		return nil, err
	}
	return steps.Command(ctx, p.t.box.worker, argv, steps.Request{Timeout: probeTimeout})
}

func (p *prober) close(ctx context.Context) {
	if p.t == nil || p.failure != nil {
		return
	}
	if _, err := p.t.finish(ctx, closing{recycle: true}); err != nil {
		p.s.observer.Notice("after looking at what rows require: " + err.Error())
	}
}
