package row

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/report"
)

// BuildError reports a checkpoint whose steps failed, with what each row that needs it should show.
type BuildError struct {
	Steps []*report.Step
	Kept  *pool.Record // the box that it was built in, if that was kept

	err error
}

func (e *BuildError) Error() string { return e.err.Error() }
func (e *BuildError) Unwrap() error { return e.err }

// IsUncached reports whether a checkpoint has cache = false.
func IsUncached(cp *catalogue.Checkpoint) bool { return cp.Cache != nil && !*cp.Cache }

// CheckCheckpoint returns an error, with a suggestion, if the catalogue has no checkpoint of that name.
func CheckCheckpoint(cat *catalogue.Catalogue, name string) error {
	if cat.Checkpoints[name] != nil {
		return nil
	}
	return fmt.Errorf("there is no checkpoint %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(cat.Checkpoints))))
}

// Checkpoint returns a checkpoint for the boxes of a site, from the cache or built now.
func Checkpoint(ctx context.Context, deps Deps, site pool.Site, name string) (*checkpoints.Built, error) {
	if err := CheckCheckpoint(deps.Project.Catalogue, name); err != nil {
		return nil, err
	}
	site.Network = ""
	platform, err := deps.Pool.Platform(ctx, site)
	if err != nil {
		return nil, err
	}
	built, err := deps.Cache.Get(ctx, name, platform, func(ctx context.Context, cp *catalogue.Checkpoint, parent *checkpoints.Built, b *checkpoints.Build) error {
		done := deps.Events.Building(cp.Name)
		err := buildCheckpoint(ctx, deps, site, cp, parent, b)
		done(err)
		return err
	})
	if err != nil {
		return nil, err
	}
	notice := deps.Cache.Notice
	if deps.inRow {
		notice = func(string) {}
	}
	if err := announce(deps.Project.Catalogue, built.Warnings(), notice); err != nil {
		return nil, err
	}
	return built, nil
}

// withCheckpoint gets a checkpoint and calls fork with it. If a snapshot turns out to be
// damaged, the cache has dropped it, so one more try builds it again.
func withCheckpoint(ctx context.Context, deps Deps, site pool.Site, name string, fork func(*checkpoints.Built) error) error {
	try := func() error {
		built, err := Checkpoint(ctx, deps, site, name)
		if err != nil {
			return err
		}
		return fork(built)
	}
	if err := try(); !errors.Is(err, checkpoints.ErrDamaged) {
		return err
	}
	return try()
}

// buildCheckpoint runs one checkpoint's steps in a fork of its parent, and saves the box as a snapshot.
func buildCheckpoint(ctx context.Context, deps Deps, site pool.Site, cp *catalogue.Checkpoint, parent *checkpoints.Built, b *checkpoints.Build) error {
	e, err := openForBuild(ctx, deps, site, cp, parent)
	if err != nil {
		return err
	}
	failed, err := e.reachState(ctx, cp, b)
	if b.Disturbed(ctx, e.Worker()) {
		if _, err := e.Close(ctx, CloseOptions{}); err != nil {
			return err
		}
		return buildCheckpoint(ctx, deps, site, cp, parent, b)
	}
	var closing CloseOptions
	switch {
	case failed == nil && err == nil:
		closing.beforeRemoval = func(ctx context.Context) error { return b.Save(ctx, e.Worker(), e.vars.Persistent()) }
	case failed != nil && !e.vars.SeesSecrets:
		closing.Keep = deps.recordIfKept(ctx, "checkpoint "+cp.Name, true)
	}
	closed, closeErr := e.Close(ctx, closing)
	if failed == nil {
		return errors.Join(err, closeErr)
	}
	stepErr := WithStatus(failed.Status, fmt.Errorf("checkpoint %s: %s", cp.Name, failed.reason()))
	failure := &BuildError{Steps: e.ReportSteps(), err: errors.Join(stepErr, closeErr)}
	if closed.Kept {
		failure.Kept = closing.Keep
	}
	return failure
}

func openForBuild(ctx context.Context, deps Deps, site pool.Site, cp *catalogue.Checkpoint, parent *checkpoints.Built) (*Execution, error) {
	vars := deps.Project.Base()
	vars.SeesSecrets = IsUncached(cp)
	vars.PassSecretsOn(cp.Name)
	if vars.SeesSecrets {
		if err := deps.Project.CheckSecrets(&catalogue.Journey{Steps: slices.Concat(cp.Steps, cp.Audit)}); err != nil {
			return nil, fmt.Errorf("checkpoint %s: %w", cp.Name, err)
		}
	}
	// The project's [env] and [vars] may use {nonce}, which must count as unset here and not stay as text.
	e := newExecution(deps, OpenOptions{Label: cp.Name, Scope: vars, Names: cp.Names.With("nonce")})
	site.Network = cp.Network // What it holds must not depend on which journey asked first.
	lease, err := deps.Pool.Acquire(ctx, site)
	if err != nil {
		return nil, err
	}
	e.box, err = e.openBox(ctx, lease, boxOptions{origin: parent, withoutProduct: cp.UsesCLI != nil && !*cp.UsesCLI})
	if err != nil {
		return nil, fmt.Errorf("checkpoint %s: %w", cp.Name, err)
	}
	return e, nil
}

// reachState restores the checkpoint's capture or else runs its steps, and then runs its audit.
// It returns the step that failed, or an error if something else went wrong.
func (e *Execution) reachState(ctx context.Context, cp *catalogue.Checkpoint, b *checkpoints.Build) (*StepRun, error) {
	if err := b.StartTrace(ctx, e.Worker()); err != nil {
		return nil, err
	}
	restored, err := b.Restore(ctx, e.Worker())
	if err != nil {
		return nil, err
	}
	if !restored {
		if failed := e.Run(ctx, PhaseCheckpoint, cp.Steps).Failed; failed != nil {
			return failed, nil
		}
	}
	if failed := e.Run(ctx, PhaseAudit, cp.Audit).Failed; failed != nil {
		return failed, nil
	}
	failures, _, err := e.CheckBackground(ctx)
	if err == nil && len(failures) > 0 {
		err = fmt.Errorf("checkpoint %s: %s", cp.Name, failures[0])
	}
	b.Warn(warning.Sorted(e.raisedWarnings(), e.forkWarnings))
	return nil, err
}
