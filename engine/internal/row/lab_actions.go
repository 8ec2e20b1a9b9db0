package row

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/steps"
)

// labActions implements steps.Labs: what lab and copy steps may do with an execution's labs.
// Up and Attach are in lab_up.go.
type labActions struct{ *Execution }

func (a labActions) Holds(w *worker.Client) bool {
	return slices.ContainsFunc(a.labs.all, func(l *lab) bool {
		return l.box != nil && l.box.lease.Worker == w && !l.attached && !l.box.lease.SharesGuest()
	})
}

func (a labActions) Spare(w *worker.Client) error {
	for _, b := range a.labs.visited {
		if b.lease.Worker == w {
			return result.OwnError{Err: fmt.Errorf("%s is a person's box, which a journey only ever reads from: bring files to a lab of this row", b.name)}
		}
	}
	return nil
}

// ownLab returns a lab that is up and that the execution made, since it may change no other.
func (a labActions) ownLab(name, action string) (*lab, error) {
	l := a.labs.find(name)
	switch {
	case l == nil:
		return nil, a.noSuchLab(name)
	case l.attached:
		return nil, fmt.Errorf("lab %s is attached, so it is not ours to %s", name, action)
	case l.box == nil:
		return nil, fmt.Errorf("lab %s is not up", name)
	}
	return l, nil
}

func (a labActions) isPersonsBox(name string) bool {
	_, err := a.deps.Pool.Records.Find(name)
	return err == nil
}

func (a labActions) noSuchLab(name string) error {
	if a.isPersonsBox(name) {
		return fmt.Errorf("%s is no lab of this row but a person's box, which stays as it is until `journey down`", name)
	}
	return fmt.Errorf("this row has brought up no lab named %q%s", name, a.labs.suggest(name))
}

func (a labActions) Status(ctx context.Context, name string) (steps.LabState, error) {
	l := a.labs.find(name)
	if l == nil {
		return steps.LabState{}, a.noSuchLab(name)
	}
	b := l.box
	if b == nil {
		return steps.LabState{State: drivers.Absent}, nil
	}
	state := steps.LabState{Driver: b.lease.Driver, Project: b.Paths().Project, Home: b.Paths().Home}
	if b.lease.SharesGuest() {
		state.ID, state.Host, state.State = b.spec.ID, "localhost", drivers.Running
		if l.stopped {
			state.State = drivers.Stopped
		}
		return state, nil
	}
	status, err := b.lease.GuestStatus(ctx)
	state.ID = b.lease.GuestID()
	state.State = status.State
	state.Host = cmp.Or(status.Host, name)
	state.Address = status.Address
	if len(status.Published) > 0 {
		state.Published = &status.Published
	}
	return state, err
}

// Down ignores a lab that was never started, since cleanup runs whatever failed before it.
// If the name looks like a typo of another lab, it fails.
func (a labActions) Down(ctx context.Context, name string) (steps.LabState, error) {
	absent := steps.LabState{State: drivers.Absent}
	if l := a.labs.find(name); l != nil {
		// The product is meant to remove an attached guest, which then cannot be asked.
		if l.box != nil && !l.stopped {
			earlier := a.background.err
			a.checkBox(ctx, l.box)
			if l.attached {
				a.background.err = earlier
			}
		}
		if b := l.box; b != nil {
			if !l.stopped || b.lease.SharesGuest() {
				a.noteCalls(ctx, b)
			}
			a.labs.removed = append(a.labs.removed, b)
		}
		_, err := a.removeLab(ctx, l)
		return absent, err
	}
	// After a step has failed or was skipped, node2 may be missing beside node1 with no typo.
	allPassed := !slices.ContainsFunc(a.finished, func(run *StepRun) bool { return run.Status != Passed })
	if a.isPersonsBox(name) || allPassed && a.labs.suggest(name) != "" {
		return absent, a.noSuchLab(name)
	}
	return absent, nil
}

// Stop ends a lab's processes. If the lab has a guest of its own, that stops too.
func (a labActions) Stop(ctx context.Context, name string) (steps.LabState, error) {
	l, err := a.ownLab(name, "stop")
	if err == nil && !l.stopped {
		err = a.stop(context.WithoutCancel(ctx), l)
	}
	if err != nil {
		return steps.LabState{}, err
	}
	return a.Status(ctx, name)
}

func (a labActions) stop(ctx context.Context, l *lab) error {
	b := l.box
	a.checkBox(ctx, b)
	a.finishComparisons(ctx, b)
	found, _, err := b.lease.Worker.Finish(ctx, nil)
	a.background.failures = append(a.background.failures, found.Faults...)
	a.addLateWarnings(b, found.Warnings)
	if err != nil {
		return err
	}
	l.stopped = true
	if b.lease.SharesGuest() {
		return nil
	}
	a.noteCalls(ctx, b)
	evidenceErr := a.collectEvidence(ctx, b, found.Evidence)
	releaseErr := b.lease.Worker.Release(ctx, box.ReleaseOptions{Keep: &box.Marker{ID: b.spec.ID}, Paused: true})
	return errors.Join(evidenceErr, releaseErr, b.lease.StopGuest(ctx))
}

func (a labActions) Start(ctx context.Context, name string) (steps.LabState, error) {
	l, err := a.ownLab(name, "start")
	if err == nil && l.stopped && !l.box.lease.SharesGuest() {
		err = restart(ctx, l.box)
	}
	if err != nil {
		return steps.LabState{}, err
	}
	l.stopped = false
	return a.waitUntilReady(ctx, l)
}

// restart starts a lab's guest, and opens its box there again with a new worker.
func restart(ctx context.Context, b *openBox) error {
	b.spec.Existing = b.Paths().Root
	if err := b.lease.StartGuest(ctx); err != nil {
		return err
	}
	client := b.lease.Worker
	if _, err := client.Open(ctx, b.spec); err != nil {
		return errors.Join(err, client.Close())
	}
	b.Box = workerBox{client}
	return client.Configure(ctx, b.env)
}

func (a labActions) waitUntilReady(ctx context.Context, l *lab) (steps.LabState, error) {
	if l.spec.Ready != nil {
		if err := l.spec.Ready(ctx, l.box.lease.Worker, a.secretValues()); err != nil {
			return steps.LabState{}, err
		}
	}
	return a.Status(ctx, l.name)
}
