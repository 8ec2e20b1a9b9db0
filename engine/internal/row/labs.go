package row

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/steps"
)

// labSet is the boxes that an execution has beside its own.
type labSet struct {
	all     []*lab     // in the order that they were made
	visited []*openBox // boxes that a person brought up, and that steps named
	removed []*openBox // the boxes of labs that a step took down
	network *pool.Network
	// removeErr says why a lab that failed to come up could not be removed.
	removeErr error
}

// lab is a box that a lab step brought up or attached.
type lab struct {
	name     string
	box      *openBox // nil while it is down
	spec     steps.LabSpec
	attached bool // its guest is someone else's
	stopped  bool

	attachment attachment
	lost       bool // it is attached, and down only because its worker went away
}

func (s *labSet) find(name string) *lab {
	for _, l := range s.all {
		if l.name == name {
			return l
		}
	}
	return nil
}

// suggest returns a "did you mean" for a name that is close to a lab's, or "".
func (s *labSet) suggest(name string) string {
	var names []string
	for _, l := range s.all {
		names = append(names, l.name)
	}
	return suggest.Hint(name, names)
}

// namedBox returns a lab of the execution, or else a box that a person brought up under that name.
// onlyFiles is true if no step is to run there.
func (e *Execution) namedBox(ctx context.Context, name string, onlyFiles bool) (*openBox, error) {
	l := e.labs.find(name)
	if l != nil && l.attached {
		if err := e.reattach(ctx, l); err != nil {
			return nil, err
		}
	}
	switch {
	case l == nil:
		return e.visit(ctx, name, onlyFiles)
	case l.box == nil:
		return nil, fmt.Errorf("lab %s is not up", name)
	case l.stopped:
		return nil, fmt.Errorf("lab %s is stopped: start it first", name)
	}
	return l.box, nil
}

// visit opens a person's box. It brings this run's product there, unless only its files are wanted.
func (e *Execution) visit(ctx context.Context, name string, onlyFiles bool) (*openBox, error) {
	if i := slices.IndexFunc(e.labs.visited, func(b *openBox) bool { return b.name == name }); i >= 0 {
		b := e.labs.visited[i]
		if onlyFiles || !b.onlyFiles {
			return b, nil
		}
		// It is open with the product that it had, so it must be opened again.
		e.labs.visited = slices.Delete(e.labs.visited, i, i+1)
		if _, err := e.closeBox(ctx, b, CloseOptions{}); err != nil {
			return nil, err
		}
	}
	record, err := e.deps.Pool.Records.Find(name)
	if err != nil {
		return nil, fmt.Errorf("there is no lab or box named %q%s: bring one up with a lab step, or with `journey up --name %s`", name, e.labs.suggest(name), name)
	}
	reach := e.deps.Pool.ReopenBeside
	if onlyFiles {
		reach = e.deps.Pool.VisitBeside
	}
	lease, err := reach(ctx, record, e.box.lease)
	if err != nil {
		return nil, err
	}
	b, err := e.openBox(ctx, lease, boxOptions{name: name, existing: record, onlyFiles: onlyFiles})
	if err != nil {
		return nil, err
	}
	e.labs.visited = append(e.labs.visited, b)
	return b, nil
}

// openBoxes returns the execution's own box, and then every other one that steps can run in.
func (e *Execution) openBoxes() []*openBox {
	boxes := append([]*openBox{e.box}, e.labs.visited...)
	for _, l := range e.labs.all {
		if l.box != nil && !l.stopped {
			boxes = append(boxes, l.box)
		}
	}
	return boxes
}

// closeLabs removes the labs, and lets go of the visited boxes.
func (e *Execution) closeLabs(ctx context.Context) ([]report.Leak, error) {
	var leaks []report.Leak
	errs := []error{e.labs.removeErr}
	for _, l := range slices.Backward(e.labs.all) {
		found, err := e.removeLab(ctx, l)
		leaks = append(leaks, found...)
		errs = append(errs, err)
	}
	for _, b := range e.labs.visited {
		closed, err := e.closeBox(ctx, b, CloseOptions{})
		leaks = append(leaks, closed.Leaks...)
		errs = append(errs, err)
	}
	if e.labs.network != nil {
		errs = append(errs, e.labs.network.Remove(ctx))
	}
	e.labs = labSet{}
	return leaks, errors.Join(errs...)
}

func (e *Execution) removeLab(ctx context.Context, l *lab) ([]report.Leak, error) {
	b := l.box
	l.lost = false
	if b == nil {
		return nil, nil
	}
	l.box = nil
	var closed CloseResult
	var err error
	if l.stopped && !b.lease.SharesGuest() { // its worker stopped with the guest
		err = b.lease.Release(ctx, pool.Discard)
	} else {
		closed, err = e.closeBox(ctx, b, CloseOptions{})
	}
	// The product is meant to remove an attached guest, and our worker goes with it.
	if err == nil || l.attached && errors.Is(err, worker.ErrLost) {
		return closed.Leaks, nil
	}
	return closed.Leaks, fmt.Errorf("removing lab %s: %w", l.name, err)
}
