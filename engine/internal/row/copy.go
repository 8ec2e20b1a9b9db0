package row

import (
	"context"
	"fmt"

	"github.com/journey/journey/internal/host/transfer"
)

// CopyIn makes a sensitive copy into the execution's box, from a path in the box with the name source,
// or on the host if that is empty. With stays, the files are still there when the box is opened again.
func (e *Execution) CopyIn(ctx context.Context, source, from, to string, stays bool) error {
	job := transfer.Copy{
		From: transfer.Place{Path: from},
		To:   transfer.Place{Worker: e.Worker(), Path: to},
		// What a copy replaces in a box that a row kept would be lost, since the copy is then taken out.
		Replace:  stays || e.box.existing == nil,
		OnSecret: func(value string) { e.addCopiedSecret("copy", value, stays) },
		OnLinkOut: func(name, target string) {
			e.deps.Events.Notice(fmt.Sprintf("%s in %s is copied as a symlink to %s, which is left behind: give that a --copy of its own", name, from, target))
		},
		RestoreOnClose: true,
		Stays:          stays,
	}
	if source != "" {
		b, err := e.visit(ctx, source, true)
		if err != nil {
			return err
		}
		job.From.Worker = b.lease.Worker
	}
	err := job.Run(ctx)
	if err == nil && stays {
		e.deps.Events.Notice(to + " stays in the box: later commands mask it, except ssh, and a snapshot leaves it out")
	}
	return err
}

// addCopiedSecret masks a value of a sensitive copy. A program may pass it on to a file that
// outlives the copy, so it is looked for when a box closes that was up already or is kept.
func (e *Execution) addCopiedSecret(name, value string, stays bool) {
	e.vars.AddSecret(name, value)
	if stays || e.box.existing != nil {
		e.box.logins = append(e.box.logins, value)
	} else {
		e.box.copied = append(e.box.copied, value)
	}
}

// MaskNewLogins masks what the logins in the execution's box hold now, since a program may have renewed them.
// Close does that too.
func (e *Execution) MaskNewLogins(ctx context.Context) error {
	if len(e.box.logins) == 0 {
		return nil
	}
	return e.maskLogins(ctx, e.box)
}

// maskLogins makes secrets of the logins that stay in a box.
func (e *Execution) maskLogins(ctx context.Context, b *openBox) error {
	values, err := transfer.Logins(ctx, b.lease.Worker, b.logins)
	if err != nil {
		return err
	}
	b.logins = values
	for _, value := range values {
		e.vars.AddSecret("copy", value)
	}
	return nil
}
