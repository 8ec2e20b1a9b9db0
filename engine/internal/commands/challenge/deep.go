package challenge

import (
	"context"
	"slices"
	"strings"

	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/worker"
	"github.com/journey/journey/internal/kinds/standin"
	"github.com/journey/journey/internal/report"
)

// standIn is the row.Watcher that gives a box's stand-in its order while one of the row's starters runs.
// It serves one run of a row.
type standIn struct {
	row.Interceptor // for the cli steps
	owner           *challengedRow
	order           standin.Order
	active          bool // the box has the order now
	installed       bool

	// These are kept of an honest run.
	volatile     map[string]map[string]string // see volatileValues; by step
	placeholders *placeholderWriter
	root         string
	cacheFolders []string

	report standin.Report
}

func newStandIn(c *challengedRow, forCLI row.Interceptor, order standin.Order) *standIn {
	return &standIn{Interceptor: forCLI, owner: c, order: order, volatile: map[string]map[string]string{}}
}

// BeforeStep gives the order for a starter, and takes it back for any other step.
func (s *standIn) BeforeStep(ctx context.Context, call row.Call) error {
	t := targetOf(call)
	// A lie after a failure could not be what caused it.
	isStarter := call.Phase() == row.PhaseSteps && slices.Contains(s.owner.starters, t) && !call.AfterFailure()
	if !isStarter && s.installed && !s.active {
		return nil
	}
	s.installed, s.active = true, isStarter
	if !isStarter {
		return standin.Instruct(ctx, call.Worker(), standin.Order{})
	}
	order := s.order
	order.Step = t.name()
	switch order.Mode {
	case standin.Record:
		s.volatile[order.Step] = volatileValues(ctx, call)
		s.placeholders = newPlaceholderWriter(call.Resolver(ctx).Volatile())
		s.root, s.cacheFolders = call.Box().Paths().Root, movedCacheFolders(call)
	case standin.Hollow:
		order.Replace = replacements(s.owner.standIn.volatile[order.Step], volatileValues(ctx, call))
	}
	return standin.Instruct(ctx, call.Worker(), order)
}

// AfterSteps fetches what the stand-in did.
func (s *standIn) AfterSteps(ctx context.Context, w *worker.Client) (err error) {
	s.report, err = standin.Collect(ctx, w)
	for _, call := range s.report.Calls {
		keepSignificant(call, s.cacheFolders, func(path string) string { return strings.TrimPrefix(path, s.root+"/") })
	}
	return err
}

// keepSignificant renames a call's changes, and keeps those that a test should check.
// It drops the output of a call that will not be replayed.
func keepSignificant(call *standin.Call, cacheFolders []string, rename func(path string) string) {
	all := make([]box.Change, len(call.Changes))
	empty := map[string]bool{}
	for i, change := range call.Changes {
		all[i] = change.Change
		all[i].Path = rename(change.Path)
		empty[all[i].Path] = change.Empty
	}
	kept, _ := significantChanges(all, cacheFolders)
	call.Changes = nil
	for _, change := range obviousFirst(kept) {
		call.Changes = append(call.Changes, standin.Change{Change: change, Empty: empty[change.Path]})
	}
	if !acts(call) {
		call.Output = nil
	}
}

// acts reports whether doing nothing in a call's place would be a lie that is worth catching.
func acts(call *standin.Call) bool {
	return call.IsServer() || len(call.Changes) > 0 && !call.LeftOnlyEmptyFiles()
}

// printsResult reports whether a call's output is worth checking, which a server's log is not.
func printsResult(call *standin.Call) bool { return call.Prints && !call.IsServer() }

func modeOf(kind string) standin.Mode {
	switch kind {
	case report.LieHollow:
		return standin.Hollow
	case report.LieOutput:
		return standin.Garbled
	}
	return standin.Silent
}

// calls returns the calls of the product that the stand-in recorded in the honest run.
func (c *challengedRow) calls() []*standin.Call {
	if c.standIn == nil {
		return nil
	}
	return c.standIn.report.Calls
}

// planCallLies gives a row a hollow lie for each recorded call that acts, and an output lie for each step whose calls print.
func (c *challengedRow) planCallLies() {
	for _, t := range c.starters {
		var printing []*standin.Call
		number := 0
		for _, call := range c.calls() {
			if call.Step != t.name() {
				continue
			}
			number++
			if printsResult(call) {
				printing = append(printing, call)
			}
			switch {
			case !acts(call):
			case call.TooLong:
				c.out.NotTried.LongOutput++
			default:
				out := t.newLie(report.LieHollow)
				out.Call = number
				c.addLie(&lie{calls: []*standin.Call{call}, out: out})
			}
		}
		if len(printing) > 0 {
			c.addLie(&lie{calls: printing, out: t.newLie(report.LieOutput)})
		}
	}
}

// describeCall fills in the report of a lie that the stand-in told and the row did not catch.
// It gives advice and no TOML, since the step may do more than the call: the check can belong in its script.
func (r *runner) describeCall(l *lie) {
	call := l.owner.calls()[0]
	if l.calls != nil {
		call = l.calls[0]
	}
	for _, t := range l.owner.starters {
		if t.name() == call.Step {
			l.out.Step, l.out.Pos = t.name(), t.step.Pos
		}
	}
	describeUnnoticed(l.out, call, func(text string) string { return l.owner.standIn.placeholders.insert(r.session.Mask(text)) })
}

// describeUnnoticed adds to a lie's report the call, its files and advice. show returns a text as the report may have it.
func describeUnnoticed(out *report.Lie, call *standin.Call, show func(string) string) {
	for _, arg := range call.Argv {
		out.Argv = append(out.Argv, show(arg))
	}
	out.Fix = &report.Fix{}
	switch {
	case out.Kind != report.LieOutput && call.IsServer():
		out.Fix.Advice = "ask it for something while it runs, and check the answer"
	case out.Kind != report.LieOutput && acts(call):
		for _, change := range call.Changes {
			out.Unchecked = append(out.Unchecked, report.FileChange{Path: show(change.Path), Kind: change.Kind})
		}
		out.Fix.Advice = "after this call, check what " + out.Unchecked[0].Path + " holds"
		if call.Changes[0].Kind == "deleted" {
			out.Fix.Advice = "after this call, check that " + out.Unchecked[0].Path + " is gone"
		}
	case out.Kind == report.LieSilent && call.Code != 0:
		out.Fix.Advice = "check that it fails, and what it says"
	case call.Prints:
		out.Fix.Advice = "check what it prints"
	default:
		out.Fix.Advice = "it prints nothing and changes no file: check what it does elsewhere"
	}
}
