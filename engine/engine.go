// Package engine runs journeys from Go. The journey command is a thin layer over it.
//
// Load a project with the catalogue package, Open a Session on it, Plan the rows that a
// Selection picks, and Run them. The engine never prints: an Observer hears what happens,
// and the result is a Report. A program that uses this package must call Main first.
// To run journeys as subtests of go test, use the journeytest package.
//
// This package only forwards. The work is done in engine/internal: see docs/contributing/architecture.md.
package engine

import (
	"context"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/commands/challenge"
	"github.com/journey/journey/engine/internal/commands/changed"
	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/engine/internal/run"
)

// Options say how rows are run. The zero value runs them locally, one for each processor at a time.
type Options = run.Options

// Selection picks rows. The zero value picks all.
type Selection = plan.Selection

// Session is one command's use of a project. The caller must close it.
type Session struct{ core *run.Session }

// Open returns a session on a project. Nothing is built or started yet.
func Open(cat *catalogue.Catalogue, opts Options) (*Session, error) {
	core, err := run.Open(cat, opts)
	if err != nil {
		return nil, err
	}
	return &Session{core}, nil
}

// Close ends the session's workers, and removes what nothing needs any more.
func (s *Session) Close() error { return s.core.Close() }

// Driver returns the name of the driver that new boxes go on.
func (s *Session) Driver() string { return s.core.Options.Driver }

// Mask hides the secrets that the session knows of.
func (s *Session) Mask(text string) string { return s.core.Mask(text) }

// Row is one journey on one checkpoint with one set of matrix values.
type Row struct {
	ID string

	core *plan.Row
}

// Plan is the rows of one run, in the catalogue's order. The caller may remove rows before running it.
type Plan struct {
	Rows []*Row

	core plan.Plan
}

func wrapPlan(core *plan.Plan) *Plan {
	p := &Plan{core: *core}
	for _, row := range core.Rows {
		p.Rows = append(p.Rows, &Row{ID: row.ID, core: row})
	}
	return p
}

func (p *Plan) unwrap() *plan.Plan {
	core := p.core
	core.Rows = make([]*plan.Row, len(p.Rows))
	for i, row := range p.Rows {
		row.core.ID = row.ID
		core.Rows[i] = row.core
	}
	return &core
}

// Plan returns the rows that a selection picks. Picking none is an error, unless that
// is an answer: no row failed last time, nothing changed, or this shard is empty.
func (s *Session) Plan(sel Selection) (*Plan, error) {
	core, err := changed.Plan(s.core, sel)
	if err != nil {
		return nil, err
	}
	return wrapPlan(core), nil
}

// Run runs a plan's rows, and keeps the report in a new folder under .journey/runs.
// An error means that the run was refused, and nothing ran. When ctx ends, the
// rows under way are cleaned up, and the report says what was done so far.
func (s *Session) Run(ctx context.Context, plan *Plan) (*Report, error) {
	if s.core.Options.LyingActions {
		return challenge.RunLyingActions(ctx, s.core, plan.unwrap())
	}
	return s.core.Run(ctx, plan.unwrap(), run.Variant{})
}
