package engine

import (
	"context"

	"github.com/journey/journey/engine/internal/commands/challenge"
	"github.com/journey/journey/engine/internal/commands/doctor"
	"github.com/journey/journey/engine/internal/commands/explain"
	inventorycmd "github.com/journey/journey/engine/internal/commands/inventory"
	"github.com/journey/journey/engine/internal/commands/observe"
	"github.com/journey/journey/engine/internal/commands/refresh"
	"github.com/journey/journey/internal/authoring/inventory"
	"github.com/journey/journey/internal/authoring/scaffold"
	"github.com/journey/journey/internal/host/drivers"
	"github.com/journey/journey/internal/report"
)

// ChallengeOptions say how strict and how patient a challenge is.
type ChallengeOptions = challenge.Options

// Challenge runs a plan's rows against the real product, and those that pass
// then against one that lies. An error means that it was refused, and nothing ran.
func (s *Session) Challenge(ctx context.Context, plan *Plan, opts ChallengeOptions) (*report.Challenge, error) {
	return challenge.Run(ctx, s.core, plan.unwrap(), opts)
}

// ChallengedCommand is the command of a test runner, such as bats or pytest, that finds the product on PATH.
type ChallengedCommand = challenge.Command

// ChallengeCommand runs a command against the real product, and then against one that lies about one call in each run.
// The product is that of s, which may be nil if c names the programs. An error means that it was refused, and nothing ran.
func ChallengeCommand(ctx context.Context, s *Session, c ChallengedCommand, opts ChallengeOptions) (*report.Challenge, error) {
	if s == nil {
		return challenge.RunCommand(ctx, nil, c, opts)
	}
	return challenge.RunCommand(ctx, s.core, c, opts)
}

type (
	// Explanation says which checkpoint a journey gets, and whether that is cached.
	Explanation = explain.Explanation
	// ExplainedRow is a row that would be planned.
	ExplainedRow = explain.ExplainedRow
)

// Explain describes a journey, or else a checkpoint. It builds the product, and no checkpoint.
func (s *Session) Explain(ctx context.Context, name string) (*Explanation, error) {
	return explain.Explain(ctx, s.core, name)
}

// Inventory returns which journeys run which of the product's commands, and what is missing. It runs no journey.
func (s *Session) Inventory(ctx context.Context) (*inventory.Document, error) {
	return inventorycmd.Inventory(ctx, s.core)
}

// Call is one run of the product to write a journey from.
type Call = observe.Call

// Observe runs the product once in a fresh fork, and returns what it did.
func (s *Session) Observe(ctx context.Context, c Call) (*scaffold.Seen, error) {
	return observe.Observe(ctx, s.core, c)
}

// Person is the terminal of someone who shows how the product is used.
type Person = observe.Person

// Demonstrate gives a person the product in a fresh fork, and returns what they did with it.
func (s *Session) Demonstrate(ctx context.Context, c Call, person Person) (*scaffold.Shown, error) {
	return observe.Demonstrate(ctx, s.core, c, person)
}

type (
	// Refresh is the result of recording one scenario.
	Refresh = refresh.Refresh
	// Freshness is the state of one scenario's capture.
	Freshness = refresh.Freshness
	// CaptureState says whether a capture still matches what it was made from.
	CaptureState = refresh.CaptureState
)

// The states of a capture.
const (
	CaptureFresh   = refresh.CaptureFresh
	CaptureStale   = refresh.CaptureStale
	CaptureAbsent  = refresh.CaptureAbsent
	CaptureDamaged = refresh.CaptureDamaged
)

// RefreshCaptures records the captures of the named scenarios, or of all, and hands each result to done.
// A base replaces their own checkpoints. An error means that nothing ran, or that ctx ended.
func (s *Session) RefreshCaptures(ctx context.Context, names []string, base string, done func(*Refresh)) (err error) {
	return refresh.RefreshCaptures(ctx, s.core, names, base, done)
}

// CheckCaptures returns what has changed since the captures of the named scenarios, or of all, were recorded.
func (s *Session) CheckCaptures(ctx context.Context, names []string) ([]Freshness, error) {
	return refresh.CheckCaptures(ctx, s.core, names)
}

type (
	// Finding is one line of what doctor says.
	Finding = doctor.Finding
	// Health is the state of one thing that journeys need.
	Health = doctor.Health
)

// The values of Health. Only Broken keeps every journey from running.
const (
	Ready   = doctor.Ready
	Untried = doctor.Untried
	Absent  = doctor.Absent
	Broken  = doctor.Broken
)

// ExamineMachine returns what this machine can run with those drivers. It reaches no other machine.
func ExamineMachine(ctx context.Context, config drivers.Config) []Finding {
	return doctor.ExamineMachine(ctx, config)
}

// ExamineProject builds the product, and returns which of the project's rows this machine can run.
func (s *Session) ExamineProject(ctx context.Context) []Finding {
	return doctor.ExamineProject(ctx, s.core)
}
