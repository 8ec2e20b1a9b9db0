package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/steps"
)

// labSet is the boxes that a trial has beside its own.
type labSet struct {
	all     []*lab // in the order of their making
	visited []*openBox
	network drivers.Guest
	via     drivers.Driver // the network's
	stuck   error          // why a lab whose up had failed could not be removed
}

// lab is a box that a trial has brought up or attached.
type lab struct {
	name     string
	box      *openBox // nil once it is down
	spec     steps.LabSpec
	attached bool
	stopped  bool
}

// labs is the steps.Labs of a trial.
type labs struct{ *trial }

func (t *trial) rowLabs() steps.Labs { return labs{t} }

func (s *labSet) find(name string) *lab {
	if at := slices.IndexFunc(s.all, func(l *lab) bool { return l.name == name }); at >= 0 {
		return s.all[at]
	}
	return nil
}

func (s *labSet) hint(name string) string {
	var names []string
	for _, l := range s.all {
		names = append(names, l.name)
	}
	return suggest.Hint(name, names)
}

// namedBox gives a lab of the trial, or a box that a person brought up under that name.
func (t *trial) namedBox(ctx context.Context, name string) (*openBox, error) {
	switch l := t.labs.find(name); {
	case l == nil:
	case l.box == nil:
		return nil, fmt.Errorf("lab %s is not up", name)
	case l.stopped:
		return nil, fmt.Errorf("lab %s is stopped: start it first", name)
	default:
		return l.box, nil
	}
	if at := slices.IndexFunc(t.labs.visited, func(b *openBox) bool { return b.name == name }); at >= 0 {
		return t.labs.visited[at], nil
	}
	record, err := t.s.FindBox(name)
	if err != nil {
		return nil, fmt.Errorf("there is no lab or box named %q%s: bring one up with a lab step, or with `journey up --name %s`", name, t.labs.hint(name), name)
	}
	g, err := t.s.visit(ctx, record)
	if err != nil {
		return nil, err
	}
	g.beside, g.synced = t.box, true // it is a person's, so nothing is synced to it
	b, err := t.open(ctx, g, name, opening{up: record})
	if err == nil {
		t.labs.visited = append(t.labs.visited, b)
	}
	return b, err
}

// otherBoxes lists those that are open.
func (t *trial) otherBoxes() []*openBox {
	boxes := slices.Clone(t.labs.visited)
	for _, l := range t.labs.all {
		if l.box != nil && !l.stopped {
			boxes = append(boxes, l.box)
		}
	}
	return boxes
}

// closeLabs removes the labs, and lets go of the named boxes.
func (t *trial) closeLabs(ctx context.Context) (leaks []report.Leak, err error) {
	err = t.labs.stuck
	for _, l := range slices.Backward(t.labs.all) {
		found, failure := t.takeDown(ctx, l)
		leaks, err = append(leaks, found...), errors.Join(err, failure)
	}
	for _, b := range t.labs.visited {
		out, failure := t.close(ctx, b, closing{})
		leaks, err = append(leaks, out.leaks...), errors.Join(err, failure)
	}
	if t.labs.via != nil {
		err = errors.Join(err, t.s.guests.removed(t.labs.via.Remove(ctx, t.labs.network)))
	}
	t.labs = labSet{}
	return leaks, err
}

func (t *trial) takeDown(ctx context.Context, l *lab) (leaks []report.Leak, err error) {
	b := l.box
	if l.box = nil; b == nil {
		return nil, nil
	}
	if l.stopped && b.machine == nil {
		err = t.s.vacate(ctx, b.guest, boxGone)
	} else {
		var out closed
		out, err = t.close(ctx, b, closing{})
		leaks = out.leaks
	}
	// The product is meant to remove an attached guest, and our worker goes with it.
	if err == nil || l.attached && errors.Is(err, worker.ErrLost) {
		return leaks, nil
	}
	return leaks, fmt.Errorf("removing lab %s: %w", l.name, err)
}

func (t labs) Holds(w *worker.Client) bool {
	return slices.ContainsFunc(t.labs.all, func(l *lab) bool { return l.box != nil && l.box.worker == w })
}

func (t labs) Spare(w *worker.Client) error {
	if at := slices.IndexFunc(t.labs.visited, func(b *openBox) bool { return b.worker == w }); at >= 0 {
		return fmt.Errorf("%s is a person's box, which a journey only ever reads from: bring files to a lab of this row", t.labs.visited[at].name)
	}
	return nil
}

