package row

import (
	"context"

	"github.com/journey/journey/internal/host/transfer"
)

// CopyIn makes a sensitive copy into the execution's box, from a path in the box with the name source,
// or on the host if that is empty. With stays, the files are still there when the box is opened again.
func (e *Execution) CopyIn(ctx context.Context, source, from, to string, stays bool) error {
	job := transfer.Copy{
		From: transfer.Place{Path: from},
		To:   transfer.Place{Worker: e.Worker(), Path: to},
		// What a copy replaces in a box that a row kept would be lost, since the copy is then taken out.
		Replace:        stays || e.box.existing == nil,
		OnSecret:       func(value string) { e.vars.AddSecret("copy", value) },
		RestoreOnClose: true,
		Stays:          stays,
	}
	if source != "" {
		b, err := e.visit(ctx, source)
		if err != nil {
			return err
		}
		job.From.Worker = b.lease.Worker
	}
	err := job.Run(ctx)
	if err == nil && stays {
		e.deps.Events.Notice(to + " stays in the box: later commands and their reports do not mask it, and a snapshot holds it")
	}
	return err
}
