// Package explain says what a run of one journey would do, without running it.
//
// For a journey, Explain lists its rows, the checkpoints that its preconditions were
// matched against, and the cache status of each checkpoint that the rows need. For a
// checkpoint, it lists the status of that checkpoint and its parents.
package explain

import (
	"context"
	"slices"
	"sync"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/checkpoints"
	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/engine/internal/run"
)

// Explanation says how a journey resolves. If Journey is empty, it gives the status of one checkpoint.
type Explanation struct {
	Schema        int                     `json:"schema"`
	Journey       string                  `json:"journey,omitempty"`
	File          string                  `json:"file"`
	Preconditions map[string]any          `json:"preconditions,omitempty"`
	Rows          []ExplainedRow          `json:"rows"`
	Candidates    []checkpoints.Candidate `json:"candidates"`
	// Checkpoints are those of the rows' chains, each after its parent.
	Checkpoints []checkpoints.Status `json:"checkpoints"`
	// Problems are what would make a row an ERROR, such as a damaged capture.
	Problems []string `json:"problems"`
}

// ExplainedRow is a row that would be planned.
type ExplainedRow struct {
	ID         string         `json:"id"`
	Checkpoint string         `json:"base_checkpoint"`
	Params     map[string]any `json:"params"`
	Declared   string         `json:"declared,omitempty"`
	Skip       string         `json:"skip,omitempty"` // why it would not run
}

// Explain describes the journey of that name, or if there is none, the checkpoint.
// It builds the product, whose digest is part of the cache keys, but no checkpoint.
func Explain(ctx context.Context, s *run.Session, name string) (*Explanation, error) {
	// The lists are empty and not nil, so that JSON shows them as [].
	e := &Explanation{
		Schema:      1,
		Rows:        []ExplainedRow{},
		Candidates:  []checkpoints.Candidate{},
		Checkpoints: []checkpoints.Status{},
		Problems:    []string{},
	}
	j, err := s.Catalogue.Find(name)
	if err != nil {
		cp := s.Catalogue.Checkpoints[name]
		if cp == nil {
			return nil, err
		}
		e.File = cp.Path
		return e, e.addChain(ctx, s, name)
	}
	if err := e.addJourney(ctx, s, j, name); err != nil {
		return nil, err
	}
	return e, nil
}

// addJourney adds a journey, its rows and their checkpoints. askedAs is the name or path that the user gave.
func (e *Explanation) addJourney(ctx context.Context, s *run.Session, j *catalogue.Journey, askedAs string) error {
	p, err := s.Planner().New(plan.Selection{Names: []string{askedAs}})
	if err != nil {
		return err
	}
	if err := s.CheckPlan(ctx, p, plan.Limits{}); err != nil {
		return err
	}
	e.Journey = j.Name
	e.File = j.Path
	e.Preconditions = j.Preconditions
	e.Candidates = append(e.Candidates, checkpoints.Candidates(s.Catalogue, j)...)

	added := map[string]bool{}
	for _, r := range p.Rows {
		explained := ExplainedRow{ID: r.ID, Checkpoint: r.CheckpointName, Params: r.Params, Declared: r.Support()}
		if skip := r.Skip(); skip != nil {
			explained.Skip = s.Mask(skip.Reason)
		}
		e.Rows = append(e.Rows, explained)
		if r.Checkpoint == nil || added[r.CheckpointName] {
			continue
		}
		added[r.CheckpointName] = true
		if err := e.addChain(ctx, s, r.CheckpointName); err != nil {
			return err
		}
	}
	return nil
}

// addChain adds the status of a checkpoint and its parents, except those that are listed already.
// A status that cannot be worked out becomes a problem, and not an error.
func (e *Explanation) addChain(ctx context.Context, s *run.Session, name string) error {
	if err := s.Prepare(ctx); err != nil {
		return err
	}
	chain, err := chainStatus(ctx, s, name)
	if err != nil {
		problem := s.Mask(err.Error())
		if !slices.Contains(e.Problems, problem) {
			e.Problems = append(e.Problems, problem)
		}
	}
	for _, status := range chain {
		isListed := slices.ContainsFunc(e.Checkpoints, func(other checkpoints.Status) bool { return other.Name == status.Name })
		if !isListed {
			e.Checkpoints = append(e.Checkpoints, status)
		}
	}
	return nil
}

func chainStatus(ctx context.Context, s *run.Session, name string) ([]checkpoints.Status, error) {
	platform, err := s.Pool.Platform(ctx, s.Site())
	if err != nil {
		return nil, err
	}
	chain, err := s.Cache.Status(name, platform)
	whyUntraced := sync.OnceValue(func() string { return s.WhyBuildsAreUntraced(ctx) })
	for i, status := range chain {
		if status.State == "missing" && status.Rule == "traced" && whyUntraced() != "" {
			chain[i].Rule, chain[i].RuleReason = "declared", whyUntraced()
		}
	}
	return chain, err
}
