package row

import (
	"context"
	"errors"
)

// background gathers what goes wrong unseen by any step, such as a service that dies. A lab adds
// to it before it stops or goes, so that its failures do not go with it.
type background struct {
	failures, notices []string
	err               error
	checked           bool // CheckBackground has run. What cleanup then ends has not died.
}

// CheckBackground returns what went wrong in the background of the box and its labs, also those that are gone.
func (e *Execution) CheckBackground(ctx context.Context) (failures, notices []string, err error) {
	for _, b := range e.openBoxes() {
		e.checkBox(ctx, b)
	}
	found := e.background
	e.background = background{checked: true}
	return found.failures, found.notices, found.err
}

// checkBox adds one box's findings, unless CheckBackground has run.
func (e *Execution) checkBox(ctx context.Context, b *openBox) {
	found := &e.background
	if found.checked {
		return
	}
	failures, notices, err := b.Check(ctx)
	found.failures = append(found.failures, failures...)
	found.notices = append(found.notices, notices...)
	found.err = errors.Join(found.err, err, e.collectBackgroundWarnings(ctx, b))
}
