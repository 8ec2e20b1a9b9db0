package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/internal/report"
)

// buildError is a checkpoint whose steps did not pass, with what each of its rows should show.
type buildError struct {
	error
	steps []*report.Step
	kept  *Box
}

func (e *buildError) Unwrap() error { return e.error }

func isUncached(cp *catalogue.Checkpoint) bool { return cp.Cache != nil && !*cp.Cache }

// checkpoint gives a checkpoint as it is on a driver: from the cache, or built now.
func (s *Session) checkpoint(ctx context.Context, driver, name string) (*checkpoints.Built, error) {
	platform, err := s.platform(ctx, driver)
	if err != nil {
		return nil, err
	}
	return s.cache.Get(ctx, name, platform,
		func(ctx context.Context, cp *catalogue.Checkpoint, parent *checkpoints.Built, b *checkpoints.Build) error {
			return s.build(ctx, func(ctx context.Context) (*guest, error) { return s.acquire(ctx, driver) }, cp, parent, b)
		})
}

// build makes one checkpoint in a box of the guest that acquire gives.
func (s *Session) build(ctx context.Context, acquire func(context.Context) (*guest, error), cp *catalogue.Checkpoint, parent *checkpoints.Built, b *checkpoints.Build) (err error) {
	defer s.observer.building(cp.Name)(&err)
	vars := s.newScope()
	vars.secrets = isUncached(cp)
	if vars.secrets {
		if err := s.missingSecret(&catalogue.Journey{Steps: slices.Concat(cp.Steps, cp.Audit)}); err != nil {
			return fmt.Errorf("checkpoint %s: %w", cp.Name, err)
		}
	}
	// The project's [env] and [vars] may name the nonce, which must be unset here and not stay as text.
	t := s.newTrial(cp.Name, vars, cp.Names.With("nonce"))
	g, err := acquire(ctx)
	if err != nil {
		return err
	}
	if t.box, err = t.open(ctx, g, "", opening{from: parent, unstaged: cp.UsesCLI != nil && !*cp.UsesCLI}); err != nil {
		return fmt.Errorf("checkpoint %s: %w", cp.Name, err)
	}
	broken, err := t.reachState(ctx, cp, b)
	var c closing
	switch {
	case broken == nil && err == nil:
		c.last = func(ctx context.Context) error { return b.Save(ctx, t.box.worker, vars.state()) }
	case broken != nil && !vars.secrets:
		c.record = s.keeping(ctx, "checkpoint "+cp.Name, true)
	}
	out, closeErr := t.finish(ctx, c)
	if broken == nil {
		return errors.Join(err, closeErr)
	}
	failure := &buildError{steps: t.publishSteps(t.done)}
	failure.error = errors.Join(withStatus(broken.status, fmt.Errorf("checkpoint %s: %s", cp.Name, t.reason(broken))), closeErr)
	if out.kept {
		failure.kept = c.record
	}
	return failure
}

// reachState restores the capture or runs the synthetic steps, and then audits what is there.
func (t *trial) reachState(ctx context.Context, cp *catalogue.Checkpoint, b *checkpoints.Build) (broken *stepRun, err error) {
	restored, err := b.Restore(ctx, t.box.worker)
	if err != nil {
		return nil, err
	}
	if !restored {
		broken = t.runList(ctx, phaseCheckpoint, cp.Steps)
	}
	if broken == nil {
		broken = t.runList(ctx, phaseAudit, cp.Audit)
	}
	if broken != nil {
		return broken, nil
	}
	if faults, _, err := t.checkBoxes(ctx); err != nil {
		return nil, err
	} else if len(faults) > 0 {
		return nil, fmt.Errorf("checkpoint %s: %s", cp.Name, faults[0])
	}
	return nil, nil
}
