package drivers

import (
	"context"
	"slices"

	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/host/worker"
)

// This file spares a new box a `docker exec`: its first worker speaks over the container's own
// standard streams, through the call that starts it. The container stops when that worker ends.
// Once started again it is like any other, and gets its workers by `docker exec`. See hold.

// needsPlainStart matches an option about a container's streams, or about what happens when it stops.
var needsPlainStart = lazy.Regexp(`^(--(log-|tty|interactive|attach|restart|rm|tmpfs)|-[a-zA-Z]*[tia])|type=tmpfs`)

// attachedArgs are the arguments of `docker create` for such a container. The engine must not log
// its output, which holds secrets.
var attachedArgs = []string{"--interactive", "--log-driver", "none"}

// canStartAttached reports whether a new container's streams are free for a worker.
// A lab's are its command's log, and only Docker's own are known to carry any bytes unchanged.
func (d *docker) canStartAttached(spec Spec, img image) bool {
	return spec.Lab == "" && spec.Command == nil && !img.fromPodman() &&
		!d.hasOwnVolume() && !slices.ContainsFunc(d.config.Options, needsPlainStart().MatchString)
}

// startAttached starts a container, and holds its worker ready for takeAttached.
func (d *docker) startAttached(ctx context.Context, guest Guest, binary *build) error {
	client, err := binary.connect(ctx, []string{string(d.tool), "start", "--attach", "--interactive", guest.ID})
	if err == nil {
		d.attached.Set(guest.ID, client)
	}
	return err
}

// takeAttached returns the worker that a container started with. It returns nil if there is none, or if it was taken.
func (d *docker) takeAttached(guest Guest) *worker.Client {
	client, _ := d.attached.Lookup(guest.ID)
	if client != nil {
		d.attached.Set(guest.ID, nil)
	}
	return client
}

// startedAttached reports whether this process started the container with startAttached.
func (d *docker) startedAttached(guest Guest) bool {
	_, found := d.attached.Lookup(guest.ID)
	return found
}
