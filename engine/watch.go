package engine

import (
	"context"

	"github.com/journey/journey/engine/internal/commands/changed"
	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/engine/internal/run"
)

// Watching says how Watch reads the project and runs rows.
type Watching struct {
	Selection Selection
	Dir       string // where the command runs
	// Session reads the catalogue anew, and calls use with a session on it.
	Session func(use func(*Session) error) error
	// Run runs and reports a plan. Its error means that nothing ran.
	Run func(*Session, *Plan) error
	// Idle is told how a round ended, before the wait for the next.
	Idle func(ran bool, err error)
	// Ours reports whether a file is the command's own output.
	Ours   func(path string) bool
	Notice func(text string)
}

// Watch runs the selected rows, and then those that each saved file affects, until ctx ends.
// An invalid file or a failed build only ends a round: the rows that it held up run once it is fixed.
func Watch(ctx context.Context, w Watching) (err error) {
	var current *Session
	return changed.Watch(ctx, changed.Watching{
		Selection: w.Selection,
		Dir:       w.Dir,
		Session: func(use func(*run.Session) error) error {
			return w.Session(func(s *Session) error {
				current = s
				return use(s.core)
			})
		},
		Run:    func(_ *run.Session, p *plan.Plan) error { return w.Run(current, wrapPlan(p)) },
		Idle:   w.Idle,
		Ours:   w.Ours,
		Notice: w.Notice,
	})
}
