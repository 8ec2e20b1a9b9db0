package row

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/engine/internal/pool"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/transfer"
	"github.com/journey/journey/internal/report"
)

// closeTimeout bounds the closing of one box, which an interrupt does not stop.
const closeTimeout = 10 * time.Minute

// CloseOptions say what becomes of a box. By default a new box is removed, and one that was up stays.
type CloseOptions struct {
	// Keep, if set, keeps the box. Close fills the record in and stores it.
	Keep *pool.Record
	// Recycle lets the worker reuse the box's files for the next fork of the same checkpoint.
	Recycle bool

	// keepOnLeak replaces Keep if a process is still running.
	keepOnLeak *pool.Record
	// keepOnFailure replaces Keep if closing finds a failure.
	keepOnFailure *pool.Record
	// beforeRemoval is called once the processes have ended, while the files are still there.
	beforeRemoval func(context.Context) error
}

// CloseResult is what Close found.
type CloseResult struct {
	// Leaks are the processes that were still running.
	Leaks []report.Leak
	// Failures are those that CheckBackground has not returned, such as a service that crashed as it was stopped.
	Failures []string
	// Kept is true if the box was kept.
	Kept bool
}

// Close removes the execution's labs, ends the processes in its box, collects
// the evidence, and removes or keeps the box. It finishes even if ctx has ended.
func (e *Execution) Close(ctx context.Context, o CloseOptions) (CloseResult, error) {
	labLeaks, labErr := e.closeLabs(context.WithoutCancel(ctx))
	if len(labLeaks) > 0 && o.keepOnLeak != nil {
		o.Keep = o.keepOnLeak
	}
	closed, err := e.closeBox(ctx, e.box, o)
	closed.Leaks = append(labLeaks, closed.Leaks...)
	closed.Failures = e.background.failures
	return closed, errors.Join(labErr, err)
}

// closeBox closes one box, and releases its lease.
func (e *Execution) closeBox(ctx context.Context, b *openBox, o CloseOptions) (CloseResult, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()

	e.finishComparisons(ctx, b)
	var loginErr error
	if len(b.logins) > 0 && !b.Lost() {
		loginErr = e.maskLogins(ctx, b)
	}

	// When we have no more use for the files, the worker may release the box in the same call.
	var releaseAtOnce *box.ReleaseOptions
	if o.Keep == nil && o.beforeRemoval == nil && b.coverDir == "" {
		releaseAtOnce = &box.ReleaseOptions{Recycle: o.Recycle}
	}
	found, released, err := b.lease.Worker.Finish(ctx, releaseAtOnce)

	e.addLateWarnings(b, found.Warnings)

	var closed CloseResult
	for _, leak := range found.Leaks {
		closed.Leaks = append(closed.Leaks, report.Leak{PID: leak.PID, Command: e.mask(leak.Command)})
	}
	if len(closed.Leaks) > 0 {
		o.Recycle = false
		if o.keepOnLeak != nil {
			o.Keep = o.keepOnLeak
		}
	}
	e.background.failures = append(e.background.failures, found.Faults...)
	if failures := e.background.failures; len(failures) > 0 {
		o.Recycle = false
		o.Keep = cmp.Or(o.keepOnFailure, o.Keep)
		if o.beforeRemoval != nil { // what a crash left is not a state to save
			err = errors.Join(err, errors.New(failures[0]))
		}
	}
	if len(found.Stuck) > 0 {
		err = errors.Join(err, errors.New("these processes would not die: "+strings.Join(found.Stuck, "; ")))
	}
	if !released && !b.Lost() {
		err = errors.Join(err, e.collectEvidence(ctx, b, found.Evidence))
		if b.coverDir != "" {
			err = errors.Join(err, e.deps.Cover.Collect(ctx, b.lease.Worker, b.coverDir))
		}
		if o.beforeRemoval != nil && err == nil {
			err = o.beforeRemoval(ctx)
		}
		var releaseErr error
		closed.Kept, releaseErr = e.removeOrKeep(ctx, b, o)
		err = errors.Join(err, releaseErr)
	}

	retention := pool.Discard
	if b.existing != nil {
		retention = pool.RetentionOf(b.existing)
	} else if closed.Kept {
		retention = pool.RetentionOf(o.Keep)
	}
	if err != nil {
		b.lease.MarkBroken()
	}
	return closed, errors.Join(err, loginErr, b.lease.Release(ctx, retention))
}

// removeOrKeep tells the worker what to do with the files of a box whose processes have ended.
func (e *Execution) removeOrKeep(ctx context.Context, b *openBox, o CloseOptions) (kept bool, err error) {
	fate := box.ReleaseOptions{Recycle: o.Recycle}
	if o.Keep == nil || b.existing != nil {
		return false, b.lease.Worker.Release(ctx, fate)
	}
	if len(b.copied) > 0 {
		// The copies go, and later commands must still mask what a program kept of them.
		_, err = transfer.Logins(ctx, b.lease.Worker, b.copied)
	}
	if err == nil {
		err = e.storeRecord(b, o.Keep)
	}
	if err != nil {
		return false, errors.Join(err, b.lease.Worker.Release(ctx, fate))
	}
	fate.Keep = &box.Marker{ID: o.Keep.ID}
	if o.Keep.Run != "" {
		fate.Keep.Run = e.deps.RunDir
	}
	// The secrets that an uncached checkpoint was given must not outlast the run.
	if b.origin != nil && slices.ContainsFunc(e.cat.Chain(b.origin.Name), IsUncached) {
		fate.Secrets = e.deps.Project.Secrets.Values()
	}
	if err := b.lease.Worker.Release(ctx, fate); err != nil {
		return false, errors.Join(err, e.deps.Pool.Records.Forget(o.Keep))
	}
	return true, nil
}

// storeRecord fills in and stores what is needed to open a box again. It leaves out values that hold a secret.
func (e *Execution) storeRecord(b *openBox, r *pool.Record) error {
	if err := b.lease.Describe(r); err != nil {
		return err
	}
	dirs := b.Paths()
	r.ID = dirs.ID
	r.Root = dirs.Tree
	r.Project = strings.Replace(dirs.Project, dirs.Root, dirs.Tree, 1)
	r.Stage = dirs.Stage
	r.HostStage = e.deps.Pool.Product.Stage
	r.Product = b.spec.Product
	r.Created = time.Now().UTC()
	if b.origin != nil {
		r.Checkpoint, r.Source = b.origin.Name, b.origin.Source
	}
	holdsSecret := func(text string) bool { return e.mask(text) != text }
	r.Env = maps.Clone(b.env)
	maps.DeleteFunc(r.Env, func(_, value string) bool { return holdsSecret(value) })
	r.Vars = e.vars.Persistent()
	maps.DeleteFunc(r.Vars, func(_ string, value any) bool { return holdsSecret(fmt.Sprint(value)) })
	return e.deps.Pool.Records.Store(r)
}

// recordIfKept returns a new record if the run keeps the box of a row that did or did not fail, and else nil.
func (d Deps) recordIfKept(ctx context.Context, row string, failed bool) *pool.Record {
	wanted := d.Keep == "always" || d.Keep == "failed" && failed
	if !wanted || d.RunName == "" || ctx.Err() != nil {
		return nil
	}
	return &pool.Record{Run: d.RunName, Row: d.Project.Secrets.Mask(row)}
}
