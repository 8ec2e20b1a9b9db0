package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/journey/journey/captures"
)

// CaptureState says how a capture stands to what it was made from.
type CaptureState string

// The states of a capture.
const (
	CaptureFresh   CaptureState = "fresh"
	CaptureStale   CaptureState = "stale"
	CaptureAbsent  CaptureState = "absent"
	CaptureDamaged CaptureState = "damaged"
)

// Freshness is the state of one scenario's capture.
type Freshness struct {
	Scenario    string       `json:"scenario"`
	ArtifactDir string       `json:"artifact_dir"`
	State       CaptureState `json:"state"`
	Changed     []string     `json:"changed"` // of scenario, product and agent
	Notes       []string     `json:"notes"`
	CapturedAt  time.Time    `json:"captured_at,omitzero"`
}

// CheckCaptures says of the scenarios with those names, or with none of all, what has changed since their captures.
func (s *Session) CheckCaptures(ctx context.Context, names []string) ([]Freshness, error) {
	scenarios, err := s.scenarios(names, "")
	if err == nil {
		err = s.prepare(ctx)
	}
	if err != nil {
		return nil, err
	}
	all := make([]Freshness, len(scenarios))
	for i, sc := range scenarios {
		all[i] = Freshness{Scenario: sc.Name, ArtifactDir: sc.dir(), Changed: []string{}, Notes: []string{}}
		if err := sc.check(ctx, &all[i]); err != nil {
			return nil, fmt.Errorf("scenario %s: %w", sc.Name, err)
		}
	}
	return all, nil
}

func (sc scenario) check(ctx context.Context, f *Freshness) error {
	c, notice, damage := captures.Inspect(sc.dir())
	switch {
	case damage != nil:
		f.State, f.Notes = CaptureDamaged, []string{damage.Error()}
		return nil
	case c == nil:
		f.State, f.Notes = CaptureAbsent, []string{cmp.Or(notice, "it has not been recorded")}
		return nil
	}
	digest, err := sc.digest()
	if err != nil {
		return err
	}
	f.State, f.CapturedAt = CaptureFresh, c.CapturedAt
	changed := func(what, note string) {
		f.State, f.Changed, f.Notes = CaptureStale, append(f.Changed, what), append(f.Notes, note)
	}
	if digest != c.ScenarioDigest {
		changed("scenario", "the scenario has changed")
	}
	if sc.s.product.Digest != c.ProductDigest {
		changed("product", "the product has changed")
	}
	if sc.s.cat.Checkpoints[c.BaseCheckpoint] != nil {
		sc.base = c.BaseCheckpoint
	}
	switch version, installed, err := sc.version(ctx); {
	case err != nil:
		f.Notes = append(f.Notes, "the version of "+sc.program()+" is not compared: "+sc.s.Mask(err.Error()))
	case !installed:
		f.Notes = append(f.Notes, "the version of "+sc.program()+" is not compared: it is not on the PATH")
	case version != c.BinaryVersion:
		changed("agent", fmt.Sprintf("the agent's version has changed from %q to %q", c.BinaryVersion, version))
	}
	return context.Cause(ctx)
}
