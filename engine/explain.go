package engine

import (
	"context"
	"slices"

	"github.com/journey/journey/checkpoints"
)

// Explanation says how a journey resolves, or with no journey how one checkpoint stands.
type Explanation struct {
	Schema        int                     `json:"schema"`
	Journey       string                  `json:"journey,omitempty"`
	File          string                  `json:"file"`
	Preconditions map[string]any          `json:"preconditions,omitempty"`
	Rows          []ExplainedRow          `json:"rows"`
	Candidates    []checkpoints.Candidate `json:"candidates"`
	// Checkpoints are those of the rows' chains, each after its parent.
	Checkpoints []checkpoints.Status `json:"checkpoints"`
	// Problems would make rows an ERROR, as a damaged capture does.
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

// Explain tells of a journey, or else of a checkpoint. It builds the product, whose digest is in the keys, and no checkpoint.
func (s *Session) Explain(ctx context.Context, name string) (*Explanation, error) {
	e := &Explanation{Schema: 1, Rows: []ExplainedRow{}, Candidates: []checkpoints.Candidate{}, Checkpoints: []checkpoints.Status{}, Problems: []string{}}
	j, err := s.cat.Find(name)
	if cp := s.cat.Checkpoints[name]; err != nil && cp != nil {
		e.File = cp.Path
		return e, s.explainChain(ctx, e, name)
	} else if err != nil {
		return nil, err
	}
	plan, err := s.Plan(Selection{Names: []string{name}})
	if err != nil {
		return nil, err
	}
	if err := s.ready(ctx, plan); err != nil {
		return nil, err
	}
	e.Journey, e.File, e.Preconditions = j.Name, j.Path, j.Preconditions
	e.Candidates = append(e.Candidates, checkpoints.Candidates(s.cat, j)...)
	explained := map[string]bool{}
	for _, row := range plan.Rows {
		e.Rows = append(e.Rows, ExplainedRow{row.ID, row.base, row.params, s.blankRow(row).Declared, s.Mask(row.skip)})
		if row.checkpoint != nil && !explained[row.base] {
			explained[row.base] = true
			if err := s.explainChain(ctx, e, row.base); err != nil {
				return nil, err
			}
		}
	}
	return e, nil
}

func (s *Session) explainChain(ctx context.Context, e *Explanation, name string) error {
	if err := s.prepare(ctx); err != nil {
		return err
	}
	var chain []checkpoints.Status
	platform, err := s.platform(ctx, s.opts.Driver)
	if err == nil {
		chain, err = s.cache.Status(name, platform)
	}
	if err != nil && !slices.Contains(e.Problems, s.Mask(err.Error())) {
		e.Problems = append(e.Problems, s.Mask(err.Error()))
	}
	for _, status := range chain {
		if !slices.ContainsFunc(e.Checkpoints, func(other checkpoints.Status) bool { return other.Name == status.Name }) {
			e.Checkpoints = append(e.Checkpoints, status)
		}
	}
	return nil
}
