package refresh

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/journey/journey/captures"
	"github.com/journey/journey/engine/internal/run"
)

// CaptureState says whether a capture still matches what it was made from.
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

// CheckCaptures returns what has changed since the named scenarios were recorded, or all of them if names is empty.
func CheckCaptures(ctx context.Context, s *run.Session, names []string) ([]Freshness, error) {
	scenarios, err := findScenarios(s, names, "")
	if err != nil {
		return nil, err
	}
	if err := s.Prepare(ctx); err != nil {
		return nil, err
	}
	all := make([]Freshness, len(scenarios))
	for i, sc := range scenarios {
		if all[i], err = sc.freshness(ctx); err != nil {
			return nil, fmt.Errorf("scenario %s: %w", sc.Name, err)
		}
	}
	return all, nil
}

func (sc scenario) freshness(ctx context.Context) (Freshness, error) {
	f := Freshness{Scenario: sc.Name, ArtifactDir: sc.captureDir(), Changed: []string{}, Notes: []string{}}
	capture, notice, damage := captures.Inspect(sc.captureDir())
	switch {
	case damage != nil:
		f.State, f.Notes = CaptureDamaged, []string{damage.Error()}
		return f, nil
	case capture == nil:
		f.State, f.Notes = CaptureAbsent, []string{cmp.Or(notice, "it has not been recorded")}
		return f, nil
	}
	digest, err := sc.digest()
	if capture.FromOtbox() {
		digest, err = sc.otboxDigest()
	}
	if err != nil {
		return f, err
	}
	f.State, f.CapturedAt = CaptureFresh, capture.CapturedAt
	if digest != capture.ScenarioDigest {
		f.markStale("scenario", "the scenario has changed")
	}
	if capture.FromOtbox() {
		f.Notes = append(f.Notes, "the product is not compared: otbox recorded this capture")
	} else if sc.session.Pool.Product.Digest != capture.ProductDigest {
		f.markStale("product", "the product has changed")
	}
	// The version is asked on the checkpoint that the capture was recorded on.
	if sc.session.Catalogue.Checkpoints[capture.BaseCheckpoint] != nil {
		sc.base = capture.BaseCheckpoint
	}
	version, installed, err := sc.version(ctx)
	switch {
	case err != nil:
		f.Notes = append(f.Notes, "the version of "+sc.program()+" is not compared: "+sc.session.Mask(err.Error()))
	case !installed:
		f.Notes = append(f.Notes, "the version of "+sc.program()+" is not compared: it is not on the PATH")
	case capture.FromOtbox() && sc.program() == "": // otbox has its own echo agent
	case version != capture.BinaryVersion:
		f.markStale("agent", fmt.Sprintf("the agent's version has changed from %q to %q", capture.BinaryVersion, version))
	}
	return f, context.Cause(ctx)
}

func (f *Freshness) markStale(changed, note string) {
	f.State = CaptureStale
	f.Changed = append(f.Changed, changed)
	f.Notes = append(f.Notes, note)
}