// own gives a lab that the trial has made, which is all that it may change.
func (t labs) own(name, action string) (*lab, error) {
	switch l := t.labs.find(name); {
	case l == nil:
		return nil, t.unknown(name)
	case l.attached:
		return nil, fmt.Errorf("lab %s is attached, so it is not ours to %s", name, action)
	case l.box == nil:
		return nil, fmt.Errorf("lab %s is not up", name)
	default:
		return l, nil
	}
}

func (t labs) unknown(name string) error {
	if _, err := t.s.FindBox(name); err == nil {
		return fmt.Errorf("%s is no lab of this row but a person's box, which stays as it is until `journey down`", name)
	}
	return fmt.Errorf("this row has brought up no lab named %q%s", name, t.labs.hint(name))
}

func (t labs) Status(ctx context.Context, name string) (steps.LabState, error) {
	l := t.labs.find(name)
	if l == nil {
		return steps.LabState{}, t.unknown(name)
	}
	if l.box == nil {
		return steps.LabState{State: drivers.Absent}, nil
	}
	b := l.box
	state := steps.LabState{ID: b.spec.ID, State: drivers.Running, Driver: b.driver, Host: "localhost", Project: b.worker.Box.Project, Home: b.worker.Box.Home}
	if b.machine != nil {
		if l.stopped {
			state.State = drivers.Stopped
		}
		return state, nil
	}
	status, err := b.via.Status(ctx, b.at)
	state.ID, state.State, state.Host, state.Address = b.at.ID, status.State, cmp.Or(status.Host, name), status.Address
	return state, err
}

// Down is no error for a lab that never came up, since cleanup runs whatever failed before it.
func (t labs) Down(ctx context.Context, name string) (steps.LabState, error) {
	state := steps.LabState{State: drivers.Absent}
	l := t.labs.find(name)
	if l == nil {
		// Where a step did not run to its end, node2 beside node1 is no slip of the pen.
		whole := !slices.ContainsFunc(t.done, func(run *stepRun) bool { return run.status != passed })
		if _, err := t.s.FindBox(name); err == nil || whole && t.labs.hint(name) != "" {
			return state, t.unknown(name)
		}
		return state, nil
	}
	_, err := t.takeDown(ctx, l)
	return state, err
}

// Stop ends a lab's processes. Where the lab has a guest of its own, that stops too.
func (t labs) Stop(ctx context.Context, name string) (steps.LabState, error) {
	l, err := t.own(name, "stop")
	if err == nil && !l.stopped {
		err = t.stop(context.WithoutCancel(ctx), l)
	}
	if err != nil {
		return steps.LabState{}, err
	}
	return t.Status(ctx, name)
}

func (t labs) stop(ctx context.Context, l *lab) error {
	b := l.box
	found, _, err := b.worker.Finish(ctx, nil)
	if err != nil {
		return err
	}
	if l.stopped = true; b.machine != nil {
		return nil
	}
	err = errors.Join(t.collectEvidence(ctx, b, found.Evidence),
		b.worker.Release(ctx, box.ReleaseOptions{Keep: &box.Marker{ID: b.spec.ID}, Paused: true}), b.worker.Close())
	return errors.Join(err, b.via.Stop(ctx, b.at))
}

func (t labs) Start(ctx context.Context, name string) (steps.LabState, error) {
	l, err := t.own(name, "start")
	if err == nil && l.stopped && l.box.machine == nil {
		err = t.restart(ctx, l.box)
	}
	if err != nil {
		return steps.LabState{}, err
	}
	l.stopped = false
	return t.await(ctx, l)
}

// restart starts a lab's guest, and opens its box there again.
func (t labs) restart(ctx context.Context, b *openBox) error {
	b.spec.Existing = b.worker.Box.Root
	if err := b.via.Start(ctx, b.at); err != nil {
		return err
	}
	if err := b.connect(ctx); err != nil {
		return err
	}
	if _, err := b.worker.Open(ctx, b.spec); err != nil {
		b.worker.Box.Root = b.spec.Existing // for the next attempt
		return errors.Join(err, b.worker.Close())
	}
	return b.worker.Configure(ctx, b.env)
}

// await waits until a lab is ready.
func (t labs) await(ctx context.Context, l *lab) (steps.LabState, error) {
	if l.spec.Ready != nil {
		var secrets map[string]string
		if t.vars.secrets {
			secrets = t.s.secrets.Values()
		}
		if err := l.spec.Ready(ctx, l.box.worker, secrets); err != nil {
			return steps.LabState{}, err
		}
	}
	return t.Status(ctx, l.name)
}
