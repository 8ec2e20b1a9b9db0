package row

import (
	"cmp"
	"context"
	"fmt"

	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/steps"
)

// attachment says how to reach a guest that is someone else's.
type attachment struct{ driver, target, user string }

func (a labActions) Attach(ctx context.Context, name, driver, target, user string) (steps.LabState, error) {
	l, err := a.newLab(name)
	if err != nil {
		return steps.LabState{}, err
	}
	l.attached = true
	l.attachment = attachment{drivers.Canonical(cmp.Or(driver, defaultImageDriver)), target, user}
	if err := a.attach(ctx, l); err != nil {
		return steps.LabState{}, err
	}
	return a.Status(ctx, name)
}

// attach starts a worker in a lab's guest, and opens a box in the user's home.
func (e *Execution) attach(ctx context.Context, l *lab) error {
	lease, err := e.deps.Pool.Attach(ctx, l.attachment.driver, l.attachment.target, l.attachment.user)
	if err != nil {
		return err
	}
	l.box, err = e.openBox(ctx, lease, boxOptions{name: l.name, env: e.box.journeyEnv, guestHome: cmp.Or(lease.Worker.Hello.Home, "/")})
	return err
}

// reattach reaches a guest again if its worker is gone, as it is once the product has restarted or replaced the guest.
func (e *Execution) reattach(ctx context.Context, l *lab) error {
	if l.box != nil {
		if err := l.box.lease.Worker.Ping(ctx); !l.box.Lost() {
			return err
		}
		if _, err := e.removeLab(ctx, l); err != nil {
			return err
		}
		l.lost = true
	}
	if !l.lost {
		return nil
	}
	if err := e.attach(ctx, l); err != nil {
		return fmt.Errorf("lab %s has gone away, and cannot be reached again: %w", l.name, err)
	}
	l.lost = false
	_, err := l.box.lease.Worker.Sweep(ctx) // the lost worker's box
	return err
}
