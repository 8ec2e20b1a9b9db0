package row

import (
	"context"
	"errors"
	"slices"
)

// background gathers what goes wrong unseen by any step, such as a service that dies. A lab adds
// to it before it stops or goes, so that its failures do not go with it.
type background struct {
	failures, notices []string
	err               error
	checked           bool     // CheckBackground has run
	reported          []string // the failures and notices that it has returned
}

// CheckBackground returns what went wrong in the background of the box and its labs, also those that are gone.
// A later call returns only what is new.
func (e *Execution) CheckBackground(ctx context.Context) (failures, notices []string, err error) {
	for _, b := range e.openBoxes() {
		e.checkBox(ctx, b)
	}
	found := e.background
	e.background = background{checked: true, reported: slices.Concat(found.reported, found.failures, found.notices)}
	return found.failures, found.notices, found.err
}

// checkBox adds one box's findings, except those that were reported.
func (e *Execution) checkBox(ctx context.Context, b *openBox) {
	found := &e.background
	failures, notices, err := b.Check(ctx)
	isReported := func(text string) bool { return slices.Contains(found.reported, text) }
	found.failures = append(found.failures, slices.DeleteFunc(failures, isReported)...)
	found.notices = append(found.notices, slices.DeleteFunc(notices, isReported)...)
	err = errors.Join(err, e.collectBackgroundWarnings(ctx, b))
	// Cleanup may remove a lab's guest. Closing a box reports a worker that should still be there.
	if !found.checked {
		found.err = errors.Join(found.err, err)
	}
}
